#include "symbols/dwarf/definitions.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/signature.h"

/* Of a C++ function. */
struct definition {
	struct unit *unit;
	struct dwarf_value reference;
	uint32_t earlier_plus_one; /* with the same name */
};

struct defined_name {
	uint32_t last_plus_one;
	bool has_unmangled, is_judged, is_overloaded;
};

static struct error *definition_add(struct definitions *definitions, struct unit *unit,
				    struct dwarf_value reference, bool is_cxx)
{
	struct function_entry function = value_function(unit, reference);
	bool is_mangled = function.name && text_after(function.name, "_Z");
	uint32_t id;

	if (is_mangled)
		TRY(overloads_add(&definitions->overloads, function.name));
	if (!function.name || !function.plain_name ||
	    (is_mangled && isupper((uint8_t)function.name[2]) && function.name[2] != 'L'))
		return NULL;
	TRY(vector_extend(&definitions->by_name, definitions->names.entries.count + 1));
	TRY(interner_add_text(&definitions->names, is_mangled ? function.plain_name : function.name,
			      &id));
	if (!is_cxx)
		return NULL;

	struct defined_name *name = &definitions->by_name.items[id];

	TRY(vector_push(&definitions->list,
			(struct definition){ unit, reference, name->last_plus_one }));
	name->last_plus_one = (uint32_t)definitions->list.count;
	name->has_unmangled |= !is_mangled;
	return NULL;
}

struct error *definitions_add(struct definitions *definitions, const struct inlines *inlines,
			      bool is_cxx)
{
	CLEANUP(id_map_free) struct id_map seen = { 0 };

	vector_each(offset, &inlines->definitions)
		TRY(definition_add(definitions, inlines->unit,
				   (struct dwarf_value){ DW_FORM_ref4, *offset }, is_cxx));
	/* dwz and link-time optimization keep the inlined function in another unit. */
	vector_each(call, &inlines->calls) {
		uint64_t key = call->origin << 16 | call->origin_form;

		if ((call->origin_form >= DW_FORM_ref1 && call->origin_form <= DW_FORM_ref_udata) ||
		    id_map_get(&seen, key) != NO_ID)
			continue;
		TRY(id_map_set(&seen, key, 0));
		TRY(definition_add(definitions, inlines->unit,
				   (struct dwarf_value){ call->origin_form, call->origin },
				   is_cxx));
	}
	return NULL;
}

bool definitions_have(const struct definitions *definitions, const char *name)
{
	return interner_find(&definitions->names, name, strcspn(name, ".")) != NO_ID;
}

static bool signatures_differ(const struct definitions *definitions, uint32_t last_plus_one)
{
	AUTO_OUTPUT struct output first = { 0 };
	AUTO_OUTPUT struct output other = { 0 };

	for (uint32_t at = last_plus_one; at;
	     at = definitions->list.items[at - 1].earlier_plus_one) {
		const struct definition *definition = &definitions->list.items[at - 1];

		other.size = 0;
		signature_write(definition->unit, definition->reference,
				first.size ? &other : &first);
		if (other.size && !text_equal(output_string(&first), output_string(&other)))
			return true;
	}
	return false;
}

bool definitions_overload(struct definitions *definitions, const char *name)
{
	AUTO_OUTPUT struct output shown = { 0 };

	if (overloads_find(&definitions->overloads, name).has_other)
		return true;
	demangle(name, &shown);

	uint32_t id = interner_find(&definitions->names, output_string(&shown), shown.size);
	struct defined_name *defined = id == NO_ID ? NULL : &definitions->by_name.items[id];

	if (!defined || !defined->has_unmangled)
		return false;
	if (!defined->is_judged)
		defined->is_overloaded = signatures_differ(definitions, defined->last_plus_one);
	defined->is_judged = true;
	return defined->is_overloaded;
}

void definitions_free(struct definitions *definitions)
{
	overloads_free(&definitions->overloads);
	interner_free(&definitions->names);
	vector_free(&definitions->by_name);
	vector_free(&definitions->list);
}
