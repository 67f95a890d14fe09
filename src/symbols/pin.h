/*
 * Holds on to the files of running processes, which may be deleted, rewritten or unmounted before
 * their names are needed. An fd outlasts all but a rewrite, and a copy of the tables
 * outlasts that too; each is kept within a budget. Only the set's thread.
 */
#pragma once

#include "symbols/private.h"
#include "symbols/process.h"

/* All zeros is none. */
struct pins {
	uint64_t copied; /* bytes */
	struct neighbours neighbours;
};

/* Finds the file through the process that made this mapping of it. */
void pins_take(struct pins *pins, struct object *object, const struct object_mapping *mapping);
/* Whether another mapping of the same inode is surely of the same contents. */
bool pin_is_current(struct object *object, const struct object_mapping *mapping);
