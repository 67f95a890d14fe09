/* Every object of one recording, and where to look for their files. One thread. */
#pragma once

#include "base/notes.h"
#include "base/pool.h"
#include "symbols/mapping.h"
#include "symbols/object.h"

struct object_set;

MUST_CHECK struct error *object_set_open(const struct object_options *options,
					 struct object_set **set);
const struct object_options *object_set_options(const struct object_set *set);
/* Why the stored names cannot be used, or NULL. The set goes on without them. */
MUST_CHECK struct error *object_set_take_damage(struct object_set *set);
/*
 * For a live set, which may learn of a mapping before its turn: takes hold of the files that
 * belong to it, while the process is still there. The mapping needs no `process_time`.
 */
MUST_CHECK struct error *object_set_pin_early(struct object_set *set,
					      const struct object_mapping *mapping);
/* The same build gives the same object, in whichever process it is mapped. */
MUST_CHECK struct error *object_set_find(struct object_set *set,
					 const struct object_mapping *mapping,
					 struct object **object);
/* Call it a few times a second on a live set: it takes in what JITs have written since, and closes
 * the files of processes that have exited. */
void object_set_poll(struct object_set *set);
/* Of a live set; otherwise NULL. */
struct function_registry *object_set_functions(const struct object_set *set);
/* For objects that are not the set's own, but are looked for in the same way. */
struct searches *object_set_searches(struct object_set *set);
/* NULL past the last. */
struct object *object_set_at(const struct object_set *set, size_t index);
/* About how many bytes the objects of a live set take. */
uint64_t object_set_size(const struct object_set *set);
/*
 * Begins a generation, in which no sample is older than `time`. Each running JIT that has grown
 * gets a successor with only the entries that such samples can need.
 */
MUST_CHECK struct error *object_set_renew(struct object_set *set, uint64_t time);
/*
 * Frees the objects that nobody holds, except for a few recent files. Mappings from `time` on may
 * not have been applied yet, so their objects stay too.
 */
void object_set_sweep(struct object_set *set, uint64_t time);
/* The user has asked for source lines, so they are worth a download. Names always are. */
void object_set_want_lines(struct object_set *set);
/* Adds what went wrong, or could not be checked, in the search for files. */
void object_set_add_notes(struct object_set *set, struct notes *notes);
/* Adds a note that says why the object has no name for this reason, with the fix: a package, a
 * flag, a sysctl. */
void object_explain_gap(struct object *object, enum unresolved_reason gap, struct notes *notes);
void object_set_close(struct object_set *set);
DEFINE_CLEANUP(struct object_set, object_set_close)
