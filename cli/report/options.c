#include "base/clock.h"
#include "base/text.h"
#include "cli/report/settings.h"

#define AT(kind, member) OPTION_AT(kind, struct report_settings, member)

static void graph_options_negate(void *field)
{
	((struct graph_options *)field)->style = GRAPH_NONE;
}

static struct error *percent_limit_parse(void *field, const char *text)
{
	struct report_options *options = field;

	if (!text_to_double(text, &options->percent_limit) || !(options->percent_limit >= 0) ||
	    options->percent_limit > 100)
		return error_new(ERROR_USAGE,
				 "--percent-limit needs a number from 0 to 100, not '%s'", text);
	options->graph.threshold = options->percent_limit;
	return NULL;
}

static struct error *quantum_parse(void *field, const char *text)
{
	if ((text_to_duration(text, field) || text_to_u64(text, field)) && *(uint64_t *)field)
		return NULL;
	return error_new(ERROR_USAGE, "--time-quantum needs a time such as 10ms or 2s, not '%s'",
			 text);
}

static const struct cli_option column_options[] = {
	{ 's', "sort", "KEY,...",
	  "the keys that group rows, and order those of equal overhead (default: comm,dso,sym); a "
	  "leading + adds to the default",
	  AT(TEXT, report.sort) },
	{ 'F', "fields", "KEY,...", "the columns, and their order; a leading + adds to the default",
	  AT(TEXT, report.fields) },
	{ 'n', "show-nr-samples", NULL, "add a column with the number of samples",
	  AT(FLAG, report.show_samples) },
	{ 0, "show-total-period", NULL, "add a column with the sum of the periods",
	  AT(FLAG, report.show_period) },
	{ 'H', "hierarchy", NULL, "show a tree with a level for each key, and no call graphs",
	  AT(FLAG, hierarchy) },
	{ 0, "showcpuutilization", NULL, "the same as --show-cpu-utilization",
	  AT(FLAG, report.show_cpu_modes) },
	{ 0, "show-cpu-utilization", NULL, "add columns for the kernel's and the program's share",
	  AT(FLAG, report.show_cpu_modes) },
	{ 0, "children", NULL,
	  "give callers rows too, with the share of all that ran below them (the default)",
	  AT(CHOICE, children) },
	{ 0, "group", NULL,
	  "show a group's events side by side (the default), or all events if there is no group",
	  AT(CHOICE, group) },
	{ 0, "group-sort-idx", "INDEX", "order the rows by this event of a group, counting from 0",
	  AT(INTEGER, report.group_sort_index), .maximum = INT32_MAX },
	{ 0, "wall", NULL, "add the time on the CPU and off it, from 'record --off-cpu'",
	  AT(FLAG, wall) },
	{ 'b', "branch-stack", NULL,
	  "count branches instead of samples (the default if they were recorded)",
	  AT(CHOICE, branches) },
	{ 0, "mem-mode", NULL,
	  "weigh samples by their latency, and sort by the memory they touched", AT(FLAG, memory) },
	{ 'p', "parent", "REGEX", "add a column with the innermost function that matches",
	  AT(TEXT, report.parent) },
	{ 0, "time-quantum", "TIME", "the slices of the key 'time' (default: 100ms)",
	  AT(CUSTOM, report.time_quantum), .parse = quantum_parse },
	{ 0 },
};

static const struct cli_option row_options[] = {
	{ 'e', "event", "NAME", "only the samples of this event", AT(TEXT, event) },
	{ 0, "percent-limit", "PERCENT", "leave out rows, and branches of call graphs, below this",
	  AT(CUSTOM, report), .parse = percent_limit_parse },
	{ 0, "percentage", "BASE",
	  "whether shares are of all samples (absolute, the default) or of those that the filters "
	  "keep",
	  AT(TEXT, percentage), .choices = "absolute|relative" },
	{ 0, "symbol-filter", "TEXT", "only functions whose names contain this",
	  AT(TEXT, input.filter.symbol_part) },
	{ 'U', "hide-unresolved", NULL, "only functions that have a name",
	  AT(FLAG, input.filter.named_only) },
	{ 'x', "exclude-other", NULL, "only samples that have a parent, as -p defines it",
	  AT(FLAG, report.only_with_parent) },
	{ 0, "skip-empty", NULL, "leave out events that have no samples (the default)",
	  AT(CHOICE, skip_empty) },
	{ 0 },
};

static const struct cli_option graph_options[] = {
	{ 'g', "call-graph", "WORD,...",
	  "a style (graph, fractal, flat, folded, none), a threshold in percent and then a limit "
	  "on "
	  "branches, an order (caller, callee), a key (function, address, srcline) and a value "
	  "(percent, period, count)",
	  AT(CUSTOM, report.graph), .parse = graph_options_parse, .negate = graph_options_negate,
	  .implied = "" },
	{ 'G', "inverted", NULL, "start call graphs at the outermost caller, as -g caller does",
	  AT(FLAG, inverted) },
	{ 0, "ignore-callees", "REGEX",
	  "count a sample as taken in the outermost function on its stack that matches",
	  AT(TEXT, report.ignore_callees) },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ 'D', "dump-raw-trace", NULL, "print every record, as bytes and as fields",
	  AT(FLAG, dump) },
	{ 0, "tasks", NULL, "list the threads, each below its parent", AT(FLAG, tasks) },
	{ 0, "mmaps", NULL, "the same, with what each has mapped", AT(FLAG, mmaps) },
	{ 'T', "threads", NULL, "add the counts of each thread that 'record -s' stored",
	  AT(FLAG, thread_counts) },
	{ 0, "tui", NULL, "use the browser, which is the default on a terminal, or fail",
	  AT(FLAG, tui) },
	{ 0, "stdio", NULL, "print the report as text", AT(FLAG, stdio) },
	{ 0, "json", NULL, "print the report as JSON", AT(FLAG, json) },
	{ 't', "field-separator", "TEXT",
	  "put this between columns; where a name holds it, a full stop stands in",
	  AT(TEXT, separator) },
	{ 'w', "column-widths", "WIDTH,...", "fix the columns' widths; 0 leaves one as it is",
	  AT(TEXT, report.widths) },
	{ 0, "full-names", NULL, "do not shorten long template names",
	  AT(FLAG, report.full_names) },
	{ 0, "full-source-path", NULL, "show source files with their directories",
	  AT(FLAG, report.full_source_paths) },
	{ 'v', "verbose", NULL, "show objects with their directories, and names in full",
	  AT(COUNT, verbose) },
	{ 0, "ns", NULL, "show times to the nanosecond", AT(FLAG, report.nanoseconds) },
	{ 'q', "quiet", NULL, "print no comment lines", AT(FLAG, quiet) },
	{ 0, "stdio-color", "WHEN", "when to colour the text (default: auto, on a terminal)",
	  AT(TEXT, colour), .implied = "always", .choices = "always|never|auto" },
	{ 0, "header", NULL, "first print what the recording says about itself", AT(FLAG, header) },
	{ 0, "header-only", NULL, "print nothing but that", AT(FLAG, header_only) },
	{ 'I', "show-info", NULL, "print the header, with the machine's topology",
	  AT(FLAG, full_header) },
	{ 0, "stats", NULL, "print only the number of records of each type", AT(FLAG, statistics) },
	{ 0 },
};

#define SEE_ANNOTATE "'tacho annotate' shows a function's instructions"
#define READS_DWARF "tacho reads debug information itself"

static const struct cli_option other_options[] = {
	{ 'm', "modules", NULL, "kernel modules are always named", IGNORED },
	{ 0, "ignore-vmlinux", NULL, "the kernel's names come from kallsyms unless -k is given",
	  IGNORED },
	{ 0, "demangle-kernel", NULL, "--demangle covers the kernel too", IGNORED },
	{ 0, "addr2line", "PATH", READS_DWARF, IGNORED },
	{ 0, "addr2line-style", "STYLE", READS_DWARF, IGNORED },
	{ 0, "unwind-style", "STYLE", "tacho has one unwinder, its own", IGNORED },
	{ 0, "objdump", "PATH", "tacho does not run objdump", IGNORED },
	{ 0, "no-itrace", NULL, "tacho never decodes instruction traces", IGNORED },
	{ 0, "itrace", "OPTIONS", "tacho does not decode instruction traces; perf does", REFUSED,
	  .implied = "", .attached_only = true },
	{ 0, "gtk", NULL, "'tacho flame' draws a profile for a web browser", REFUSED },
	{ 0, "disable-order", NULL, "records are always put in order", REFUSED },
	{ 0, "pretty", "STYLE", "-T has one layout", REFUSED },
	{ 0, "latency", NULL, "--wall shows where the elapsed time went", REFUSED },
	{ 0, "parallelism", "LEVELS", "--time selects a phase of the run", REFUSED },
	{ 0, "branch-history", NULL, "-b shows the branches as a table", REFUSED },
	{ 0, "total-cycles", NULL, "-b -s symbol_from,cycles shows the blocks' cycles", REFUSED },
	{ 0, "stitch-lbr", NULL, "'tacho record -g' gives whole stacks without LBR", REFUSED },
	{ 0, "show-ref-call-graph", NULL, "--group shows the leader's call graphs", REFUSED },
	{ 0, "raw-trace", NULL, "the key 'trace' prints a tracepoint in its own format", REFUSED },
	{ 0, "socket-filter", "SOCKET", "-C selects the socket's CPUs", REFUSED },
	{ 0, "switch-on", "EVENT", "--time selects a phase of the run", REFUSED },
	{ 0, "switch-off", "EVENT", "--time selects a phase of the run", REFUSED },
	{ 0, "show-on-off-events", NULL, "--time selects a phase of the run", REFUSED },
	{ 0, "samples", "COUNT", "'tacho script' prints single samples", REFUSED },
	{ 0, "asm-raw", NULL, SEE_ANNOTATE, REFUSED },
	{ 0, "percent-type", "TYPE", SEE_ANNOTATE, REFUSED },
	{ 0 },
};

const struct option_table report_option_tables[] = {
	INPUT_OPTION_TABLES(struct report_settings, input),
	{ "Weight", input_weight_options, offsetof(struct report_settings, input) },
	{ "Columns", column_options },
	{ "Rows", row_options },
	{ "Call graphs", graph_options },
	{ "Output", output_options },
	{ "Annotations in the browser", annotation_option_rows,
	  offsetof(struct report_settings, annotation) },
	{ "Other options of perf", other_options },
	{ 0 },
};
