/*
 * -agentpath:libspoil_tables.so=HOW changes what the JVM tells debuggers, and nothing that it needs
 * itself: "version" makes it a future release, and "stride" makes its tables nonsense.
 */
#include <dlfcn.h>
#include <jni.h>
#include <stdint.h>
#include <string.h>

struct row {
	const char *type, *field, *field_type;
	int32_t is_static;
	uint64_t offset;
	void *address;
};

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, const char *how, void *reserved);

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, const char *how, void *reserved)
{
	static int future = 99;
	struct row *row = *(struct row **)dlsym(RTLD_DEFAULT, "gHotSpotVMStructs");

	(void)vm, (void)reserved;
	for (; row->type; row++) {
		if (strcmp(how, "version") == 0 && strcmp(row->field, "_vm_major_version") == 0)
			row->address = &future;
	}
	if (strcmp(how, "stride") == 0)
		*(uint64_t *)dlsym(RTLD_DEFAULT, "gHotSpotVMStructEntryArrayStride") = 7;
	return JNI_OK;
}
