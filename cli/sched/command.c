/* The subcommands of `sched`, and their options. */
#include "cli/record/record.h"
#include "cli/sched/views.h"

#define AT(kind, member) OPTION_AT(kind, struct sched_settings, member)
#define VIEW_USAGE "[OPTION...] [-i FILE]\n[OPTION...] -a|-- COMMAND [ARGUMENT...]"
#define VIEW_SOURCE \
	"\n\nWith -a or a command it traces every CPU live, and otherwise it reads perf.data."

static struct error *recording_run(void *data, struct invocation *invocation)
{
	struct record_settings *settings = data;
	struct feed_needs needs = { "sched record", SCHEDULE_EVENTS, .whole_machine = true };

	settings->sampling.periods = CHOICE_YES;
	TRY(feed_prepare_capture(&needs, invocation->operands.count > 0, &settings->capture,
				 &settings->sampling.options));
	return record_run(settings, invocation);
}

static void view_free_settings(void *data)
{
	struct sched_settings *settings = data;

	vector_free(&settings->timehist.labels);
	feed_options_free(&settings->feed);
}

static struct error *parse_order(void *field, const char *value)
{
	return latency_order_parse(value, field);
}

static const struct cli_option shared_options[] = {
	{ 'a', "all-cpus", NULL, "trace every CPU live, until a signal or the command's end",
	  AT(FLAG, feed.capture.all_cpus) },
	{ 0, "time", "START,STOP", "only events between these times, as in 'tacho report'",
	  AT(TEXT, time) },
	{ 0, "json", NULL, "write JSON", AT(FLAG, json) },
	{ 'v', "verbose", NULL, "'tacho script' prints the events", REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints the events", REFUSED },
	{ 0 },
};

static const struct cli_option latency_options[] = {
	{ 's', "sort", "KEY,...", "sort by avg (the default), max, switch, runtime or pid",
	  AT(CUSTOM, order), .parse = parse_order },
	{ 'p', "pids", NULL, "a row for each thread, and not for each name", AT(FLAG, by_thread) },
	{ 'C', "CPU", "CPUS", "only delays that end on these CPUs", AT(TEXT, cpus) },
	{ 0 },
};

static const struct cli_option timehist_options[] = {
	{ 's', "summary", NULL, "show only the sums for each thread and CPU",
	  AT(FLAG, only_summary) },
	{ 'S', "with-summary", NULL, "show those sums after the events", AT(FLAG, with_summary) },
	{ 'w', "wakeups", NULL, "add a line for each wake-up", AT(FLAG, wakeups) },
	{ 'M', "migrations", NULL, "add a line for each move to another CPU",
	  AT(FLAG, migrations) },
	{ 'n', "next", NULL, "add the thread that runs next", AT(FLAG, timehist.shows_next) },
	{ 'V', "cpu-visual", NULL, "mark the CPU in a column of its own",
	  AT(FLAG, timehist.shows_cpus) },
	{ 0, "state", NULL,
	  "add the state in which the thread leaves; in the summary, sum waits by it",
	  AT(FLAG, timehist.shows_state) },
	{ 0, "show-prio", NULL, "add the thread's priority", AT(FLAG, timehist.shows_priority) },
	{ 'g', "call-graph", NULL,
	  "add where the thread left (the default for a recording with stacks)",
	  AT(CHOICE, stacks) },
	{ 0, "max-stack", "FRAMES", "show this many functions of each stack (default: 5)",
	  AT(INTEGER, max_stack), .minimum = 1, .maximum = INT32_MAX },
	{ 'C', "cpu", "CPUS", "only these CPUs, as in 0-3,8", AT(TEXT, cpus) },
	{ 'p', "pid", "PID,...", "only these processes", AT(TEXT, pids) },
	{ 't', "tid", "TID,...", "only these threads", AT(TEXT, tids) },
	{ 'I', "idle-hist", NULL, "--summary gives each CPU's idle time", REFUSED },
	{ 'P', "pre-migrations", NULL, "--migrations gives the time of each move", REFUSED },
	{ 0, "prio", "PRIORITIES", "--show-prio adds a column to choose by", REFUSED },
	{ 0 },
};

static const struct cli_option map_options[] = {
	{ 0, "compact", NULL, "give a CPU its column only once it switches", AT(FLAG, compact) },
	{ 0, "cpus", "CPUS", "only these CPUs, as in 0-3,8", AT(TEXT, cpus) },
	{ 0, "color-pids", "PIDS", "the map has no colours", REFUSED },
	{ 0, "color-cpus", "CPUS", "the map has no colours", REFUSED },
	{ 0, "task-name", "NAMES", "'tacho sched timehist --tid' follows chosen threads", REFUSED },
	{ 0, "fuzzy-name", NULL, "'tacho sched timehist --tid' follows chosen threads", REFUSED },
	{ 0 },
};

/* clang-format off */
#define VIEW(options, function)                                                   \
	.usage = VIEW_USAGE,                                                      \
	.tables = (const struct option_table[]){                                  \
		{ "View", options },                                              \
		{ "General", shared_options },                                    \
		{ "Source", feed_source_options, offsetof(struct sched_settings, feed) }, \
		{ 0 } },                                                          \
	.operands = OPERANDS_COMMAND,                                             \
	.settings_size = sizeof(struct sched_settings),                           \
	.run = (function),                                                        \
	.free_settings = view_free_settings
/* clang-format on */

static const struct command sched_record_command = {
	.name = "sched record",
	.summary = "record the scheduler's events on every CPU",
	.usage = "[OPTION...] [[--] COMMAND [ARGUMENT...]]",
	.description = "This is 'tacho record -a' with the tracepoints for switches, wake-ups, run "
		       "times, migrations and forks. With -g, timehist shows where each thread "
		       "left its CPU.",
	RECORD_COMMAND_MEMBERS,
	.run = recording_run,
};

static const struct command sched_latency_command = {
	.name = "sched latency",
	.summary = "show how long threads waited for a CPU",
	.description =
		"A delay lasts from a thread's wake-up or preemption until it runs. Threads of "
		"one name share a row." VIEW_SOURCE,
	VIEW(latency_options, sched_latency_run),
};

static const struct command sched_timehist_command = {
	.name = "sched timehist",
	.summary = "list each switch, with the wait, delay and run before it",
	.description =
		"A line is a thread that leaves its CPU. Its wait time is how long it had been "
		"off a CPU before this run, and its delay is the part of that in which it "
		"was runnable." VIEW_SOURCE,
	VIEW(timehist_options, sched_timehist_run),
};

static const struct command sched_map_command = {
	.name = "sched map",
	.summary = "show what ran on each CPU, switch by switch",
	.description =
		"Each CPU has a column, and each thread a short name. A star marks the CPU that "
		"switched, and a dot is idle." VIEW_SOURCE,
	VIEW(map_options, sched_map_run),
};

const struct command sched_command = {
	.name = "sched",
	.summary = "show what the scheduler did, and who waited for a CPU",
	.usage = "record [OPTION...] [[--] COMMAND [ARGUMENT...]]\n"
		 "latency [OPTION...] [-- COMMAND [ARGUMENT...]]\n"
		 "timehist [OPTION...] [-- COMMAND [ARGUMENT...]]\n"
		 "map [OPTION...] [-- COMMAND [ARGUMENT...]]",
	.description = "Reads the scheduler's tracepoints, live or from a recording of tacho's or "
		       "perf's. Each subcommand has its own --help and manual page.",
	.tables = (const struct option_table[]){ { "Source", feed_parent_options }, { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct feed_options),
	.subcommands =
		(const struct command *const[]){ &sched_record_command, &sched_latency_command,
						 &sched_timehist_command, &sched_map_command,
						 NULL },
};
