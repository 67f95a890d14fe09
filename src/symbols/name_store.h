/*
 * The names that one file of a live recording keeps. They are copies, since each generation's
 * objects may be gone before the file is finished. One thread.
 */
#pragma once

#include "symbols/object_set.h"

struct name_store;

/* The set must outlast every call but name_store_close(). */
MUST_CHECK struct error *name_store_open(struct object_set *set, struct name_store **store);
/* Copies the name of everything that was given to object_keep() since the last call. */
MUST_CHECK struct error *name_store_take(struct name_store *store, struct pool *pool);
/* The bytes that the names and build ids will take. Until a merge, some are counted twice. */
uint64_t name_store_size(const struct name_store *store);
MUST_CHECK struct error *name_store_merge(struct name_store *store);
/* Visits the build id of each object that has a name here. The path lasts as long as the store. */
MUST_CHECK struct error *name_store_each_build_id(
	struct name_store *store,
	struct error *(*visit)(void *context, const char *path, struct build_id id, bool in_kernel),
	void *context);
/* Gives the names for tacho's section, which last as long as the store. Nothing stays kept. */
MUST_CHECK struct error *name_store_finish(struct name_store *store, struct bytes *names);
void name_store_close(struct name_store *store);
