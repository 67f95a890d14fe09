#include "symbols/dwarf/inlines.h"

/* In place of a caller: inside a function that has no code, since the linker dropped it. */
#define NO_CODE (NO_ID - 1)

struct walk {
	struct inlines *inlines;
	struct cursor cursor;
	uint64_t lowest;
	uint32_t caller; /* for the entries at this depth */
	uint32_t offset; /* of the current entry, in the unit */
};

static struct error *enter_function(struct walk *walk, const struct dwarf_entry *entry,
				    uint32_t *inner)
{
	struct ranges *ranges = &walk->inlines->functions;
	size_t before = ranges->list.count;

	TRY(entry_add_ranges(walk->inlines->unit, entry, walk->lowest, walk->offset, ranges));
	*inner = ranges->list.count > before ? NO_ID : NO_CODE;
	return entry->fields[FIELD_DECLARATION].form ?
		       NULL :
		       vector_push(&walk->inlines->definitions, walk->offset);
}

static struct error *enter_call(struct walk *walk, const struct dwarf_entry *entry, uint32_t *inner)
{
	struct inlines *inlines = walk->inlines;
	struct inlined_call call = {
		.origin = entry->fields[FIELD_ORIGIN].number,
		.origin_form = entry->fields[FIELD_ORIGIN].form,
		.caller = walk->caller,
		.file = (uint32_t)entry->fields[FIELD_CALL_FILE].number,
		.line = (uint32_t)entry->fields[FIELD_CALL_LINE].number,
	};

	*inner = (uint32_t)inlines->calls.count;
	TRY(vector_push(&inlines->calls, call));
	return entry_add_ranges(inlines->unit, entry, walk->lowest, *inner, &inlines->ranges);
}

/* Reads or skips one entry, and gives the caller for its children. */
static struct error *visit(struct walk *walk, const struct abbreviation *abbreviation,
			   uint32_t *inner)
{
	bool is_function = abbreviation->tag == DW_TAG_subprogram;
	bool is_call = abbreviation->tag == DW_TAG_inlined_subroutine && walk->caller != NO_CODE;
	struct dwarf_entry entry;

	*inner = walk->caller;
	if (!is_function && !is_call) {
		unit_skip_entry(walk->inlines->unit, abbreviation, &walk->cursor);
		return NULL;
	}
	unit_read_entry(walk->inlines->unit, abbreviation, &walk->cursor, &entry);
	return is_function ? enter_function(walk, &entry, inner) : enter_call(walk, &entry, inner);
}

struct error *inlines_read(struct inlines *inlines, struct unit *unit, uint64_t lowest,
			   struct output *scratch)
{
	AUTO_VECTOR VECTOR(uint32_t) outer_callers = { 0 };
	struct walk walk = {
		inlines,
		section_borrow(unit->file->info, unit->root_offset, unit->end - unit->root_offset,
			       scratch),
		lowest,
		NO_CODE,
	};

	inlines->unit = unit;
	while (cursor_left(&walk.cursor) > 0) {
		walk.offset = (uint32_t)(unit->end - unit->offset - cursor_left(&walk.cursor));

		const struct abbreviation *abbreviation = unit_next_entry(unit, &walk.cursor);
		uint32_t inner;

		if (!abbreviation) {
			walk.caller = outer_callers.count ?
					      outer_callers.items[--outer_callers.count] :
					      NO_CODE;
			continue;
		}
		TRY(visit(&walk, abbreviation, &inner));
		if (abbreviation->has_children) {
			TRY(vector_push(&outer_callers, walk.caller));
			walk.caller = inner;
		}
	}
	if (walk.cursor.failed)
		inlines_free(inlines);
	TRY(ranges_index(&inlines->functions));
	return ranges_index(&inlines->ranges);
}

/* A call comes after those that it is inside, so the innermost has the highest number. */
uint32_t inlines_find(const struct inlines *inlines, uint64_t address)
{
	uint32_t innermost = NO_ID;

	ranges_each_at(range, &inlines->ranges, address)
		if (innermost == NO_ID || range->value > innermost)
			innermost = range->value;
	return innermost;
}

struct inlined_call *inlines_call(struct inlines *inlines, uint32_t index)
{
	struct inlined_call *call = &inlines->calls.items[index];

	if (!call->name) {
		struct function_entry function = value_function(
			inlines->unit, (struct dwarf_value){ call->origin_form, call->origin });

		call->name = function.name;
		call->start_line = function.line;
	}
	return call;
}

uint32_t inlines_start_line(struct inlines *inlines, uint64_t address)
{
	const struct range *range = ranges_find(&inlines->functions, address);

	return range ? value_function(inlines->unit,
				      (struct dwarf_value){ DW_FORM_ref4, range->value })
			       .line :
		       0;
}

void inlines_free(struct inlines *inlines)
{
	vector_free(&inlines->calls);
	vector_free(&inlines->definitions);
	ranges_free(&inlines->ranges);
	ranges_free(&inlines->functions);
}
