#include "symbols/dwarf/parameters.h"

#include "symbols/dwarf/values.h"

enum { MAX_HOPS = 32 };

/* The type of a function or a parameter, without typedefs and qualifiers. Its tag is 0 for void. */
static struct dwarf_entry type_of(struct unit *unit, struct dwarf_entry entry)
{
	for (int hops = 0; unit && hops < MAX_HOPS; hops++) {
		struct dwarf_value type = entry.fields[FIELD_TYPE],
				   origin = entry.fields[FIELD_ORIGIN];

		if (!type.form && !origin.form)
			return (struct dwarf_entry){ 0 };
		unit = value_follow(unit, type.form ? type : origin, &entry);
		if (unit && type.form && entry.tag != DW_TAG_typedef &&
		    entry.tag != DW_TAG_const_type && entry.tag != DW_TAG_volatile_type &&
		    entry.tag != DW_TAG_restrict_type && entry.tag != DW_TAG_atomic_type &&
		    (entry.tag != DW_TAG_enumeration_type || !entry.fields[FIELD_TYPE].form))
			return entry;
	}
	return (struct dwarf_entry){ DW_TAG_unspecified_type };
}

static struct parameter parameter_of(struct dwarf_entry type)
{
	uint64_t size = type.fields[FIELD_SIZE].number,
		 encoding = type.fields[FIELD_ENCODING].number;
	bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;

	if (type.tag == DW_TAG_pointer_type || type.tag == DW_TAG_reference_type ||
	    type.tag == DW_TAG_rvalue_reference_type)
		return (struct parameter){ .passing = PASSED_AS_INTEGER, 'x', 8 };
	if ((type.tag != DW_TAG_base_type && type.tag != DW_TAG_enumeration_type) || size > 8 ||
	    encoding == DW_ATE_complex_float)
		return (struct parameter){ .passing = PASSED_OTHERWISE };
	if (encoding == DW_ATE_float)
		return (struct parameter){ .passing = PASSED_AS_FLOAT };
	return (struct parameter){ .passing = PASSED_AS_INTEGER,
				   is_signed ? 's' : 'u',
				   (uint8_t)size };
}

/* `*are_copies` is set if they refer to those of an abstract function, which has the true order. */
static struct error *children_read(struct unit *unit, uint64_t offset,
				   struct parameters *parameters, bool *are_copies)
{
	struct cursor cursor = section_cursor(unit->file->info, offset, unit->end - offset);
	AUTO_VECTOR VECTOR(struct dwarf_entry) found = { 0 };
	bool is_in_pack = false;
	struct dwarf_entry entry;

	for (int depth = 0; offset && depth >= 0 && !cursor.failed;) {
		const struct abbreviation *abbreviation = unit_next_entry(unit, &cursor);

		if (!abbreviation) {
			depth--;
			continue;
		}
		unit_read_entry(unit, abbreviation, &cursor, &entry);
		if (depth == 0)
			is_in_pack = entry.tag == DW_TAG_GNU_formal_parameter_pack;
		if (entry.tag == DW_TAG_formal_parameter && (depth == 0 || is_in_pack))
			TRY(vector_push(&found, entry));
		depth += abbreviation->has_children;
	}
	*are_copies = found.count && found.items[0].fields[FIELD_ORIGIN].form;
	parameters->list.count = 0;
	vector_each(child, &found) {
		struct parameter parameter = parameter_of(type_of(unit, *child));

		parameter.name = value_text(unit, child->fields[FIELD_NAME]) ?: "";
		TRY(vector_push(&parameters->list, parameter));
	}
	return NULL;
}

struct error *unit_parameters(struct unit *unit, uint64_t offset, struct parameters *parameters,
			      bool *found)
{
	struct dwarf_entry function;
	bool are_copies = true;

	if (!unit_entry_at(unit, offset, &function))
		return NULL;
	struct dwarf_entry result = type_of(unit, function);

	parameters->is_shifted = result.tag && parameter_of(result).passing == PASSED_OTHERWISE;
	for (int hops = 0; unit && hops < MAX_HOPS; hops++) {
		if (function.fields[FIELD_CONVENTION].number > DW_CC_normal)
			return NULL;
		TRY(children_read(unit, function.children, parameters, &are_copies));
		if (!are_copies)
			break;
		unit = value_follow(unit, function.fields[FIELD_ORIGIN], &function);
	}
	*found = !are_copies;
	return NULL;
}
