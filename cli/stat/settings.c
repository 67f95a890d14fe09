#include "cli/stat/settings.h"

#include "base/text.h"
#include "perfdata/read/series_files.h"

#define LONGEST_MS INT64_C(100000000000)

#define DEFINE_GROUPING_PARSER(name, value)                             \
	static struct error *name(void *field, UNUSED const char *text) \
	{                                                               \
		*(struct stat_grouping_option *)field =                 \
			(struct stat_grouping_option){ true, value };   \
		return NULL;                                            \
	}
DEFINE_GROUPING_PARSER(parse_per_cpu, STAT_PER_CPU)
DEFINE_GROUPING_PARSER(parse_per_core, STAT_PER_CORE)
DEFINE_GROUPING_PARSER(parse_per_cluster, STAT_PER_CLUSTER)
DEFINE_GROUPING_PARSER(parse_per_die, STAT_PER_DIE)
DEFINE_GROUPING_PARSER(parse_per_socket, STAT_PER_SOCKET)
DEFINE_GROUPING_PARSER(parse_per_node, STAT_PER_NODE)
DEFINE_GROUPING_PARSER(parse_per_thread, STAT_PER_THREAD)

static struct error *parse_per_cache(void *field, const char *text)
{
	if (text && (!strchr("Ll", text[0]) || strlen(text) != 2 || !strchr("1234", text[1])))
		return error_new(ERROR_USAGE, "--per-cache needs L1, L2, L3 or L4, not '%s'", text);
	*(struct stat_grouping_option *)field =
		(struct stat_grouping_option){ true, STAT_PER_CACHE, text ? text[1] - '0' : 0 };
	return NULL;
}

static struct error *parse_separator(void *field, const char *text)
{
	if (!*text || strpbrk(text, "\"\r\n"))
		return error_new(ERROR_USAGE,
				 "-x needs a separator, which cannot hold a quote or a line end");
	*(const char **)field = text_equal(text, "\\t") ? "\t" : text;
	return NULL;
}

static struct error *parse_latency_mode(void *field, const char *text)
{
	static const char *const names[] = { "mean", "min", "max", "last" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (text_equal(text, names[i]))
			*(enum latency_mode *)field = (enum latency_mode)i;
	}
	return NULL;
}

#define AT(kind, member) OPTION_AT(kind, struct stat_settings, member)

static const struct cli_option counting_options[] = {
	{ 'd', "detailed", NULL,
	  "add data cache events; twice, also instruction cache and TLB; three times, also "
	  "prefetches",
	  AT(COUNT, run.detail) },
	{ 'n', "null", NULL, "open no default events, and only time the command",
	  AT(FLAG, run.no_events) },
	{ 'g', "group", NULL, "make one group of all the events", AT(FLAG, run.group) },
	{ 0, "for-each-cgroup", "NAMES",
	  "count every event in each of these cgroups; a name may be a regular expression",
	  AT(TEXT, capture.each_cgroup) },
	{ 'r', "repeat", "N",
	  "run the command N times, and show means with their standard errors; 0 repeats for ever, "
	  "showing each run",
	  AT(INTEGER, run.repeat), .maximum = INT32_MAX },
	{ 0, "pre", "COMMAND", "run this shell command before each run, uncounted",
	  AT(TEXT, run.before) },
	{ 0, "post", "COMMAND", "run this shell command after each run, uncounted",
	  AT(TEXT, run.after) },
	{ 'S', "sync", NULL, "flush the file systems before each run", AT(FLAG, run.sync) },
	{ 'I', "interval-print", "MS", "show what was counted in every MS milliseconds",
	  AT(INTEGER, run.interval_ms), .maximum = LONGEST_MS },
	{ 0, "interval-count", "N", "stop counting after N intervals",
	  AT(INTEGER, run.interval_count), .maximum = INT64_MAX },
	{ 0, "timeout", "MS", "stop after MS milliseconds, and end the command with SIGTERM",
	  AT(INTEGER, run.timeout_ms), .maximum = LONGEST_MS },
	{ 'v', "verbose", NULL, "show raw readings and every note; twice, also each event's attr",
	  AT(COUNT, capture.verbose) },
	{ 0, "affinity", NULL, "tacho never moves itself between CPUs to read counters", IGNORED },
	{ 0, "iostat", "PORTS", "name the uncore_iio events with -e, and count them with -a",
	  REFUSED },
	{ 0, "smi-cost", NULL, "count msr/smi/, msr/aperf/ and cycles with -e", REFUSED },
	{ 0, "bpf-counters", NULL, "leave it out: tacho counts the same without BPF", REFUSED },
	{ 0, "bpf-attr-map", "PATH", "leave it out: tacho counts the same without BPF", REFUSED },
	{ 'b', "bpf-prog", "ID", "'bpftool prog profile' counts events in a BPF program", REFUSED },
	{ 0 },
};

static const struct cli_option metric_options[] = {
	{ 'M', "metrics", "METRICS",
	  "show these metrics or groups of metrics, and count the events that they need",
	  AT(LIST, metrics.names) },
	{ 0, "metrics-file", "FILE",
	  "define the metrics of this JSON file; without -M, also show them all",
	  AT(LIST, metrics.files) },
	{ 0, "topdown", NULL, "show where the pipeline's slots go; implies --metric-only",
	  AT(FLAG, metrics.topdown) },
	{ 0, "td-level", "N", "with --topdown, show level N instead of the first",
	  AT(INTEGER, metrics.topdown_level), .maximum = INT32_MAX },
	{ 'T', "transaction", NULL, "show the metrics of transactional memory",
	  AT(FLAG, metrics.transaction) },
	{ 0, "metric-no-group", NULL, "leave the events of metrics out of groups",
	  AT(FLAG, metrics.no_group) },
	{ 0, "metric-no-merge", NULL, "give each metric events of its own",
	  AT(FLAG, metrics.no_merge) },
	{ 0, "metric-no-threshold", NULL, "count no event that only a threshold needs",
	  AT(FLAG, metrics.no_threshold) },
	{ 0, "record-tpebs", NULL,
	  "measure retire latencies (EVENT:R) by sampling, instead of taking the tables' defaults",
	  AT(FLAG, metrics.record_latency) },
	{ 0, "tpebs-mode", "FIGURE", "which retire latency to use: mean, min, max or last",
	  AT(CUSTOM, metrics.latency_mode), .parse = parse_latency_mode,
	  .choices = "mean|min|max|last" },
	{ 0 },
};

static const struct cli_option grouping_options[] = {
	{ 'A', "no-aggr", NULL, "show each CPU", AT(CUSTOM, view.by), .parse = parse_per_cpu },
	{ 0, "per-core", NULL, "show each core", AT(CUSTOM, view.by), .parse = parse_per_core },
	{ 0, "per-die", NULL, "show each die", AT(CUSTOM, view.by), .parse = parse_per_die },
	{ 0, "per-socket", NULL, "show each socket", AT(CUSTOM, view.by),
	  .parse = parse_per_socket },
	{ 0, "per-node", NULL, "show each NUMA node", AT(CUSTOM, view.by),
	  .parse = parse_per_node },
	{ 0, "no-merge", NULL, "show each PMU of an uncore event", AT(FLAG, view.no_merge) },
	{ 0, "scale", NULL, "estimate multiplexed counts for the whole time, which is the default",
	  AT(CHOICE, view.scale) },
	{ 0 },
};

/* A recording does not hold what these need. */
static const struct cli_option live_grouping_options[] = {
	{ 0, "per-cluster", NULL, "show each cluster of cores", AT(CUSTOM, view.by),
	  .parse = parse_per_cluster },
	{ 0, "per-cache", "LEVEL", "show each cache of a level such as L2; by default, of the last",
	  AT(CUSTOM, view.by), .parse = parse_per_cache, .implied = "", .attached_only = true },
	{ 0, "percore-show-thread", NULL,
	  "with -A, show the sum of an event that has the percore term on each CPU of the core",
	  AT(FLAG, view.core_on_each_thread) },
	{ 0, "hybrid-merge", NULL, "sum an event over the kinds of core of a hybrid CPU",
	  AT(FLAG, view.hybrid_merge) },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ 'x', "field-separator", "TEXT", "write CSV with this separator; \\t is a tab",
	  AT(CUSTOM, view.separator), .parse = parse_separator },
	{ 'j', "json-output", NULL, "write a JSON object on each line", AT(FLAG, view.json) },
	{ 'B', "big-num", NULL,
	  "group digits in the table as the locale does, which is the default",
	  AT(CHOICE, view.big_numbers) },
	{ 0, "metric-only", NULL, "show only the derived figures, one to a column",
	  AT(CHOICE, view.figures_only) },
	{ 0, "table", NULL, "with -r, list the time of each run", AT(FLAG, view.run_table) },
	{ 0, "summary", NULL, "with -I, also show the totals at the end", AT(FLAG, view.summary) },
	{ 0, "no-csv-summary", NULL, "leave out the field that marks those totals in CSV",
	  AT(FLAG, view.no_csv_summary) },
	{ 0, "interval-clear", NULL, "with -I, clear the screen before each interval",
	  AT(FLAG, view.clear_screen) },
	{ 0, "plot", "FILE", "with -I, draw each event and figure over time, as SVG",
	  AT(TEXT, view.plot) },
	{ 'o', "output", "FILE",
	  "write to FILE instead of stderr; for 'stat record', the name of the recording",
	  AT(TEXT, view.path) },
	{ 0, "append", NULL, "add to that file instead of replacing it", AT(FLAG, view.append) },
	{ 0, "log-fd", "N", "write to descriptor N instead of stderr", AT(INTEGER, view.fd),
	  .maximum = INT32_MAX },
	{ 0, "quiet", NULL, "show neither counts nor notes", AT(FLAG, view.quiet) },
	{ 0 },
};

static struct error *parse_recording(void *field, const char *value)
{
	const char **path = field;

	if (*path || path_is_series(value))
		return error_hint(error_new(ERROR_USAGE,
					    "'tacho stat report' takes one file, and not a series"),
				  "run it once for each file");
	*path = value;
	return NULL;
}

static const struct cli_option report_options[] = {
	{ 'i', "input", "FILE", "the recording to read", AT(CUSTOM, recording),
	  .parse = parse_recording },
	{ 'f', "force", NULL, "read it even if it is another user's", AT(FLAG, force) },
	{ 0, "per-thread", NULL, "show each thread", AT(CUSTOM, view.by),
	  .parse = parse_per_thread },
	{ 0, "per-cluster", NULL, "give it to 'tacho stat' itself: a recording has no clusters",
	  REFUSED },
	{ 0, "per-cache", NULL, "give it to 'tacho stat' itself: a recording's caches are not read",
	  REFUSED },
	{ 0 },
};

static const struct cli_option help_options[] = { { 'h', "help", NULL, "", AT(FLAG, help) },
						  { 0 } };

#define LIVE_TABLES                                                                             \
	CAPTURE_OPTION_TABLES(struct stat_settings, capture), { "Counting", counting_options }, \
		{ "Metrics", metric_options }, { "Aggregation", grouping_options },             \
		{ "Aggregation of live counts", live_grouping_options },                        \
	{                                                                                       \
		"Output", output_options                                                        \
	}

const struct option_table stat_tables[] = { LIVE_TABLES, { 0 } };
const struct option_table stat_record_tables[] = { LIVE_TABLES, { "", help_options }, { 0 } };
const struct option_table stat_report_tables[] = {
	{ "", report_options },
	{ "", grouping_options },
	{ "", output_options },
	{ "", help_options },
	{ 0 },
};

const struct stat_settings stat_default_settings = { .run.repeat = 1, .view.fd = -1 };

struct conflict {
	bool found;
	const char *message;
};

static struct error *conflicts_check(const struct conflict *conflicts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (conflicts[i].found)
			return error_new(ERROR_USAGE, "%s", conflicts[i].message);
	}
	return NULL;
}

struct error *stat_view_check(const struct stat_view_options *view, bool has_intervals)
{
	bool for_programs = view->separator || view->json;
	const struct conflict conflicts[] = {
		{ view->separator && view->json, "choose one of -x and -j" },
		{ for_programs && view->big_numbers == CHOICE_YES,
		  "-B is for the table: -x and -j never group digits" },
		{ for_programs && view->run_table, "--table cannot be used with -x or -j" },
		{ for_programs && view->clear_screen,
		  "--interval-clear cannot be used with -x or -j" },
		{ view->path && view->fd >= 0, "choose one of -o and --log-fd" },
		{ !has_intervals && view->clear_screen, "--interval-clear needs intervals (-I)" },
		{ !has_intervals && view->plot, "--plot needs intervals (-I)" },
	};

	return conflicts_check(conflicts, COUNT_OF(conflicts));
}

struct error *stat_settings_check(const struct stat_settings *settings, const struct target *target,
				  bool has_command)
{
	const struct stat_run_options *run = &settings->run;
	const struct stat_view_options *view = &settings->view;
	const struct conflict conflicts[] = {
		{ view->by.given && settings->capture.per_thread,
		  "--per-thread cannot be used with -A or another --per- option" },
		{ view->by.given && target_has_tasks(target),
		  "-A and the --per- options for CPUs need -a or -C, without -p or -t" },
		{ run->interval_count && !run->interval_ms, "--interval-count needs -I" },
		{ view->run_table && run->repeat < 2, "--table needs -r with two runs or more" },
		{ run->repeat != 1 && !has_command && !run->timeout_ms,
		  "-r needs a command to repeat, or --timeout" },
		{ run->repeat != 1 && settings->record, "-r cannot be used with 'stat record'" },
		{ run->repeat > 1 && settings->capture.per_thread && target->kind == TARGET_COMMAND,
		  "-r cannot be used with --per-thread for a command, as each run has threads of "
		  "its "
		  "own: leave out one of them" },
		{ run->repeat != 1 && view->plot, "-r cannot be used with --plot" },
		{ run->no_events && run->detail, "choose one of -n and -d" },
		{ settings->metrics.topdown_level && !settings->metrics.topdown,
		  "--td-level needs --topdown" },
		{ stat_metrics_wanted(&settings->metrics) && target->cgroups.count > 1 &&
			  !target->each_cgroup,
		  "-G cannot pair several cgroups with the events of metrics: use "
		  "--for-each-cgroup" },
	};

	TRY(conflicts_check(conflicts, COUNT_OF(conflicts)));
	return stat_view_check(view, run->interval_ms > 0);
}
