#include "symbols/embedded/embedded_part.h"

#include "symbols/private.h"

struct embedded_part {
	VECTOR(struct embedded_object) objects;
};

static void embedded_part_free(struct embedded_part *part)
{
	vector_each(object, &part->objects)
		vector_free(&object->names);
	vector_free(&part->objects);
}

static int compare_offsets(const void *left, const void *right)
{
	const struct kept_offset *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

/* For bsearch(). A name whose bounds are not known is that of one offset. */
static int compare_code_with_offset(const void *key, const void *item)
{
	const struct jit_code *code = key;
	const struct kept_offset *kept = item;

	if (kept->offset < code->start)
		return 1;
	return kept->offset - code->start < MAX(code->size, 1) ? 0 : -1;
}

static struct error *object_add(struct embedded_part *part, struct object *object)
{
	struct embedded_object embedded = *object->embedded;

	memset(&embedded.names, 0, sizeof(embedded.names));
	TRY(vector_push(&part->objects, embedded));
	vector_sort(&object->kept, compare_offsets);
	vector_each(name, &object->embedded->names) {
		if (bsearch(&name->code, object->kept.items, object->kept.count,
			    sizeof(*object->kept.items), compare_code_with_offset))
			TRY(vector_push(&vector_last(&part->objects)->names, *name));
	}
	return NULL;
}

struct error *embedded_part_write(struct object *const *objects, size_t count,
				  struct output *output)
{
	CLEANUP(embedded_part_free) struct embedded_part part = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (objects[i]->embedded && objects[i]->kept.count > 0)
			TRY(object_add(&part, objects[i]));
	}
	return embedded_names_write(part.objects.items, part.objects.count, output);
}
