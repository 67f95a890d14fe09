/* The views of `sched`: each is a query on one schedule. */
#pragma once

#include "cli/common/feed.h"
#include "render/tracing/sched.h"

struct sched_settings {
	struct feed_options feed;
	const char *cpus, *pids, *tids, *time;
	bool json;

	struct latency_order order;
	bool by_thread;

	struct timehist timehist;
	bool only_summary, with_summary, wakeups, migrations;
	enum choice stacks;
	int64_t max_stack;

	bool compact;
};

MUST_CHECK struct error *sched_latency_run(void *settings, struct invocation *invocation);
MUST_CHECK struct error *sched_timehist_run(void *settings, struct invocation *invocation);
MUST_CHECK struct error *sched_map_run(void *settings, struct invocation *invocation);
