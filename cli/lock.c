/* `lock record` and `lock contention`. */
#include "base/text.h"
#include "cli/common/feed.h"
#include "cli/common/result_file.h"
#include "cli/record/record.h"
#include "render/tracing/contention.h"

#define AT(kind, member) OPTION_AT(kind, struct contention_settings, member)

/* Enough for the lock's own functions and their callers, and cheap to walk while it is awaited. */
enum { LOCK_STACK_DEPTH = 16 };

struct contention_settings {
	struct feed_options feed;
	const char *key, *fields, *types, *output;
	int64_t entries;
	bool by_thread, by_address, json;
	bool is_report; /* `lock report` */
	struct contention_style style;
};

static void kernel_stacks_choose(struct sampling_options *sampling)
{
	if (sampling->call_graph.mode != CALL_GRAPH_NONE)
		return;
	sampling->call_graph = (struct call_graph){ CALL_GRAPH_FP, .max_stack = LOCK_STACK_DEPTH };
	sampling->kernel_callchains = true;
}

static struct error *recording_run(void *data, struct invocation *invocation)
{
	struct record_settings *settings = data;
	struct feed_needs needs = { "lock record", CONTENTION_EVENTS };

	kernel_stacks_choose(&settings->sampling.options);
	TRY(feed_prepare_capture(&needs, invocation->operands.count > 0, &settings->capture,
				 &settings->sampling.options));
	return record_run(settings, invocation);
}

static const struct cli_option contention_options[] = {
	{ 't', "threads", NULL, "a row for each thread", AT(FLAG, by_thread) },
	{ 'l', "lock-addr", NULL, "a row for each lock, by its address", AT(FLAG, by_address) },
	{ 0, "time", "SPANS", "of a recording, only these times, as in 'tacho report'",
	  AT(TEXT, feed.input.filter.time) },
	{ 'Y', "type-filter", "TYPE,...",
	  "only these types of lock, such as spinlock, mutex or rwsem:W", AT(TEXT, types) },
	{ 'k', "key", "FIELD", "sort by this field (default: wait_total)", AT(TEXT, key),
	  .choices = "contended|wait_total|wait_max|wait_min|avg_wait" },
	{ 'F', "field", "FIELD,...", "show these fields (default: all but wait_min)",
	  AT(TEXT, fields) },
	{ 'E', "entries", "COUNT", "show only this many rows", AT(INTEGER, entries), .minimum = 1,
	  .maximum = INT32_MAX },
	{ 'x', "field-separator", "TEXT", "write CSV with this separator, and times in nanoseconds",
	  AT(TEXT, style.separator) },
	{ 0, "json", NULL, "write JSON, which adds the median and p99", AT(FLAG, json) },
	{ 0, "output", "FILE", "write to this file (default: standard output)", AT(TEXT, output) },
	{ 'q', "quiet", NULL, "leave out the header", AT(FLAG, style.no_header) },

	{ 'b', "use-bpf", NULL, "tacho traces live without BPF", IGNORED },
	{ 'M', "map-nr-entries", "COUNT", "there is no BPF map to size", IGNORED },
	{ 'v', "verbose", NULL, "'tacho script' prints each wait's stack", REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints the events", REFUSED },
	{ 'o', "lock-owner", NULL, "the tracepoints do not name a lock's owner", REFUSED },
	{ 'L', "lock-filter", "LOCKS", "--lock-addr gives a row for each lock", REFUSED },
	{ 'S', "callstack-filter", "NAMES",
	  "'tacho report --parent' chooses by a function of the stack", REFUSED },
	{ 'J', "inject-delay", "TIME@FUNCTION", "tacho never delays the kernel", REFUSED },
	{ 0, "cgroup-filter", "CGROUPS", "-G takes one cgroup", REFUSED },
	{ 0, "lock-cgroup", NULL, "-G takes one cgroup", REFUSED },
	{ 0, "max-stack", "FRAMES", "only the caller is shown", REFUSED },
	{ 0, "stack-skip", "FRAMES", "the lock's own functions are skipped by name", REFUSED },
	{ 0 },
};

static const struct cli_option report_options[] = {
	{ 't', "threads", NULL, "a row for each thread, and not for each lock",
	  AT(FLAG, by_thread) },
	{ 'k', "key", "FIELD", "sort by this field (default: acquired)", AT(TEXT, key),
	  .choices = "acquired|contended|wait_total|wait_max|wait_min|avg_wait" },
	{ 'F', "field", "FIELD,...", "show only these fields", AT(TEXT, fields) },
	{ 'E', "entries", "COUNT", "show only this many rows", AT(INTEGER, entries), .minimum = 1,
	  .maximum = INT32_MAX },
	{ 0, "output", "FILE", "write to this file (default: standard output)", AT(TEXT, output) },
	{ 'c', "combine-locks", NULL,
	  "the tracepoints do not give a lock's class; 'tacho lock contention' sums by caller",
	  REFUSED },
	{ 'q', "quiet", NULL, "notes go to standard error, apart from the table", REFUSED },
	{ 'v', "verbose", NULL, "'tacho script' prints each wait's stack", REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints the events", REFUSED },
	{ 0 },
};

static struct error *style_settle(struct contention_settings *settings)
{
	struct contention_style *style = &settings->style;
	AUTO_FREE char *fields =
		strdup(settings->fields ?: "contended,wait_total,wait_max,avg_wait");

	TRY_ALLOCATE(fields);
	if (settings->by_thread && settings->by_address)
		return error_new(ERROR_USAGE, "--threads and --lock-addr cannot be used together");
	if (settings->json && (style->separator || settings->fields))
		return error_new(ERROR_USAGE,
				 "--json goes with neither --field nor --field-separator");
	if (style->separator && (!*style->separator || strpbrk(style->separator, ":+.")))
		return error_new(ERROR_USAGE, "'%s' cannot separate fields", style->separator);
	style->max_rows = (size_t)settings->entries ?: SIZE_MAX;
	for (char *rest = settings->is_report ? NULL : fields; rest; style->column_count++) {
		if (style->column_count == CONTENTION_FIGURES)
			return error_new(ERROR_USAGE, "--field takes at most %d fields",
					 CONTENTION_FIGURES);
		TRY(contention_figure_parse(strsep(&rest, ","),
					    &style->columns[style->column_count]));
	}
	return NULL;
}

static struct error *contention_read(struct contention *contention, struct feed *feed)
{
	TRY(contention_open(contention, feed->recording));
	for (const struct item *item;;) {
		TRY(feed_next(feed, &item));
		if (!item)
			break;
		TRY(contention_add(contention, feed->session, item));
	}
	pairing_describe(&contention->pairing, "waits", &feed->notes);
	return NULL;
}

static struct error *contention_show(const struct contention *contention, struct feed *feed,
				     const struct contention_settings *settings,
				     struct output *output)
{
	struct json_writer json = { output };

	if (settings->is_report)
		return contention_write_report(
			contention,
			settings->fields ?:
					   "acquired,contended,avg_wait,wait_total,wait_max,wait_min",
			settings->style.max_rows, output);
	if (!settings->json) {
		contention_write(contention, &settings->style, output);
		return NULL;
	}
	json_open(&json, NULL, '{');
	contention_write_json(contention, settings->style.max_rows, &json);
	return feed_end_json(feed, &json);
}

static struct error *contention_run(void *data, struct invocation *invocation)
{
	struct contention_settings *settings = data;
	CLEANUP(contention_free)
	struct contention contention = {
		.group = settings->by_thread  ? CONTENTION_BY_THREAD :
			 settings->by_address ? CONTENTION_BY_ADDRESS :
						CONTENTION_BY_CALLER,
	};
	struct feed_needs needs = {
		settings->is_report ? "lock report" : "lock contention",
		CONTENTION_EVENTS,
		.stacks = contention.group == CONTENTION_BY_CALLER,
		.shallow_stacks = true,
		.reads_chains = true,
		.skip_names = contention.group != CONTENTION_BY_CALLER,
		.reads_by_default = true,
		.stdout_is_taken = (settings->json || settings->style.separator) &&
				   path_is_stdout(settings->output),
	};
	AUTO_RESULT_FILE struct result_file result = { 0 };
	AUTO(feed_close) struct feed *feed = NULL;
	enum contention_figure key;

	TRY(style_settle(settings));
	TRY(contention_figure_parse(settings->key ?: "wait_total", &key));
	if (settings->types)
		TRY(contention_types_parse(settings->types, &contention.types));
	if (needs.stacks)
		kernel_stacks_choose(&settings->feed.sampling);
	TRY(feed_open(&settings->feed, &needs, invocation, &feed));
	TRY(feed_check_output(feed, settings->output));
	TRY(result_file_open(&result, settings->output));
	TRY(contention_read(&contention, feed));
	contention_sort(&contention, key);
	TRY(result_file_finish(&result,
			       contention_show(&contention, feed, settings, &result.output)));
	return feed_finish(feed);
}

static struct error *lock_report_run(void *data, struct invocation *invocation)
{
	struct contention_settings *settings = data;

	settings->is_report = true;
	settings->by_address = !settings->by_thread;
	if (!settings->key || text_equal(settings->key, "acquired"))
		settings->key = "contended";
	return contention_run(settings, invocation);
}

static void contention_free_settings(void *settings)
{
	feed_options_free(settings);
}

static const struct command lock_record_command = {
	.name = "lock record",
	.summary = "record waits for the kernel's locks",
	.usage = "[OPTION...] [--] COMMAND [ARGUMENT...]\n[OPTION...] -p PID|-t TID|-a|-C CPUS",
	.description = "This is 'tacho record' with the events lock:contention_begin and "
		       "lock:contention_end, and the kernel's stacks. They need Linux 5.19.",
	RECORD_COMMAND_MEMBERS,
	.run = recording_run,
};

static const struct command lock_contention_command = {
	.name = "lock contention",
	.summary = "sum the waits for the kernel's locks by caller",
	.usage =
		"[OPTION...] [-i FILE]\n[OPTION...] [-a|-C CPUS|-p PID] [-- COMMAND [ARGUMENT...]]",
	.description =
		"Shows how often, and for how long, each caller waited for a lock of the "
		"kernel. It traces live if a command or a target is given without -i, and "
		"otherwise reads perf.data. A program's own mutexes are not among these locks.",
	.tables =
		(const struct option_table[]){ { "Table", contention_options },
					       FEED_OPTION_TABLES(struct contention_settings, feed),
					       { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct contention_settings),
	.run = contention_run,
	.free_settings = contention_free_settings,
};

static const struct command lock_report_command = {
	.name = "lock report",
	.summary = "sum a recording's waits for the kernel's locks by lock",
	.usage = "[OPTION...] [-i FILE]",
	.description = "Shows the waits of 'tacho lock record' for each lock, which is named by "
		       "its address. Only waits are traced, so, as in perf, 'acquired' counts just "
		       "the acquisitions that had to wait.",
	.tables = (const struct option_table[]){ { "Table", report_options },
						 { "Source", feed_source_options },
						 { 0 } },
	.settings_size = sizeof(struct contention_settings),
	.run = lock_report_run,
	.free_settings = contention_free_settings,
};

static const struct cli_option parent_options[] = {
	{ 'q', "quiet", NULL, "give it after 'contention' or 'record'", REFUSED },
	{ 0, "output", "FILE", "give it after 'contention' or 'record'", REFUSED },
	{ 0 },
};

const struct command lock_command = {
	.name = "lock",
	.summary = "show who waits for the kernel's locks",
	.usage = "record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
		 "contention [OPTION...] [-- COMMAND [ARGUMENT...]]\nreport [OPTION...]",
	.description =
		"Reads the kernel's contention tracepoints, live or from a recording of tacho's "
		"or perf's. Each subcommand has its own --help and manual page.",
	.tables = (const struct option_table[]){ { "Source", feed_parent_options },
						 { "Other", parent_options },
						 { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct feed_options),
	.subcommands =
		(const struct command *const[]){ &lock_record_command, &lock_contention_command,
						 &lock_report_command, NULL },
};
