#include "symbols/kernel/kallsyms.h"

#include "base/text.h"

enum { PAGE = 4096, TYPE_BEFORE_NAME = 2 };

/* A line is "ADDRESS TYPE NAME", and then a tab and "[MODULE]" if it is a module's. */
static struct error *parse_line(struct kallsyms *kallsyms, char *line, char *end)
{
	const char *at = line;
	uint64_t address;

	if (!hex_take(&at, &address) || end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return NULL;

	char *name = line + (at - line) + 3, *tab = memchr(name, '\t', (size_t)(end - name));

	*end = '\0';
	if (tab)
		*tab = '\0';
	name[-1] = tab ? '\t' : ' '; /* now it says whether a module follows the name */
	kallsyms->hidden = address == 0 && kallsyms->ranges.list.count == 0;
	if (address == 0 || name[0] == '\0' || name[0] == '$' ||
	    !strchr("TtWwDdBbRr", name[-TYPE_BEFORE_NAME]))
		return NULL;
	return ranges_add(&kallsyms->ranges, address, 0, (uint32_t)(name - kallsyms->text.data));
}

static const char *name_of(const struct kallsyms *kallsyms, const struct range *range)
{
	return kallsyms->text.data + range->value;
}

static const char *module_of(const struct kallsyms *kallsyms, const struct range *range)
{
	const char *name = name_of(kallsyms, range);

	return name[-1] == '\t' ? name + strlen(name) + 1 : "";
}

/* It marks where code ends: what lies after it is not its own. */
static bool is_end_mark(const char *name)
{
	return name[0] == '_' && (text_equal(name, "_etext") || text_equal(name, "_einittext"));
}

/*
 * The list has no sizes. A symbol runs up to the next, so of several at one address the last has
 * them all, as in perf. The last one of a module ends with the page after its own.
 */
static void set_ends(struct kallsyms *kallsyms)
{
	vector_each(range, &kallsyms->ranges.list) {
		const struct range *next =
			range == vector_last(&kallsyms->ranges.list) ? NULL : range + 1;

		if (is_end_mark(name_of(kallsyms, range)))
			continue;
		range->end = next ? next->start : UINT64_MAX;
		if (!next || !text_equal(module_of(kallsyms, range), module_of(kallsyms, next)))
			range->end = MIN(range->end, ALIGN_UP(range->start + PAGE, PAGE));
	}
}

struct error *kallsyms_parse(struct kallsyms *kallsyms)
{
	output_char(&kallsyms->text, '\n');
	TRY(output_flush(&kallsyms->text));

	char *limit = kallsyms->text.data + kallsyms->text.size;

	for (char *line = kallsyms->text.data, *end; line < limit; line = end + 1) {
		end = rawmemchr(line, '\n');
		TRY(parse_line(kallsyms, line, end - (end > line && end[-1] == '\r')));
	}
	TRY(ranges_sort(&kallsyms->ranges));
	set_ends(kallsyms);
	return ranges_index(&kallsyms->ranges);
}

struct symbol kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, const char *module)
{
	const struct range *range = ranges_find(&kallsyms->ranges, address);

	if (!range || !text_equal(module_of(kallsyms, range), module ? module : ""))
		return (struct symbol){ .gap = kallsyms->hidden ? NAME_KERNEL_HIDDEN :
								  NAME_NO_SYMBOL };
	return (struct symbol){ name_of(kallsyms, range), range->start, range->end - range->start };
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
	vector_each(range, &kallsyms->ranges.list)
		if (text_equal(name_of(kallsyms, range), name) && !*module_of(kallsyms, range))
			return range->start;
	return 0;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	output_free(&kallsyms->text);
	ranges_free(&kallsyms->ranges);
}
