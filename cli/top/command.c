#include "base/text.h"
#include "cli/top/settings.h"

#define AT(kind, member) OPTION_AT(kind, struct top_settings, member)

#define SHORTEST_DELAY 0.01

static const struct cli_option wait_options[] = {
	{ 0, "off-cpu", NULL,
	  "add tables of the time that threads are blocked or wait for a CPU; implies -g",
	  AT(FLAG, sampling.options.off_cpu) },
	{ 0 },
};

static const struct cli_option screen_options[] = {
	{ 'd', "delay", "SECONDS", "the time between refreshes, such as 0.5 (default: 2)",
	  AT(REAL, delay), .maximum = 86400 },
	{ 'z', "zero", NULL, "show only the samples since the last refresh", AT(FLAG, zeroes) },
	{ 'E', "entries", "COUNT", "show at most this many rows (default: all, or 25 as text)",
	  AT(INTEGER, max_rows), .minimum = 1, .maximum = INT32_MAX },
	{ 0, "stdio", NULL, "print a table at each refresh, as when stdout is not a terminal",
	  AT(FLAG, stdio) },
	{ 0, "tui", NULL, "use the browser, or fail", AT(FLAG, tui) },
	{ 'v', "verbose", NULL, "show objects with their directories, and names in full",
	  AT(COUNT, capture.verbose) },
	{ 0 },
};

static const struct cli_option column_options[] = {
	{ 's', "sort", "KEY,...",
	  "the keys that group rows, as in 'tacho report' (default: dso,sym)",
	  AT(TEXT, report.sort) },
	{ 0, "fields", "KEY,...", "the columns, and their order", AT(TEXT, report.fields) },
	{ 'n', "show-nr-samples", NULL, "add a column with the number of samples",
	  AT(FLAG, report.show_samples) },
	{ 0, "show-total-period", NULL, "add a column with the sum of the periods",
	  AT(FLAG, report.show_period) },
	{ 0, "children", NULL, "with -g, give callers rows too (the default)",
	  AT(CHOICE, children) },
	{ 0, "group-sort-idx", "INDEX", "order the rows by this event of a group, counting from 0",
	  AT(INTEGER, report.group_sort_index), .maximum = INT32_MAX },
	{ 'w', "column-widths", "WIDTH,...", "fix the columns' widths; 0 leaves one as it is",
	  AT(TEXT, report.widths) },
	{ 0, "ignore-callees", "REGEX",
	  "count a sample as taken in the outermost function on its stack that matches",
	  AT(TEXT, report.ignore_callees) },
	{ 0 },
};

static const struct cli_option row_options[] = {
	{ 'K', "hide_kernel_symbols", NULL, "leave out the samples taken in the kernel",
	  AT(FLAG, hides_kernel) },
	{ 'U', "hide_user_symbols", NULL, "leave out the samples taken in user space",
	  AT(FLAG, hides_user) },
	{ 0, "comms", "NAME,...", "only threads with these names", AT(TEXT, input.filter.comms) },
	{ 0, "dsos", "NAME,...", "only samples taken in these objects",
	  AT(TEXT, input.filter.dsos) },
	{ 0, "symbols", "NAME,...", "only samples taken in these functions",
	  AT(TEXT, input.filter.symbols) },
	{ 0, "percentage", "BASE",
	  "whether shares are of all samples (absolute, the default) or of those that the last "
	  "three options keep",
	  AT(TEXT, percentage), .choices = "absolute|relative" },
	{ 0, "percent-limit", "PERCENT", "leave out rows, and branches of call graphs, below this",
	  AT(REAL, report.percent_limit), .maximum = 100 },
	{ 'f', "count-filter", "COUNT", "leave out rows with fewer samples",
	  AT(INTEGER, min_samples), .maximum = INT64_MAX },
	{ 0 },
};

static const struct cli_option name_options[] = {
	{ 0, "no-bpf-event", NULL, "do not follow the kernel's BPF programs",
	  AT(FLAG, sampling.options.no_bpf) },
	{ 'k', "vmlinux", "FILE", "take the kernel's names and lines from this image",
	  AT(TEXT, input.vmlinux) },
	{ 0, "kallsyms", "FILE", "take the kernel's names from this copy of /proc/kallsyms",
	  AT(TEXT, input.kallsyms) },
	{ 0, "demangle", NULL, "show C++ and Rust names as they are written (the default)",
	  AT(CHOICE, input.demangle) },
	{ 0 },
};

#define RECORD_BRANCHES "'tacho record -b' and 'tacho report' show branches"
#define RECORD_PHASE "'tacho record --control' measures a phase of a run"

static const struct cli_option other_options[] = {
	{ 0, "force", NULL, "no file is read whose owner could matter", IGNORED },
	{ 0, "ignore-vmlinux", NULL, "the kernel's names come from kallsyms unless -k is given",
	  IGNORED },
	{ 0, "demangle-kernel", NULL, "--demangle covers the kernel too", IGNORED },
	{ 0, "addr2line", "PATH", "tacho reads debug information itself", IGNORED },
	{ 0, "objdump", "PATH", "tacho reads instructions itself", IGNORED },
	{ 0, "num-thread-synthesize", "COUNT", "one thread reads /proc", IGNORED },
	{ 0, "proc-map-timeout", "MS", "a process's mappings are always read whole", IGNORED },
	{ 'b', "branch-any", NULL, RECORD_BRANCHES, REFUSED },
	{ 'j', "branch-filter", "KINDS", RECORD_BRANCHES, REFUSED },
	{ 0, "branch-history", NULL, RECORD_BRANCHES, REFUSED },
	{ 0, "stitch-lbr", NULL, "-g gives whole stacks without LBR", REFUSED },
	{ 'D', "dump-symtab", NULL, "nm lists a binary's symbols", REFUSED },
	{ 'H', "hierarchy", NULL, "--fields comm,dso,overhead,sym keeps related rows together",
	  REFUSED },
	{ 0, "sym-annotate", "NAME", "press 'a' on the function in the browser", REFUSED },
	{ 0, "asm-raw", NULL, "'tacho annotate --asm-raw' shows the bytes", REFUSED },
	{ 0, "overwrite", NULL, "the rings are drained all the time; -m makes them larger",
	  REFUSED },
	{ 0, "all-cgroups", NULL, "-G selects a cgroup", REFUSED },
	{ 0, "namespaces", NULL, "'tacho record --namespaces' records them", REFUSED },
	{ 0, "raw-trace", NULL, "the key 'trace' prints a tracepoint in its own format", REFUSED },
	{ 0, "switch-on", "EVENT", RECORD_PHASE, REFUSED },
	{ 0, "switch-off", "EVENT", RECORD_PHASE, REFUSED },
	{ 0, "show-on-off-events", NULL, RECORD_PHASE, REFUSED },
	{ 0 },
};

static const struct option_table top_tables[] = {
	{ "Events", capture_event_options, offsetof(struct top_settings, capture) },
	{ "Target", capture_target_options, offsetof(struct top_settings, capture) },
	{ "Target", capture_user_options, offsetof(struct top_settings, capture) },
	{ "Sampling", sampling_rate_options, offsetof(struct top_settings, sampling) },
	{ "Sampling", wait_options },
	{ "Stacks", input_stack_options, offsetof(struct top_settings, input) },
	{ "Screen", screen_options },
	{ "Columns", column_options },
	{ "Rows", row_options },
	{ "Names", name_options },
	{ "Annotations", annotation_option_rows, offsetof(struct top_settings, annotation) },
	{ "Other options of perf", other_options },
	{ 0 },
};

static struct error *settings_check(const struct top_settings *settings)
{
	if (!(settings->delay >= SHORTEST_DELAY))
		return error_new(ERROR_USAGE, "-d needs at least %g seconds", SHORTEST_DELAY);
	if (settings->stdio && settings->tui)
		return error_new(ERROR_USAGE, "--tui cannot be combined with --stdio");
	if (settings->hides_kernel && settings->hides_user)
		return error_new(ERROR_USAGE, "-K and -U together leave nothing to show");
	return annotation_settings_check(&settings->annotation);
}

static void settings_settle(struct top_settings *settings)
{
	struct report_options *report = &settings->report;

	report->mode = REPORT_SAMPLES;
	report->no_children = settings->children == CHOICE_NO;
	report->no_inlines = settings->input.inlines == CHOICE_NO;
	report->relative = settings->percentage && text_equal(settings->percentage, "relative");
	report->full_paths = report->full_names = settings->capture.verbose > 0;
	report->graph.threshold = report->percent_limit ?: report->graph.threshold;
}

static struct error *command_run(void *data, struct invocation *invocation)
{
	struct top_settings *settings = data;
	const char *sort = settings->report.sort;
	AUTO_FREE char *keys = NULL;

	TRY(settings_check(settings));
	settings_settle(settings);
	if (!list_replaces(sort) && (sort || !list_replaces(settings->report.fields))) {
		TRY_ALLOCATE(keys = text_format("dso,symbol,%s", sort ? sort + 1 : ""));
		settings->report.sort = keys;
	}
	return top_run(settings, invocation);
}

static void settings_free(void *data)
{
	capture_options_free(&((struct top_settings *)data)->capture);
}

const struct command top_command = {
	.name = "top",
	.summary = "show where the samples fall, as they come",
	.usage = "[OPTIONS] [-a | -p PIDS | -t TIDS]\n[OPTIONS] [--] COMMAND [ARGUMENT...]",
	.description =
		"Samples every CPU, some tasks or a command, and keeps a table of the hottest "
		"functions up to date. At each refresh an eighth of the older samples is "
		"forgotten, so the table follows what runs now. Nothing is written to disk.\n\n"
		"On a terminal it is the browser of 'tacho report': '?' lists the keys. A "
		"command's "
		"input and output are then /dev/null, and leaving the browser ends the command. "
		"Anywhere else, and with --stdio, each refresh prints a table, until the target "
		"exits or a signal comes.",
	.tables = top_tables,
	.operands = OPERANDS_COMMAND,
	/* An event keeps its table while it has no samples. */
	.default_settings =
		&(const struct top_settings){ .delay = 2,
					      .report = { .graph.threshold = 0.5,
							  .show_empty_events = true,
							  .hide_empty_siblings = true } },
	.settings_size = sizeof(struct top_settings),
	.run = command_run,
	.free_settings = settings_free,
};
