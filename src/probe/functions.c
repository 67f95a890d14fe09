#include "probe/functions.h"

#include "base/file.h"
#include "probe/binaries.h"
#include "symbols/uprobe_offset.h"

struct error *probe_find_function(const struct probe_scope *scope, const char *function,
				  struct arena *arena, const char **path)
{
	CLEANUP(interner_free) struct interner paths = { 0 };

	*path = NULL;
	TRY(binaries_of_target(scope, &paths));
	for (uint32_t i = 0; !*path && i < paths.entries.count; i++) {
		AUTO(binary_close) struct binary *binary = NULL;

		if (!error_discard(probe_open_binary(interner_get(&paths, i), &binary)) &&
		    probe_has_function(binary, function))
			TRY_ALLOCATE(*path = arena_text(arena, interner_get(&paths, i)));
	}
	return NULL;
}

static struct error *kernel_functions_add(struct interner *names)
{
	AUTO_OUTPUT struct output text = { 0 };
	uint32_t id;

	TRY(file_read("/proc/kallsyms", SIZE_MAX, &text));
	output_char(&text, '\0');
	TRY(output_flush(&text));
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, " ");
		const char *type = strsep(&line, " "), *name = strsep(&line, "\t");

		if (name && strpbrk(type, "tTwW"))
			TRY(interner_add_text(names, name, &id));
	}
	return NULL;
}

struct error *probe_kernel_has_function(const char *function, bool *found)
{
	CLEANUP(interner_free) struct interner names = { 0 };

	TRY(kernel_functions_add(&names));
	*found = interner_find(&names, function, strlen(function)) != NO_ID;
	return NULL;
}

struct gathering {
	struct interner *names;
	struct error *error;
};

static bool function_gather(void *context, const char *name, UNUSED uint64_t address)
{
	struct gathering *gathering = context;
	uint32_t id;

	/* Without its version, as in memcpy@@GLIBC_2.14. */
	gathering->error = interner_add(gathering->names, name, strcspn(name, "@"), &id);
	return !gathering->error;
}

struct error *probe_list_functions(const char *path, struct interner *names)
{
	AUTO(binary_close) struct binary *binary = NULL;
	struct gathering gathering = { names };

	if (!path)
		return kernel_functions_add(names);
	TRY(probe_open_binary(path, &binary));
	binary_each_function(binary, function_gather, &gathering);
	return gathering.error;
}
