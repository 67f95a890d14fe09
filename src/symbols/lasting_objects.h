/*
 * The objects of a series. Each file has a set of its own, which is closed with the file. Code that
 * was sampled gets a lasting object here, one for each build however many files have it, which
 * takes over the names that each file has stored. One thread.
 */
#pragma once

#include "symbols/object_set.h"

struct lasting_objects;

/* The set says where to look for files, gets the notes, and must outlast the result. */
MUST_CHECK struct error *lasting_objects_open(struct object_set *set,
					      struct lasting_objects **objects);
/* For an object of a file's set. `origin` is that file's, as in struct source_part. */
MUST_CHECK struct error *lasting_object_find(struct lasting_objects *objects, struct object *own,
					     uint32_t origin, struct object **lasting);
/*
 * Turns a place in `own` into the place in its lasting object that has the same name: each file
 * numbers a language's functions anew, and has its own epochs of a JIT's code. The offset is that
 * of an instruction.
 */
MUST_CHECK struct error *lasting_object_place(struct lasting_objects *objects,
					      struct object *lasting, struct object *own,
					      uint64_t *offset, uint64_t *epoch);
void lasting_objects_close(struct lasting_objects *objects);
