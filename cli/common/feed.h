/*
 * A tracing command's items, live from a profiler or from a recording, so that the command is only
 * a query:
 *
 *	TRY(feed_open(&settings->feed, &needs, invocation, &feed));
 *	for (const struct item *item;;) {
 *		TRY(feed_next(feed, &item));
 *		if (!item)
 *			break;
 *		...
 *	}
 *	write the results, then return feed_finish(feed);
 *
 * Open it before any thread is started.
 */
#pragma once

#include "base/json_writer.h"
#include "capture/sample/sampling.h"
#include "cli/common/capture_options.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "live/profiler.h"

/* All zeros gives the defaults. A command's own options may set any field. */
struct feed_options {
	struct input_options input;
	struct capture_options capture;
	struct sampling_options sampling;
	struct capture_tuning tuning;
};

/* -i -f -m --symfs --kallsyms -k. Fills a struct feed_options. */
extern const struct cli_option feed_source_options[];
/* -a -C -p -t -G. With a recording, -C, -p and -t choose among its samples. */
extern const struct cli_option feed_target_options[];
/* What perf takes before a subcommand that has a feed. Fills a struct feed_options. */
extern const struct cli_option feed_parent_options[];

/* clang-format off */
#define FEED_OPTION_TABLES(settings, member)                           \
	{ "Source", feed_source_options, offsetof(settings, member) }, \
	{ "Target", feed_target_options, offsetof(settings, member) }
/* clang-format on */

struct feed_needs {
	const char *command; /* such as "sched latency", for messages */
	/* As for -e, or NULL. Live, they are opened after those of `capture.events`. */
	const char *events;
	bool stacks; /* live: as for -g, unless `sampling` has a mode */
	bool shallow_stacks; /* only the innermost callers are named, so a cut needs no note */
	bool reads_chains; /* a sample with no frames will do, if it has the kernel's chain */
	bool skip_names; /* no code is named: no symbols are read, and none are missed in a note */
	/* With no target, no command and no -i, read perf.data. Otherwise trace every CPU. */
	bool reads_by_default;
	bool whole_machine; /* live: every CPU is traced, also while a command runs */
	bool excludes_self; /* live: tacho's own tracepoint hits are filtered out in the kernel */
	/*
	 * The kernel shows these tracepoints to a task's owner, as it does those of system calls.
	 */
	bool open_to_owner;
	bool keeps_all_times; /* the query applies the feed's `time` itself */
	bool streams; /* results are written while reading */
	bool stdout_is_taken; /* a launched command's output goes to stderr */
	/*
	 * Live, the session is replaced now and then, and with it every task, location, function
	 * and id. This is called when `feed->session` is the new one, while the old can still be
	 * read. NULL suits a query that keeps none of those from one item to the next.
	 */
	struct error *(*rotated)(void *context, struct session *old);
	void *context;
};

struct feed {
	/* Live, its events are in the order in which they were asked for. */
	const struct recording *recording;
	struct session *session; /* stages may be added before the first item */
	bool is_live;
	/* The query's to set: the bytes that it keeps for this generation. */
	uint64_t query_size;
	struct notes notes; /* the query may add its own */
	const char *time; /* of a recording: as in struct input */
	uint64_t series_start; /* its earliest time, which need not be its first item's; or 0 */
};

bool feed_is_live(const struct feed_options *options, const struct feed_needs *needs,
		  const struct invocation *invocation);
/* The options and the invocation must outlast the feed. A command starts at the first item. */
MUST_CHECK struct error *feed_open(struct feed_options *options, const struct feed_needs *needs,
				   struct invocation *invocation, struct feed **feed);
/*
 * A sample or another record, or NULL after the last. Live, ITEM_WAIT comes before each sleep: the
 * time to flush what has been written.
 */
MUST_CHECK struct error *feed_next(struct feed *feed, const struct item **item);
/* Refuses a path for the result that would replace the recording, or a file of the command's. */
MUST_CHECK struct error *feed_check_output(struct feed *feed, const char *path);
/* After the last item: adds the member "notes" to the result's object, and closes that. */
MUST_CHECK struct error *feed_end_json(struct feed *feed, struct json_writer *json);
/* After the results: prints how far they can be trusted, and gives a recording's damage. */
MUST_CHECK struct error *feed_finish(struct feed *feed);
/* Ends a launched command that still runs, and sets the invocation's status to the command's. */
void feed_close(struct feed *feed);
DEFINE_CLEANUP(struct feed, feed_close)

/* For a command that records what a feed would give: adds the events, and checks the privilege. */
MUST_CHECK struct error *feed_prepare_capture(const struct feed_needs *needs, bool has_command,
					      struct capture_options *capture,
					      struct sampling_options *sampling);
void feed_options_free(struct feed_options *options);
