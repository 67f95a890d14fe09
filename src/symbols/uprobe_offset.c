#include "symbols/uprobe_offset.h"

#include <errno.h>

#include "base/text.h"
#include "symbols/demangle.h"

enum { LISTED_LIMIT = 8 };

/* How well a symbol answers to what was typed. Only those of the best kind count. */
enum fit { FIT_NONE, FIT_OLD_VERSION, FIT_SHOWN, FIT_EXACT, FIT_DEFAULT_VERSION };

struct candidate {
	const char *name;
	uint64_t address;
};

struct lookup {
	const char *typed;
	enum fit fit;
	VECTOR(struct candidate) found;
	struct nearest nearest;
	char *nearest_name;
	struct output shown;
	struct error *error;
};

static enum fit fit_of(struct lookup *lookup, const char *name)
{
	if (text_equal(name, lookup->typed))
		return FIT_EXACT;
	lookup->shown.size = 0;
	demangle(name, &lookup->shown);

	const char *rest = text_after(output_string(&lookup->shown), lookup->typed);

	/* A cold part is shown under its function's name, but nothing calls it. */
	if (!rest || strstr(name, ".cold"))
		return FIT_NONE;
	/* "memcpy@@VERSION" is the memcpy that programs get; "memcpy@VERSION" is an old one. */
	if (text_after(rest, "@@"))
		return FIT_DEFAULT_VERSION;
	return *rest == '\0' ? FIT_SHOWN : *rest == '@' ? FIT_OLD_VERSION : FIT_NONE;
}

static void offer_as_nearest(struct lookup *lookup)
{
	const char *shown = output_string(&lookup->shown);

	nearest_offer(&lookup->nearest, shown);
	if (lookup->nearest.best == shown) {
		free(lookup->nearest_name);
		lookup->nearest.best = lookup->nearest_name = strdup(shown);
	}
}

static bool consider(void *context, const char *name, uint64_t address)
{
	struct lookup *lookup = context;
	enum fit fit = fit_of(lookup, name);

	if (fit == FIT_NONE && lookup->fit == FIT_NONE)
		offer_as_nearest(lookup);
	if (fit == FIT_NONE || fit < lookup->fit)
		return true;
	if (fit > lookup->fit)
		lookup->found.count = 0;
	lookup->fit = fit;
	vector_each(found, &lookup->found)
		if (found->address == address)
			return true;
	lookup->error = vector_push(&lookup->found, (struct candidate){ name, address });
	return !lookup->error;
}

static struct error *explain_ambiguity(const struct lookup *lookup, struct elf *elf,
				       const char *path)
{
	AUTO_OUTPUT struct output list = { 0 };

	for (size_t i = 0; i < MIN(lookup->found.count, LISTED_LIMIT); i++) {
		uint64_t offset = 0;

		elf_offset_of(elf, lookup->found.items[i].address, &offset);
		output_format(&list, "%s%s (0x%llx)", i ? ", " : "", lookup->found.items[i].name,
			      (unsigned long long)offset);
	}
	return error_hint(error_new(ERROR_USAGE, "'%s' has %zu functions called '%s'", path,
				    lookup->found.count, lookup->typed),
			  "choose one by its symbol or its offset: %s", output_string(&list));
}

static struct error *conclude(const struct lookup *lookup, struct binary *binary, const char *path,
			      uint64_t *offset)
{
	const struct candidate *found = lookup->found.count ? lookup->found.items : NULL;
	struct elf *elf = binary_elf(binary);

	if (lookup->found.count > 1)
		return explain_ambiguity(lookup, elf, path);
	if (found && binary_is_resolver(binary, found->name, found->address))
		return error_hint(
			error_new(ERROR_USAGE,
				  "'%s' in '%s' is an indirect function: its code only chooses an "
				  "implementation, once",
				  lookup->typed, path),
			"name the implementation, which 'tacho record' shows in a program that "
			"calls it often");
	if (found && elf_offset_of(elf, found->address, offset))
		return NULL;

	struct error *error =
		error_new(ERROR_USAGE, "'%s' has no function called '%s'", path, lookup->typed);

	if (lookup->nearest.best && !found)
		return error_hint(error, "did you mean '%s'?", lookup->nearest.best);
	return error_hint(error,
			  "it may be inlined, in a library, or stripped: 'nm' lists the rest");
}

static void lookup_free(struct lookup *lookup)
{
	vector_free(&lookup->found);
	free(lookup->nearest_name);
	output_free(&lookup->shown);
}

struct error *probe_open_binary(const char *path, struct binary **binary)
{
	struct elf *elf = elf_open(path);

	if (!elf && errno == ENOEXEC)
		return error_new(ERROR_USAGE, "'%s' is not an ELF program or library", path);
	if (!elf)
		return error_system(errno, "cannot open '%s'", path);
	TRY_ALLOCATE(*binary =
			     binary_open(elf, &(struct debug_search){ .root = "", .path = path }));
	return NULL;
}

struct error *probe_find_in(struct binary *binary, const char *path, const char *function,
			    uint64_t *offset)
{
	CLEANUP(lookup_free)
	struct lookup lookup = { .typed = function, .nearest.typed = function };

	binary_each_function(binary, consider, &lookup);
	return lookup.error ? lookup.error : conclude(&lookup, binary, path, offset);
}

bool probe_has_function(struct binary *binary, const char *function)
{
	CLEANUP(lookup_free)
	struct lookup lookup = { .typed = function, .nearest.typed = function };

	binary_each_function(binary, consider, &lookup);
	error_free(lookup.error);
	return lookup.found.count > 0;
}
