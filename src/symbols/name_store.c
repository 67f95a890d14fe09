#include "symbols/name_store.h"

#include "symbols/private.h"

struct name_store {
	struct object_set *set;
	struct pool *pool;
};

struct error *name_store_open(struct name_store **store)
{
	TRY_ALLOCATE(*store = calloc(1, sizeof(**store)));
	return NULL;
}

struct error *name_store_take(struct name_store *store, struct object_set *set, struct pool *pool)
{
	*store = (struct name_store){ set, pool };
	return NULL;
}

struct error *name_store_each_build_id(struct name_store *store,
				       struct error *(*visit)(void *context, const char *path,
							      struct build_id id, bool in_kernel),
				       void *context)
{
	struct object *object;

	for (size_t i = 0; (object = object_set_at(store->set, i)); i++) {
		struct build_id id =
			object->kept.count ? object_build_id(object) : (struct build_id){ 0 };

		if (id.size)
			TRY(visit(context, object->info.path, id, object->mapping.in_kernel));
	}
	return NULL;
}

struct error *name_store_write(struct name_store *store, struct output *output)
{
	struct error *error = object_set_save_names(store->set, store->pool, output);
	struct object *object;

	for (size_t i = 0; (object = object_set_at(store->set, i)); i++)
		vector_free(&object->kept);
	return error;
}

void name_store_close(struct name_store *store)
{
	free(store);
}
