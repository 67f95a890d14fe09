#include "symbols/jit/jit_table.h"

#include "base/id_map.h"
#include "base/text.h"

struct error *jit_table_add(struct jit_table *table, struct jit_code code)
{
	table->has_times |= code.by != TIME_UNKNOWN;
	table->size += sizeof(code) + sizeof(struct range) + strlen(code.name) +
		       code.lines.count * sizeof(struct jit_line);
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

static bool has_come_by(const struct jit_code *code, uint64_t time)
{
	return code->by <= time && code->by != TIME_UNKNOWN;
}

/* Of the entries that surely came by that time, the last; or NULL. */
static const struct jit_code *latest_by(struct jit_table *table, uint64_t address, uint64_t time)
{
	const struct ranges *ranges = jit_table_ranges(table);
	const struct jit_code *latest = NULL;

	ranges_each_at(range, ranges, address) {
		const struct jit_code *code = &table->codes.items[range->value];

		if (has_come_by(code, time) &&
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
	struct jit_choice choice = { latest && *latest->name ? latest : NULL, .latest = latest };
	const struct ranges *ranges = jit_table_ranges(table);

	ranges_each_at(range, ranges, address) {
		const struct jit_code *code = &table->codes.items[range->value];

		if (code->after > time || !*code->name || is_replaced(code, latest))
			continue;
		choice.code = choice.code ? choice.code : code;
		if (!text_equal(choice.code->name, code->name)) {
			choice.rival = code;
			break;
		}
	}
	return choice;
}

void jit_table_mark(struct jit_table *table, uint64_t address, struct jit_choice choice)
{
	const struct jit_code *deciders[] = { choice.code, choice.rival, choice.latest };

	table->has_marks = true;
	for (size_t i = 0; i < COUNT_OF(deciders); i++)
		if (deciders[i])
			table->codes.items[deciders[i] - table->codes.items].is_sampled = true;

	/* An entry that came later still tells a reader which table knows of the address. */
	const struct range *any =
		choice.code || choice.latest ? NULL : ranges_find(jit_table_ranges(table), address);

	if (any)
		table->codes.items[any->value].is_sampled = true;
}

/* Where one of the `settled` entries ends that replaced `code` at the address; 0 if none did. */
static uint64_t replaced_until(const struct jit_table *table, const struct ranges *settled,
			       const struct jit_code *code, uint64_t address)
{
	ranges_each_at(range, settled, address) {
		const struct jit_code *other = &table->codes.items[range->value];

		if (other->by > code->by || (other->by == code->by && other > code))
			return range->end;
	}
	return 0;
}

static bool is_wholly_replaced(const struct jit_table *table, const struct ranges *settled,
			       const struct jit_code *code)
{
	uint64_t address = code->start;

	while (address - code->start < code->size)
		if (!(address = replaced_until(table, settled, code, address)))
			return false;
	return true;
}

struct error *jit_lines_copy(struct jit_lines *lines, struct arena *arena)
{
	const struct jit_line *old = lines->items;
	struct jit_line *copy;

	if (lines->count == 0)
		return NULL;
	TRY_ALLOCATE(lines->items = copy = arena_copy(arena, old, lines->count * sizeof(*old)));
	for (size_t i = 0; i < lines->count; i++)
		TRY_ALLOCATE(copy[i].file = i > 0 && old[i].file == old[i - 1].file ?
						    copy[i - 1].file :
						    arena_text(arena, old[i].file));
	return NULL;
}

struct error *jit_table_carry(struct jit_table *table, struct jit_table *old, uint64_t time,
			      uint32_t *moved_to)
{
	CLEANUP(ranges_free) struct ranges settled = { 0 };

	vector_each(code, &old->codes)
		if (has_come_by(code, time))
			TRY(ranges_add(&settled, code->start, code->size,
				       (uint32_t)(code - old->codes.items)));
	TRY(ranges_index(&settled));
	for (size_t i = 0; i < old->codes.count; i++) {
		struct jit_code code = old->codes.items[i];
		bool is_gone = has_come_by(&code, time) &&
			       is_wholly_replaced(old, &settled, &old->codes.items[i]);

		moved_to[i] = is_gone ? NO_ID : (uint32_t)table->codes.count;
		if (is_gone)
			continue;
		TRY_ALLOCATE(code.name = arena_text(&table->names, code.name));
		code.is_sampled = false;
		TRY(jit_lines_copy(&code.lines, &table->names));
		TRY(jit_table_add(table, code));
	}
	return NULL;
}

struct error *jit_table_add_thinned(struct jit_table *table, const struct jit_table *from)
{
	enum { DROPPED, KEPT, KEPT_WITH_RIVAL };
	const struct jit_code *codes = from->codes.items;
	CLEANUP(id_map_free) struct id_map last_by_range = { 0 };
	AUTO_FREE uint8_t *fates = calloc(from->codes.count + 1, sizeof(*fates));

	TRY_ALLOCATE(fates);
	for (uint32_t i = (uint32_t)from->codes.count; i-- > 0;) {
		uint64_t key = hash_word(codes[i].start, codes[i].size);
		uint32_t last = id_map_get(&last_by_range, key);

		if (last == NO_ID || codes[last].start != codes[i].start ||
		    codes[last].size != codes[i].size) {
			fates[i] = KEPT;
			TRY(id_map_set(&last_by_range, key, i));
		} else if (fates[last] == KEPT && !text_equal(codes[last].name, codes[i].name)) {
			fates[i] = KEPT;
			fates[last] = KEPT_WITH_RIVAL;
		}
	}
	for (size_t i = 0; i < from->codes.count; i++) {
		struct jit_code code = codes[i];

		if (fates[i] == DROPPED)
			continue;
		TRY_ALLOCATE(code.name = arena_text(&table->names, code.name));
		TRY(jit_table_add(table, code));
	}
	table->has_left_out_snapshot |= from->has_left_out_snapshot;
	return NULL;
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
