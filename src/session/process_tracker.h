/*
 * Applies mmap, comm and fork records in order, and gives each record its sample context: the task
 * and address spaces as of its time.
 */
#pragma once

#include "session/dso_set.h"
#include "session/threads.h"

struct process_tracker {
	struct threads threads;
	struct dso_set dsos;
	struct address_space kernel;
	uint32_t losses; /* the PERF_RECORD_LOSTs of perf's recording so far */
	uint64_t lost_until; /* the time of the last loss */
	uint64_t time; /* of the newest record */
	bool keeps_records; /* each mapping refers to the record that made it */
	bool has_kernel; /* `kernel` has a mapping of the kernel itself */
	bool seeks_runtimes;
	/* The processes that have gained a language runtime. The owner empties it. */
	VECTOR(int32_t) new_runtimes;
};

/* The spaces are borrowed: they last until the next record is applied, unless they are shared. */
struct sample_context {
	const struct task *task;
	struct address_space user, kernel;
	uint32_t layout; /* of `user` */
	bool has_runtime; /* so its stack needs its memory */
	bool malformed;
};

MUST_CHECK struct error *process_tracker_open(struct process_tracker *tracker,
					      struct session *session,
					      const struct unwind_arch *unwinds_for);
MUST_CHECK struct error *process_tracker_apply(struct process_tracker *tracker,
					       const struct source_record *record,
					       struct sample_context *context);
/* A copy that lasts as long as the tracker; NULL for NULL, or unless it `keeps_records`. */
MUST_CHECK struct error *process_tracker_keep_record(struct process_tracker *tracker,
						     const struct record *record,
						     const struct record **copy);
void process_tracker_close(struct process_tracker *tracker);
