/* The names that one file of a live recording keeps, gathered from each generation. One thread. */
#pragma once

#include "symbols/object_set.h"

struct name_store;

MUST_CHECK struct error *name_store_open(struct name_store **store);
/* Takes the name of everything that was given to object_keep(). The set must outlast the store. */
MUST_CHECK struct error *name_store_take(struct name_store *store, struct object_set *set,
					 struct pool *pool);
/* Visits the build id of each object that has a name here. The path lasts as long as the store. */
MUST_CHECK struct error *name_store_each_build_id(
	struct name_store *store,
	struct error *(*visit)(void *context, const char *path, struct build_id id, bool in_kernel),
	void *context);
/* Appends the names, for tacho's section. */
MUST_CHECK struct error *name_store_write(struct name_store *store, struct output *output);
void name_store_close(struct name_store *store);
