/* A module's locations and unwind rules, which all workers share: each is worked out once. */
#pragma once

#include "base/interner.h"
#include "profile/names.h"
#include "unwind/rule.h"

struct location_state {
	struct location location; /* its id is NO_ID until an item refers to it */
	struct unwind_rule rule; /* only in a session that unwinds or checks chains */
	uint64_t role, function_start, callee_start; /* any thread's: see callers.c */
	/* The owner's. */
	uint64_t epoch;
	const struct function *function;
	struct source_frames source;
};

/* Unwind tables, opened on first use. */
struct module_tables {
	bool opened, debug_frame_opened;
	struct object_unwind_data data;
	const struct machine
		*machine; /* NULL if the binary is not at hand, or is for another one */
	struct cfi_table eh_frame, debug_frame;
};

/* Reads a module's symbols, and perhaps its lines, by asking for those of one offset. */
struct preload {
	struct job job; /* `run` is NULL if it was never submitted */
	uint64_t offset;
	enum name_detail detail;
};

struct module_state {
	struct module module; /* its id is NO_ID until an item refers to it */
	const struct machine *unwinds_for; /* NULL if no location needs a rule */

	pthread_mutex_t lock; /* for these four */
	struct id_map by_offset[2]; /* [is_return] */
	VECTOR(struct location_state *) locations;
	struct arena arena;
	struct module_tables tables;

	/* The owner's. */
	struct preload preload;
	struct interner timed_keys;
	VECTOR(struct location_state *) timed_locations;
	uint64_t timed_as_of; /* the number of polls when `is_timed` was last asked, plus one */
	bool is_timed;
	bool was_checked; /* against what a process has mapped: see drift.h */
	uint64_t stacks_cut; /* for want of a rule in this module */
};

static inline struct location_state *location_state_of(const struct location *location)
{
	return CONTAINER_OF(location, struct location_state, location);
}

static inline struct module_state *module_state_of(const struct module *module)
{
	return CONTAINER_OF(module, struct module_state, module);
}

/* The offset of a byte of the instruction that the location stands for. */
static inline uint64_t location_instruction(const struct location *location)
{
	return location->offset - location->is_return;
}

/* These give NULL when memory runs out. The module's strings stay the caller's. */
struct module_state *module_new(struct module module, const struct machine *unwinds_for);
/* Any thread. */
struct location_state *module_locate(struct module_state *module, uint64_t offset, bool is_return);
/* The location that stands for the code which a JIT had at that place at that time. */
struct location_state *location_at_time(struct location_state *state, uint64_t time);

/* Has the module's object read what it needs to name `offset`, so that asking again is quick. */
void module_load(const struct module *module, uint64_t offset, enum name_detail detail);
/*
 * module_load() on a worker. Only the first call counts. pool_wait() must have returned for the job
 * before the module is freed.
 */
void module_preload(struct module_state *module, struct pool *pool, uint64_t offset,
		    enum name_detail detail);

/* With the module's lock held. */
struct unwind_rule module_rule(struct module_state *module, const struct location *location);
/* The bounds of the unwind entry around an offset, which are a function's. Any thread. */
bool module_range(struct module_state *module, uint64_t offset, uint64_t *start, uint64_t *size);

void module_free(struct module_state *module);
