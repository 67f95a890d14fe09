#include "symbols/name_store.h"

#include "symbols/classify.h"
#include "symbols/private.h"

enum { MIN_MERGED_SIZE = 1 << 20, BUILD_ID_RECORD_SIZE = 100 };

/* It is interned as bytes. */
struct stored_id {
	struct build_id id;
	bool in_kernel;
	char path[];
};

struct name_store {
	struct object_set *set;
	VECTOR(struct output) parts; /* each is encoded as a whole section is */
	uint64_t size, merged_size; /* of the parts: now, and after the last merge */
	struct interner ids;
};

struct object_names {
	VECTOR(struct object *) objects;
	VECTOR(struct embedded_object) embedded;
};

static void object_names_free(struct object_names *names)
{
	vector_each(embedded, &names->embedded)
		vector_free(&embedded->names);
	vector_free(&names->embedded);
	vector_free(&names->objects);
}

struct error *name_store_open(struct object_set *set, struct name_store **store)
{
	TRY_ALLOCATE(*store = calloc(1, sizeof(**store)));
	(*store)->set = set;
	return NULL;
}

static struct error *part_add(struct name_store *store, const struct object_names *names)
{
	AUTO_OUTPUT struct output part = { 0 };

	TRY(embedded_names_write(names->embedded.items, names->embedded.count, &part));
	TRY(output_flush(&part));
	TRY(vector_push(&store->parts, part));
	store->size += part.size;
	part = (struct output){ 0 };
	return NULL;
}

static struct error *id_add(struct name_store *store, const struct object *object,
			    struct build_id id)
{
	size_t length = strlen(object->info.path), size = sizeof(struct stored_id) + length;
	AUTO_FREE struct stored_id *stored = calloc(1, size);
	uint32_t index;

	TRY_ALLOCATE(stored);
	*stored = (struct stored_id){ id, object->mapping.in_kernel };
	memcpy(stored->path, object->info.path, length);
	return interner_add(&store->ids, stored, size, &index);
}

static struct error *save_one(void *context, size_t index)
{
	struct object_names *names = context;

	return object_save(names->objects.items[index], &names->embedded.items[index]);
}

struct error *name_store_take(struct name_store *store, struct pool *pool)
{
	CLEANUP(object_names_free) struct object_names names = { 0 };
	struct object *object;

	for (size_t i = 0; (object = object_set_at(store->set, i)); i++)
		if (object->kept.count > 0 || (object->jit && (object->jit->mapped.has_marks ||
							       object->jit->dumped.has_marks)))
			TRY(vector_push(&names.objects, object));
	if (names.objects.count == 0)
		return NULL;
	TRY(vector_extend(&names.embedded, names.objects.count));
	TRY(pool_for_each(pool, names.objects.count, save_one, &names));
	for (size_t i = 0; i < names.objects.count; i++)
		if (names.embedded.items[i].build_id.size > 0)
			TRY(id_add(store, names.objects.items[i],
				   names.embedded.items[i].build_id));
	TRY(part_add(store, &names));
	return store->size > 2 * store->merged_size + MIN_MERGED_SIZE ? name_store_merge(store) :
									NULL;
}

uint64_t name_store_size(const struct name_store *store)
{
	return store->size + store->ids.entries.count * BUILD_ID_RECORD_SIZE;
}

struct merge {
	struct object_names names;
	struct interner objects;
	struct id_map seen; /* hashes of the names */
	struct arena lines;
	struct output key; /* scratch */
};

static void merge_free(struct merge *merge)
{
	object_names_free(&merge->names);
	interner_free(&merge->objects);
	id_map_free(&merge->seen);
	arena_free(&merge->lines);
	output_free(&merge->key);
}

static struct error *merge_name(struct merge *merge, uint32_t index, struct embedded_name name)
{
	const struct jit_code *code = &name.code;
	uint64_t fields[] = { index,	code->start,	code->size,	   code->after,
			      code->by, name.is_dumped, name.is_inherited, name.gap };
	uint64_t hash =
		hash_bytes(hash_bytes(0, fields, sizeof(fields)), code->name, strlen(code->name));

	if (id_map_get(&merge->seen, hash) != NO_ID)
		return NULL;
	TRY(id_map_set(&merge->seen, hash, 0));
	TRY(jit_lines_copy(&name.code.lines, &merge->lines));
	return vector_push(&merge->names.embedded.items[index].names, name);
}

/* A build that was forgotten and mapped again is one object. A later description is the better. */
static struct error *merge_object(struct merge *merge, const struct embedded_object *object)
{
	struct embedded_object merged = *object;
	uint32_t index;

	merge->key.size = 0;
	output_uleb(&merge->key, key_has_build_id(object->key) ? 0 : object->since);
	output_bytes(&merge->key, object->key.data, object->key.size);
	TRY(output_flush(&merge->key));
	TRY(interner_add(&merge->objects, merge->key.data, merge->key.size, &index));

	bool is_new = index == merge->names.embedded.count;

	TRY(vector_extend(&merge->names.embedded, (size_t)index + 1));

	struct embedded_object *earlier = &merge->names.embedded.items[index];

	merged.names = earlier->names;
	merged.since = is_new ? merged.since : MIN(merged.since, earlier->since);
	if (is_new || merged.absence == NAME_FOUND || earlier->absence != NAME_FOUND)
		*earlier = merged;
	vector_each(name, &object->names)
		TRY(merge_name(merge, index, *name));
	return NULL;
}

struct error *name_store_merge(struct name_store *store)
{
	CLEANUP(merge_free) struct merge merge = { 0 };
	size_t count = store->parts.count;

	if (count == 1)
		return NULL;
	vector_each(part, &store->parts) {
		CLEANUP(embedded_names_free) struct embedded_names names = { 0 };

		TRY(embedded_names_read((struct bytes){ (uint8_t *)part->data, part->size },
					&names));
		vector_each(object, &names.objects)
			TRY(merge_object(&merge, object));
	}
	TRY(part_add(store, &merge.names));
	for (size_t i = 0; i < count; i++)
		output_free(&store->parts.items[i]);
	store->parts.items[0] = store->parts.items[count];
	store->parts.count = 1;
	store->size = store->merged_size = store->parts.items[0].size;
	return NULL;
}

struct error *name_store_each_build_id(struct name_store *store,
				       struct error *(*visit)(void *context, const char *path,
							      struct build_id id, bool in_kernel),
				       void *context)
{
	vector_each(entry, &store->ids.entries) {
		const struct stored_id *stored = (const void *)entry->data;

		TRY(visit(context, stored->path, stored->id, stored->in_kernel));
	}
	return NULL;
}

struct error *name_store_finish(struct name_store *store, struct bytes *names)
{
	struct object *object;

	for (size_t i = 0; (object = object_set_at(store->set, i)); i++)
		vector_free(&object->kept);
	TRY(name_store_merge(store));
	*names = (struct bytes){ (uint8_t *)store->parts.items[0].data, store->size };
	return NULL;
}

void name_store_close(struct name_store *store)
{
	if (!store)
		return;
	vector_each(part, &store->parts)
		output_free(part);
	vector_free(&store->parts);
	interner_free(&store->ids);
	free(store);
}
