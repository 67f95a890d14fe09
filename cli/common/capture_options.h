/* The options that every capturing command shares: what to measure, on whom, and when. */
#pragma once

#include "capture/open/target.h"
#include "cli/common/options.h"
#include "event/parse.h"

/* -e, --pfm-events, --filter and --exclude-perf, whose order matters. */
struct event_option {
	enum {
		EVENT_OPTION_NAMES,
		EVENT_OPTION_DERIVED, /* a command's own event, made of the words in `typed` */
		EVENT_OPTION_PFM,
		EVENT_OPTION_FILTER,
		EVENT_OPTION_NOT_SELF
	} kind;
	const char *text, *typed;
};

struct event_options {
	VECTOR(struct event_option) list;
	struct text_list cgroups;
	uint32_t sources_before_cgroups; /* how many -e and --pfm-events precede the last -G */
};

/* -D: the times from the start, in nanoseconds, at which measuring goes on, off, on... */
struct delay {
	bool start_disabled;
	VECTOR(uint64_t) switches;
};

/* All zeros is the default. A command may set any field before it makes the target. */
struct capture_options {
	struct event_options events;
	const char *event_tables;
	const char *pmu_filter;
	bool all_user, all_kernel;

	bool all_cpus;
	const char *cpus, *pids, *tids;
	const char *program; /* the first word of the command to launch, or NULL */
	bool tree;
	enum choice no_inherit;
	bool per_thread;
	const char *user; /* -u: in capture_user_options */
	const char *each_cgroup; /* --for-each-cgroup: stat has the row */

	struct delay delay;
	const char *control;
	int verbose; /* the command's own row for -v counts here; 2 prints each attr */

	struct arena arena;
};

/* The parser of -e, for a table that fills a struct event_options. */
MUST_CHECK struct error *option_parse_events(void *field, const char *value);

/* -e --filter --exclude-perf --pfm-events --event-tables --pmu-filter --cputype --all-{user,kernel}
 */
extern const struct cli_option capture_event_options[];
/* -a -C -p --tree -t -G -i --per-thread */
extern const struct cli_option capture_target_options[];
/* -u */
extern const struct cli_option capture_user_options[];
/* -D --control */
extern const struct cli_option capture_control_options[];

#define CAPTURE_OPTION_TABLES(settings, member)                                   \
	{ "Events", capture_event_options, offsetof(settings, member) },          \
		{ "Target", capture_target_options, offsetof(settings, member) }, \
	{                                                                         \
		"Control", capture_control_options, offsetof(settings, member)    \
	}

MUST_CHECK struct error *capture_options_catalogue(const struct capture_options *options,
						   struct notes *notes,
						   struct catalogue **catalogue);
/* Appends the events that were named, which may be none: the defaults are the command's to add. */
MUST_CHECK struct error *capture_options_events(const struct capture_options *options,
						struct catalogue *catalogue,
						struct event_list *events);
/*
 * With no target option it is the command, or every CPU if there is none. -a with --per-thread is
 * TARGET_ALL_THREADS. A command's pid is filled in when it is launched.
 */
MUST_CHECK struct error *capture_options_target(struct capture_options *options, bool has_command,
						struct target *target);
void capture_options_free(struct capture_options *options);
