#include "probe/address_filter.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/sysfs.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/uprobe_offset.h"

#define SYNTAX                                                                                  \
	"write filter or tracestop, then START[/SIZE] [@FILE], as in 'filter main @ ./a.out'; " \
	"START is a function, an offset or *, and SIZE is a number or the last function"
#define SPACES " \t\n"

/* One filter as it was typed. What was left out is NULL. */
struct typed_filter {
	const char *action, *start, *size, *file;
};

struct code_range {
	uint64_t start, size;
};

static bool mark_take(const char **text, char mark)
{
	*text += strspn(*text, SPACES);
	if (**text != mark)
		return false;
	++*text;
	return true;
}

static struct error *word_take(const char **text, const char *ends, struct arena *arena,
			       const char **word)
{
	*text += strspn(*text, SPACES);
	size_t length = strcspn(*text, ends);
	if (!length)
		return error_hint(error_new(ERROR_USAGE, "a word is missing %s%s%s",
					    **text ? "before '" : "at its end", *text,
					    **text ? "'" : ""),
				  SYNTAX);
	TRY_ALLOCATE(*word = arena_text_span(arena, *text, length));
	*text += length;
	return NULL;
}

static struct error *filter_take(const char **text, struct arena *arena, struct typed_filter *typed)
{
	*typed = (struct typed_filter){ 0 };
	TRY(word_take(text, SPACES ",", arena, &typed->action));
	if (!text_equal(typed->action, "filter") && !text_equal(typed->action, "tracestop") &&
	    !text_equal(typed->action, "stop"))
		return error_hint(
			error_new(ERROR_USAGE, "the hardware has no action '%s'", typed->action),
			SYNTAX);
	TRY(word_take(text, SPACES ",/@", arena, &typed->start));
	if (mark_take(text, '/'))
		TRY(word_take(text, SPACES ",@", arena, &typed->size));
	if (mark_take(text, '@'))
		TRY(word_take(text, SPACES ",", arena, &typed->file));
	*text += strspn(*text, SPACES ",");
	return NULL;
}

static struct error *kernel_function_find(const char *name, struct code_range *range)
{
	CLEANUP(kallsyms_free) struct kallsyms kallsyms = { 0 };

	TRY(file_read("/proc/kallsyms", SIZE_MAX, &kallsyms.text));
	TRY(kallsyms_parse(&kallsyms));
	if (kallsyms.hidden)
		return error_hint(error_new(ERROR_PERMISSION, "the kernel's addresses are hidden"),
				  "run as root, or name a program's function with @FILE");
	range->start = kallsyms_address_of(&kallsyms, name);
	if (!range->start)
		return error_hint(
			error_new(ERROR_USAGE, "the kernel has no function called '%s'", name),
			"for a program's function, add @FILE");
	range->size = kallsyms_find(&kallsyms, range->start, NULL).size;
	return NULL;
}

/* `path` is NULL for the kernel. */
static struct error *function_find(const char *path, const char *name, struct code_range *range)
{
	AUTO(binary_close) struct binary *binary = NULL;
	uint64_t address;

	if (!path)
		return kernel_function_find(name, range);
	TRY(probe_open_binary(path, &binary));
	TRY(probe_find_in(binary, path, name, &range->start));
	if (elf_address_of(binary_elf(binary), range->start, &address))
		range->size = binary_symbol(binary, address).size;
	return NULL;
}

static struct error *range_find(const struct typed_filter *typed, const char *path,
				struct code_range *range)
{
	struct code_range last = { 0 };
	struct stat status;

	if (text_equal(typed->start, "*") && path && stat(path, &status) == 0)
		range->size = (uint64_t)status.st_size;
	else if (!text_to_u64(typed->start, &range->start))
		TRY(function_find(path, typed->start, range));
	if (typed->size && !text_to_u64(typed->size, &range->size)) {
		TRY(function_find(path, typed->size, &last));
		if (last.start < range->start)
			return error_hint(error_new(ERROR_USAGE, "'%s' comes before '%s'",
						    typed->size, typed->start),
					  "name the two in the order of their addresses");
		range->size = last.size ? last.start + last.size - range->start : 0;
	}
	if (!range->size)
		return error_hint(
			error_new(ERROR_USAGE, "the range at '%s' has no size", typed->start),
			"give one, as in '%s/0x100'", typed->start);
	return NULL;
}

static struct error *filter_write(const struct typed_filter *typed, bool has_tasks,
				  struct output *output)
{
	AUTO_FREE char *path = typed->file ? realpath(typed->file, NULL) : NULL;
	struct code_range range = { 0 };

	if (typed->file && !path)
		return error_system(errno, "cannot open '%s'", typed->file);
	if (path && !has_tasks)
		return error_hint(
			error_new(ERROR_USAGE, "the kernel filters by file only for tasks"),
			"record a command, or give -p or -t, without -a or -C");
	TRY(range_find(typed, path, &range));
	/* The kernel ends a path at the first of these, and takes a relative one too. */
	const char *file = path && strpbrk(path, SPACES ",") ? typed->file : path;
	/* To the kernel, a stop that has a size is a tracestop. */
	output_format(output, "%s%s 0x%" PRIx64 "/0x%" PRIx64 "%s%s", output->size ? "," : "",
		      text_equal(typed->action, "filter") ? "filter" : "stop", range.start,
		      range.size, file ? "@" : "", file ?: "");
	return output_flush(output);
}

static struct error *event_resolve(struct event *event, bool has_tasks, struct arena *arena)
{
	AUTO_OUTPUT struct output resolved = { 0 };
	const char *text = event->filter;
	int64_t max, count = 0;

	if (!sysfs_read_integer(&max, SYSFS_PMUS "/%s/nr_addr_filters", event->pmu) || max <= 0)
		return error_hint(
			error_new(ERROR_UNSUPPORTED, "%s has no address filters", event->pmu),
			"leave --filter out");
	do {
		struct typed_filter typed;

		if (++count > max)
			return error_hint(
				error_new(ERROR_UNSUPPORTED, "%s takes at most %" PRId64 " ranges",
					  event->pmu, max),
				"one range can span functions: 'filter FIRST / LAST @ FILE'");
		TRY(filter_take(&text, arena, &typed));
		TRY(filter_write(&typed, has_tasks, &resolved));
	} while (*text);
	TRY_ALLOCATE(event->filter = arena_text(arena, output_string(&resolved)));
	return NULL;
}

struct error *address_filters_resolve(struct event_list *events, bool has_tasks)
{
	vector_each(event, &events->events) {
		const char *typed = event->trace ? event->filter : NULL;
		struct error *error =
			typed ? event_resolve(event, has_tasks, &events->arena) : NULL;

		if (error)
			return error_prefix(error, "cannot filter by '%s'", typed);
	}
	return NULL;
}
