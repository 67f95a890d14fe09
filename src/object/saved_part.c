#include "object/saved_part.h"

#include "object/private.h"

struct saved_part {
	VECTOR(struct saved_object) objects;
};

static void saved_part_free(struct saved_part *part)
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
	return kept->offset - code->start < MAXIMUM(code->size, 1) ? 0 : -1;
}

static struct error *object_add(struct saved_part *part, struct object *object)
{
	struct saved_object saved = *object->saved;

	memset(&saved.names, 0, sizeof(saved.names));
	TRY(vector_push(&part->objects, saved));
	vector_sort(&object->kept, compare_offsets);
	vector_each(name, &object->saved->names) {
		if (bsearch(&name->code, object->kept.items, object->kept.count,
			    sizeof(*object->kept.items), compare_code_with_offset))
			TRY(vector_push(&vector_last(&part->objects)->names, *name));
	}
	return NULL;
}

struct error *saved_part_write(struct object *const *objects, size_t count, struct output *output)
{
	CLEANUP(saved_part_free) struct saved_part part = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (objects[i]->saved && objects[i]->kept.count > 0)
			TRY(object_add(&part, objects[i]));
	}
	return saved_names_write(part.objects.items, part.objects.count, output);
}
