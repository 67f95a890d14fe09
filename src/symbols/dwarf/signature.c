#include "symbols/dwarf/signature.h"

#include "base/text.h"

enum { STEP_LIMIT = 16, PARAMETER_LIMIT = 32, PARAMETERS_SIZE_LIMIT = 4096 };

static const char *usual_spelling(const char *type)
{
	static const char *const spellings[][2] = {
		{ "short int", "short" },
		{ "short unsigned int", "unsigned short" },
		{ "long int", "long" },
		{ "long unsigned int", "unsigned long" },
		{ "long long int", "long long" },
		{ "long long unsigned int", "unsigned long long" },
	};

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		if (text_equal(type, spellings[i][0]))
			return spellings[i][1];
	return type;
}

/* What a type that is made of another adds after that one's name. NULL for any other type. */
static const char *suffix_of(uint16_t tag)
{
	switch (tag) {
	case DW_TAG_const_type:
		return " const";
	case DW_TAG_volatile_type:
		return " volatile";
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_ptr_to_member_type:
		return " ::*";
	case DW_TAG_array_type:
		return " []";
	case DW_TAG_subroutine_type:
		return " ()";
	case DW_TAG_typedef:
	case DW_TAG_restrict_type:
		return "";
	default:
		return NULL;
	}
}

/* A qualifier of the parameter itself is no part of a signature. Of `this`, only its class's are.
 */
static void type_write(struct unit *unit, struct dwarf_value type, bool is_this,
		       struct output *output)
{
	const char *suffixes[STEP_LIMIT], *name = NULL;
	size_t count = 0;
	struct dwarf_entry entry;

	for (int step = 0;
	     step < STEP_LIMIT && type.form && (unit = value_follow(unit, type, &entry)); step++) {
		const char *suffix = suffix_of(entry.tag),
			   *own = value_text(unit, entry.fields[FIELD_NAME]);
		bool is_qualifier =
			entry.tag == DW_TAG_const_type || entry.tag == DW_TAG_volatile_type;

		name = own ? own : name;
		if (!suffix)
			break;
		if (*suffix && (count > 0 || !is_qualifier))
			suffixes[count++] = suffix;
		type = entry.fields[FIELD_TYPE];
	}
	if (!is_this)
		output_text(output, !type.form ? "void" :
				    name       ? usual_spelling(name) :
						 "{unnamed type}");
	while (count > (is_this ? 1 : 0))
		output_text(output, suffixes[--count]);
}

struct parameters {
	struct dwarf_value this_type, types[PARAMETER_LIMIT];
	size_t count;
	bool is_variadic;
};

static void parameters_read(struct unit *unit, uint64_t offset, struct parameters *parameters)
{
	struct cursor cursor = section_cursor(unit->file->info, offset,
					      MIN(unit->end - offset, PARAMETERS_SIZE_LIMIT));
	bool is_in_pack = false;
	struct dwarf_entry entry;

	for (int depth = 0; depth >= 0 && !cursor.failed && parameters->count < PARAMETER_LIMIT;) {
		const struct abbreviation *abbreviation = unit_next_entry(unit, &cursor);

		if (!abbreviation) {
			depth--;
			continue;
		}
		unit_read_entry(unit, abbreviation, &cursor, &entry);
		if (depth == 0) {
			is_in_pack = entry.tag == DW_TAG_GNU_formal_parameter_pack;
			parameters->is_variadic |= entry.tag == DW_TAG_unspecified_parameters;
		}
		if (entry.tag == DW_TAG_formal_parameter && (depth == 0 || is_in_pack) &&
		    !cursor.failed) {
			if (!entry.fields[FIELD_ARTIFICIAL].form)
				parameters->types[parameters->count++] = entry.fields[FIELD_TYPE];
			else if (!parameters->this_type.form)
				parameters->this_type = entry.fields[FIELD_TYPE];
		}
		depth += abbreviation->has_children;
	}
}

void signature_write(struct unit *unit, struct dwarf_value function, struct output *output)
{
	struct parameters parameters = { 0 };
	struct dwarf_entry entry;

	/* Only the first declaration is sure to list every parameter. */
	for (int step = 0; step < STEP_LIMIT && function.form; step++) {
		if (!(unit = value_follow(unit, function, &entry)))
			return;
		function = entry.fields[FIELD_ORIGIN];
		if (!function.form && entry.children)
			parameters_read(unit, entry.children, &parameters);
	}
	output_char(output, '(');
	for (size_t i = 0; i < parameters.count; i++) {
		output_text(output, i ? ", " : "");
		type_write(unit, parameters.types[i], false, output);
	}
	if (parameters.is_variadic)
		output_text(output, parameters.count ? ", ..." : "...");
	output_char(output, ')');
	if (!parameters.this_type.form)
		return;
	type_write(unit, parameters.this_type, true, output);
	if (entry.fields[FIELD_REFERENCE].form)
		output_text(output, " &");
	if (entry.fields[FIELD_RVALUE_REFERENCE].form)
		output_text(output, " &&");
}
