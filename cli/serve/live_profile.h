/* The one running profile of `tacho serve`: a profiler, whose items go into a history and a store.
 */
#pragma once

#include "analysis/history/history.h"
#include "cli/common/capture_run.h"
#include "cli/serve/live_counts.h"
#include "cli/serve/request.h"
#include "recorder/store.h"

/* All zeros can be closed. Only the sampling loop uses it. */
struct live_profile {
	struct event_list events;
	struct plan plan;
	struct profiler *profiler;
	struct history history;
	struct store store;
	struct live_counts counts;
	uint64_t complete_until; /* the history has every sample up to this time */
	uint64_t advanced_at; /* when the history last got the losses */
	bool is_stopped;

	/* Of this generation: the cgroup in which each thread was last seen. */
	struct id_map cgroup_by_tid;
	struct interner cgroups;
};

/* Prepares the run, and starts sampling. */
MUST_CHECK struct error *live_profile_open(struct live_profile *profile,
					   const struct serve_settings *settings,
					   struct capture_run *run);
/* Takes what has come. Call it whenever the profiler's fd is readable. */
MUST_CHECK struct error *live_profile_work(struct live_profile *profile);
/* Takes every sample up to that time, which has passed, and the waits that are still going on. */
MUST_CHECK struct error *live_profile_catch_up(struct live_profile *profile, uint64_t time);
/* As profiler_stop(), and takes the rest. */
MUST_CHECK struct error *live_profile_stop(struct live_profile *profile, uint64_t command_time);
void live_profile_close(struct live_profile *profile);

/* A route's `snapshot`, which fills the request's `history`. */
MUST_CHECK struct error *live_profile_snapshot(struct request *request,
					       struct live_profile *profile);
