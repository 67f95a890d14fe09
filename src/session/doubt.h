/*
 * After a gap in the sideband, the mappings of a process that may have been replaced unseen. Their
 * samples stay bare addresses until a new record describes them. The session's owner only.
 */
#pragma once

#include "session/threads.h"

/* The path of an MMAP2 record which says only that the code at its addresses is not known. */
#define UNKNOWN_PATH "[unknown]"

struct doubted {
	VECTOR(struct mapping) list;
};

/* Notes whether the process replaces its mappings. Call it before the mapping is applied. */
void doubt_see_mapping(struct process *process, const struct mapping *mapping);

/*
 * For perf's recordings, where a PERF_RECORD_LOST nearly always stands for samples alone: the
 * mappings from before `until` that the recording gives a reason to doubt.
 */
MUST_CHECK struct error *doubt_by_habit(const struct threads *threads,
					const struct process *process, uint64_t until,
					struct doubted *doubted);
/* For a live session, which knows that sideband was lost: every mapping that can be unloaded. */
MUST_CHECK struct error *doubt_unloadable(const struct process *process, uint64_t until,
					  struct doubted *doubted);

static inline void doubted_free(struct doubted *doubted)
{
	vector_free(&doubted->list);
}
