/* The names of a language's functions: from the live registry, or as a recording has them. */
#include "symbols/private.h"

static bool function_at(struct object *object, uint64_t address, struct language_function *function)
{
	const struct embedded_name *embedded = object_embedded_name(object, address);

	if (!embedded)
		return object->functions &&
		       function_registry_find(object->functions, address, function);

	const struct jit_line *start = jit_lines_find(embedded->code.lines, 0);

	*function =
		(struct language_function){ language_of_address(address), embedded->code.name,
					    start ? start->file : "", start ? start->number : 0 };
	return embedded->gap == NAME_FOUND;
}

struct symbol language_object_symbol(struct object *object, uint64_t address)
{
	struct language_function function;

	if (!function_at(object, address, &function))
		return (struct symbol){ .gap = NAME_NO_SYMBOL };
	return (struct symbol){ function.name, address - address % LANGUAGE_FUNCTION_SIZE,
				LANGUAGE_FUNCTION_SIZE };
}

bool language_object_line(struct object *object, uint64_t address, struct source_line *line)
{
	struct language_function function;

	if (!function_at(object, address, &function) || !*function.file)
		return false;
	*line = (struct source_line){ .file = function.file,
				      .line = language_line(address),
				      .start_line = function.start_line };
	return true;
}

struct error *language_object_save_files(struct object *object, struct embedded_object *embedded)
{
	LOCKED(object);
	struct source_line line;

	object->start_lines.count = 0;
	TRY(vector_reserve(&object->start_lines, embedded->names.count));
	vector_each(name, &embedded->names) {
		struct jit_line *start = object->start_lines.items + object->start_lines.count;

		if (!language_object_line(object, name->code.start, &line))
			continue;
		*start = (struct jit_line){ 0, line.start_line, line.file };
		name->code.lines = (struct jit_lines){ start, 1 };
		object->start_lines.count++;
	}
	return NULL;
}
