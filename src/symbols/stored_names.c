/* Looks up the names that a recording has stored for an object. */
#include "symbols/private.h"

static struct error *index_embedded(struct object *object)
{
	vector_each(name, &object->embedded->names)
		TRY(ranges_add(name->gap ? &object->embedded_unnamed : &object->embedded_names,
			       name->code.start, MAX(name->code.size, 1),
			       (uint32_t)(name - object->embedded->names.items)));
	TRY(ranges_index(&object->embedded_names));
	return ranges_index(&object->embedded_unnamed);
}

const struct embedded_name *object_embedded_name(struct object *object, uint64_t offset)
{
	if (!object->embedded || object->jit)
		return NULL;
	if (!object->embedded_indexed && error_discard(index_embedded(object))) {
		ranges_free(&object->embedded_names);
		ranges_free(&object->embedded_unnamed);
	}
	object->embedded_indexed = true;

	const struct range *range = ranges_find(&object->embedded_names, offset);

	if (!range)
		range = ranges_find(&object->embedded_unnamed, offset);
	return range ? &object->embedded->names.items[range->value] : NULL;
}
