/* The parts of a session that its owner and its stages see. session.h has the functions. */
#pragma once

#include <limits.h>

#include "base/notes.h"
#include "session/cgroups.h"
#include "session/item.h"
#include "symbols/object_set.h"
#include "wire/source.h"

/* Counted by the session as items pass. */
struct quality {
	uint64_t samples;
	uint64_t lost_in_rings; /* from PERF_RECORD_LOST: records of any type */
	uint64_t lost_samples; /* from PERF_RECORD_LOST_SAMPLES */
	uint64_t throttles;
	/* From the flags of PERF_RECORD_AUX. */
	uint64_t traces_truncated, traces_partial, traces_collided;
	uint64_t malformed; /* records that did not fit their event's layout */
	uint64_t stack_ends[STACK_END_COUNT];

	/* Of earlier generations, whose locations and dsos are gone. */
	uint64_t unnamed;
	struct {
		uint64_t samples;
		bool may_be_more; /* only the worst cause is carried into a generation */
		struct notes why;
	} worst_unnamed;
	struct {
		uint64_t stacks;
		char name[NAME_MAX + 1];
	} worst_cut; /* the dso that caused the most cuts */
};

enum name_detail { NAMES_NONE, NAMES_FUNCTIONS, NAMES_SOURCE };

struct session_options {
	struct object_options objects; /* what the recording knows is filled in from it */
	unsigned threads; /* 0: $TACHO_THREADS, or else one for each CPU */
	bool skip_stacks; /* each sample has only its ip, which saves all unwinding */
	uint32_t max_stack; /* keep this many frames, with no cut mark; 0 for all */
	bool whole_groups; /* one item for a group's sample, not one a member */
	/* What the view will ask of each sampled dso, so that idle workers can read it early. */
	enum name_detail preload;
	bool keeps_interpreter; /* as in struct look */
	bool mangled; /* do not demangle */
	/* The notes cover only the samples that the owner passes to quality_count_sample(). */
	bool owner_counts_samples;
};

struct session {
	const struct recording *recording;
	struct object_set *objects;
	struct pool *pool;
	struct watch *watch; /* of a live session that unwinds; otherwise NULL */
	/* By id: everything that items have referred to so far. */
	VECTOR(const struct task *) tasks;
	VECTOR(const struct dso *) dsos;
	VECTOR(const struct location *) locations;
	VECTOR(const struct function *) functions; /* see symbolize.h */
	struct cgroups cgroups;
	struct quality quality;
	/* What was wrong with the file, as when it ended the items early; the owner may take it. */
	struct error *damage;
};

/* See stage.h. */
struct stage {
	/* Gives the next item, which is valid until the next call. It calls stage_input(). */
	struct error *(*next)(struct stage *stage, const struct item **item);
	/*
	 * `session` is a new generation. The stage carries what it holds into it, or forgets it,
	 * while the old one can still be read. May be NULL.
	 */
	struct error *(*rotate)(struct stage *stage);
	/* Adds notes on how far its results can be trusted. May be NULL. */
	void (*describe)(const struct stage *stage, struct notes *notes);
	void (*close)(struct stage *stage);

	/* The session sets these. */
	struct session *session;
	struct stage *input; /* NULL for the first */
};
