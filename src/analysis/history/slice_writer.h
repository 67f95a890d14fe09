/*
 * Writes the items of one session into a slice, with their names. It leaves out command lines and
 * the kernel's addresses, so that nothing which is made from a history can give them away.
 */
#pragma once

#include "analysis/history/slice.h"
#include "base/interner.h"
#include "base/trie.h"
#include "session/state.h"

/* The slice's numbers for the things of one kind, by the session's ids; 0 until one is defined. */
struct slice_numbers {
	VECTOR(uint32_t) by_id;
	uint32_t count;
};

/* All zeros is empty. */
struct slice_writer {
	struct output entries;
	struct time_span span;
	uint64_t last_time;
	struct interner texts;
	struct interner tasks; /* keyed by the session's id and the cgroup */
	struct slice_numbers dsos, functions, locations;
	struct trie stacks;
};

/* Takes the session's current item, if views need it. `cgroup` is a sample's path, or NULL. */
MUST_CHECK struct error *slice_writer_add(struct slice_writer *writer, struct session *session,
					  const struct item *item, const char *cgroup);
void slice_writer_add_losses(struct slice_writer *writer, uint64_t time,
			     const struct losses *losses);
/* What has been written so far, held once. */
MUST_CHECK struct error *slice_writer_copy(struct slice_writer *writer, struct slice **slice);
/* Leaves it empty. */
void slice_writer_free(struct slice_writer *writer);
