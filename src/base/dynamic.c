#include "base/dynamic.h"

#include <dlfcn.h>
#include <string.h>

static struct error *dynamic_missing(const struct dynamic_library *library)
{
	const char *cause = dlerror();

	return error_hint(error_new(ERROR_UNSUPPORTED, "%s needs %s, which cannot be loaded (%s)",
				    library->purpose, library->sonames[0],
				    cause ? cause : "no cause given"),
			  "install the package %s", library->package);
}

struct error *dynamic_load(const struct dynamic_library *library, void *pointers)
{
	void *handle = NULL;

	for (size_t i = 0; !handle && i < COUNT_OF(library->sonames) && library->sonames[i]; i++)
		handle = dlopen(library->sonames[i], RTLD_LAZY | RTLD_LOCAL);
	if (!handle)
		return dynamic_missing(library);
	for (size_t i = 0; i < library->function_count; i++) {
		void *address = dlsym(handle, library->functions[i].name);

		if (!address)
			return dynamic_missing(library);
		memcpy((char *)pointers + library->functions[i].offset, &address, sizeof(address));
	}
	return NULL;
}
