#include "symbols/jit/jit_table.h"

#include "base/text.h"

struct error *jit_table_add(struct jit_table *table, struct jit_code code)
{
	table->has_times |= code.by != TIME_UNKNOWN;
	return code.size > 0 ? vector_push(&table->codes, code) : NULL;
}

static struct error *index_new_codes(struct jit_table *table)
{
	for (; table->indexed < table->codes.count; table->indexed++) {
		const struct jit_code *code = &table->codes.items[table->indexed];

		TRY(ranges_add(&table->ranges, code->start, code->size, (uint32_t)table->indexed));
	}
	return ranges_index(&table->ranges);
}

const struct ranges *jit_table_ranges(struct jit_table *table)
{
	/* With some entries missing, the others could be taken for them. */
	if (table->indexed < table->codes.count && error_discard(index_new_codes(table))) {
		ranges_free(&table->ranges);
		table->indexed = 0;
	}
	return &table->ranges;
}

/* Of the entries that surely came by that time, the last; or NULL. */
static const struct jit_code *latest_by(struct jit_table *table, uint64_t address, uint64_t time)
{
	const struct jit_code *latest = NULL;

	ranges_each_at(range, jit_table_ranges(table), address) {
		const struct jit_code *code = &table->codes.items[range->value];

		if (code->by <= time && code->by != TIME_UNKNOWN &&
		    (!latest || code->by > latest->by || (code->by == latest->by && code > latest)))
			latest = code;
	}
	return latest;
}

/* Whether `code` was surely gone once `latest` had come. */
static bool is_replaced(const struct jit_code *code, const struct jit_code *latest)
{
	return latest && code != latest && code->by <= latest->by;
}

struct jit_choice jit_table_at(struct jit_table *table, uint64_t address, uint64_t time)
{
	const struct jit_code *latest =
		time == TIME_UNKNOWN ? NULL : latest_by(table, address, time);
	struct jit_choice choice = { latest && *latest->name ? latest : NULL,
				     .is_certain = latest != NULL };

	ranges_each_at(range, jit_table_ranges(table), address) {
		const struct jit_code *code = &table->codes.items[range->value];

		if (code->after > time || !*code->name || is_replaced(code, latest))
			continue;
		choice.code = choice.code ? choice.code : code;
		choice.is_ambiguous = !text_equal(choice.code->name, code->name);
		if (choice.is_ambiguous)
			break;
	}
	return choice;
}

const struct jit_line *jit_lines_find(struct jit_lines lines, uint64_t offset)
{
	size_t low = 0, high = lines.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && lines.items[low - 1].number ? &lines.items[low - 1] : NULL;
}

bool jit_table_has_reuse(struct jit_table *table)
{
	const struct ranges *ranges = jit_table_ranges(table);

	for (size_t i = 1; i < ranges->list.count; i++)
		if (ranges->list.items[i].start < ranges->list.items[i - 1].end)
			return true;
	return false;
}

void jit_table_free(struct jit_table *table)
{
	vector_free(&table->codes);
	ranges_free(&table->ranges);
	arena_free(&table->names);
}
