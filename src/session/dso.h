/* A dso's locations and unwind rules, which all workers share: each is worked out once. */
#pragma once

#include "base/interner.h"
#include "session/location_table.h"
#include "session/state.h"
#include "unwind/rule.h"

struct location_state {
	struct location location; /* its id is NO_ID until an item refers to it */
	struct unwind_rule rule; /* only in a session that unwinds or checks chains */
	uint64_t role, function_start, callee_start; /* any thread's: see callers.c */
	struct location_state *older; /* of the same dso */
	const struct answer *answer; /* see names_ahead.h */
	/* For the session's owner only. */
	uint64_t epoch;
	const struct function *function;
	struct source_frames source;
	struct location_state *lasting; /* see parts.h */
};

/* Unwind tables, opened on first use. Each flag is set once what it stands for is complete. */
struct dso_tables {
	bool opened, debug_frame_opened;
	struct object_unwind_data data;
	const struct unwind_arch
		*arch; /* NULL if the binary is missing, or for another architecture */
	struct cfi_table eh_frame, debug_frame;
};

struct dso_state {
	struct dso dso; /* its id is NO_ID until an item refers to it */
	const struct unwind_arch *unwinds_for; /* NULL if no location needs a rule */

	/* The lock is to change these four; reading them needs none. */
	struct dso_tables tables; /* first, so that what often changes is in another cache line */
	pthread_mutex_t lock;
	struct location_table locations;
	struct location_state *newest;
	struct arena arena;

	/* For the session's owner only. */
	struct names_ahead *ahead; /* or NULL */
	struct interner timed_keys;
	VECTOR(struct location_state *) timed_locations;
	uint64_t timed_as_of; /* the number of polls when `is_timed` was last asked, plus one */
	bool is_timed;
	bool was_checked; /* against what a process has mapped: see remap_check.h */
	bool runtime_sought;
	const struct runtime_kind *runtime; /* that it holds, or NULL */
	uint64_t stacks_cut; /* for want of a rule in this dso */
	struct dso_state *lasting; /* see parts.h */
};

static inline struct location_state *location_state_of(const struct location *location)
{
	return CONTAINER_OF(location, struct location_state, location);
}

static inline struct dso_state *dso_state_of(const struct dso *dso)
{
	return CONTAINER_OF(dso, struct dso_state, dso);
}

static inline bool dso_is_file(const struct dso_state *dso)
{
	return dso->dso.object && object_info(dso->dso.object)->kind == OBJECT_FILE;
}

/* The offset of a byte of the instruction that the location stands for. */
static inline uint64_t location_instruction(const struct location *location)
{
	return location->offset - location->is_return;
}

/* These return NULL when memory runs out. The dso's strings stay the caller's. */
struct dso_state *dso_new(struct dso dso, const struct unwind_arch *unwinds_for);
/* Any thread. */
struct location_state *dso_locate(struct dso_state *dso, uint64_t offset, bool is_return);
/* The location that stands for the code which a JIT had at that place at that time. */
struct location_state *location_at_time(struct location_state *state, uint64_t time);
/* The same for one of object_epoch()'s answers. */
struct location_state *location_at_epoch(struct location_state *state, uint64_t epoch);

/* Any thread. */
struct unwind_rule dso_rule(struct dso_state *dso, const struct location *location);
/* The bounds of the unwind entry around an offset, which are a function's. Any thread. */
bool dso_range(struct dso_state *dso, uint64_t offset, uint64_t *start, uint64_t *size);

/* The language runtime that the dso holds, or NULL. The owner only. */
const struct runtime_kind *dso_runtime(struct dso_state *dso);

void dso_free(struct dso_state *dso);
