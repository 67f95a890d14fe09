/*
 * Keeps what names and unwinds the files of running processes, which may be deleted, rewritten or
 * unmounted before their names are needed. A file's tables are copied and its fd is closed: an open
 * fd would keep a deleted file's blocks, and make umount fail. Only the set's thread.
 */
#pragma once

#include "symbols/locate/process.h"
#include "symbols/private.h"

/* All zeros is none. */
struct pins {
	uint64_t copied; /* bytes, of the objects that exist */
	VECTOR(struct object *) open; /* held until their tables are copied */
	struct neighbours neighbours;
};

/* Finds the file through the process that made this mapping of it. */
void pins_take(struct pins *pins, struct object *object, const struct object_mapping *mapping);
/* For each later mapping of the object. */
void pins_renew(struct pins *pins, struct object *object, const struct object_mapping *mapping);
/* Copies and closes each open file that was deleted, or whose process has exited. */
void pins_poll(struct pins *pins);
/* Whether another mapping of the same inode is surely of the same contents. */
bool pin_is_current(struct object *object, const struct object_mapping *mapping);
/* Whether the object's path still leads to its file. */
bool pin_is_in_place(struct object *object);

/* Copies the vDSO of a 32-bit process, which is in no file and is not the one that tacho has. */
void pin_compat_vdso(struct object *object, const struct object_mapping *mapping);
