/* What the user asked of `trace` and `trace record`. */
#pragma once

#include "cli/common/feed.h"

enum { FAULTS_MAJOR = 1, FAULTS_MINOR = 2 };

/* What to trace. */
struct trace_choice {
	struct text_list events; /* each -e */
	const char *faults;
	bool syscalls; /* also when only other events are named */
};

struct trace_settings {
	struct feed_options feed;
	struct trace_choice choice;
	const char *output, *summary_mode;
	double min_duration_ms;
	int64_t max_stack, max_events;
	bool only_summary, with_summary, errno_summary, only_failures;
	bool whole_times, kernel_frames, json;
};

MUST_CHECK struct error *trace_run(void *settings, struct invocation *invocation);
