/* The order stage: applies mmap, comm and fork, and stamps each record with the state of its time.
 */
#pragma once

#include "profile/module_set.h"
#include "profile/threads.h"

struct tracker {
	struct threads threads;
	struct module_set modules;
	struct space kernel;
	uint32_t losses; /* the PERF_RECORD_LOSTs of perf's recording so far */
	uint64_t lost_until; /* the time of the last */
	bool has_kernel; /* `kernel` has a mapping of the kernel itself */
};

/* The spaces are borrowed: they last until the next record is applied, unless they are shared. */
struct stamp {
	const struct task *task;
	struct space user, kernel;
	bool malformed;
};

MUST_CHECK struct error *tracker_open(struct tracker *tracker, struct session *session,
				      const struct machine *unwinds_for);
MUST_CHECK struct error *tracker_apply(struct tracker *tracker, const struct source_record *record,
				       struct stamp *stamp);
void tracker_close(struct tracker *tracker);
