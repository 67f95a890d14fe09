/*
 * Turns the jitdumps of a recording into jitted-PID-N.so files beside them, and into the mappings
 * of those files, which is the only form in which perf reads a jitdump. One thread.
 */
#pragma once

#include "base/notes.h"
#include "symbols/mapping.h"
#include "wire/record.h"

/* Start with the options, which must outlast it. */
struct jitted {
	const struct object_options *options;
	VECTOR(struct jitted_dump *) dumps;
	uint64_t due; /* there is no mapping to give before this time */
};

/* Takes the mapping of a jitdump, and writes the files for the code that is in it so far. */
MUST_CHECK struct error *jitted_add_dump(struct jitted *jitted,
					 const struct object_mapping *mapping);
/* Gives the mapping of some code that had come by `*time`, and when it came; false if none is left.
 */
bool jitted_next(struct jitted *jitted, uint64_t *time, struct mmap_record *mmap);
/* Whether that memory holds code with a file, whose mapping a reader would lose to this one. */
bool jitted_is_hidden_by(struct jitted *jitted, const struct mmap_record *mmap);
/* Says which jitdumps gave no files, and why. */
void jitted_describe(struct jitted *jitted, struct notes *notes);
void jitted_free(struct jitted *jitted);
