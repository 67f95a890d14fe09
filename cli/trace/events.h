/* From -e and -F to the chosen system calls, and to the events and filters that trace them. */
#pragma once

#include "analysis/syscall/table.h"
#include "cli/trace/settings.h"

/* All zeros has not been made. It must outlast the capture options that it has filled. */
struct trace_plan {
	struct syscall_table *table;
	bool has_syscalls;
	unsigned faults;
	VECTOR(const char *) others; /* the words of -e that name events */
	const struct call_pointees *pointees; /* for the capture's tuning, once events are added */
	struct arena arena;
};

MUST_CHECK struct error *trace_plan_make(struct trace_plan *plan, const struct trace_choice *choice,
					 enum arch arch);
/* Takes the names and types of arguments from this machine's tracefs. */
MUST_CHECK struct error *trace_plan_describe(struct trace_plan *plan, struct notes *notes);
/* With `decodes`, also those that give strings and peers, and the calls that change fds. */
MUST_CHECK struct error *trace_plan_add_events(struct trace_plan *plan, bool decodes,
					       struct capture_options *capture,
					       struct sampling_options *sampling,
					       struct notes *notes);
void trace_plan_free(struct trace_plan *plan);
