/* The options of `trace`, and `trace record`. */
#include "cli/common/message.h"
#include "cli/common/sampling_run.h"
#include "cli/record/record.h"
#include "cli/trace/events.h"

#define AT(kind, member) OPTION_AT(kind, struct trace_settings, member)
#define CHOICE_AT(kind, member) OPTION_AT(kind, struct trace_choice, member)

struct recording_settings {
	struct record_settings record;
	struct trace_choice choice;
};

static const struct cli_option choice_options[] = {
	{ 'e', "event", "EVENT,...",
	  "only these system calls, by name or glob, or after a '!' all but these; and "
	  "tracepoints, as SYSTEM:NAME",
	  CHOICE_AT(LIST, events) },
	{ 0, "expr", "EVENT,...", "the same as --event", CHOICE_AT(LIST, events) },
	{ 'F', "pf", "KIND", "trace page faults (default: maj)", CHOICE_AT(TEXT, faults),
	  .implied = "maj", .choices = "all|maj|min" },
	{ 0, "syscalls", NULL, "trace system calls too, when only faults or tracepoints are named",
	  CHOICE_AT(FLAG, syscalls) },
	{ 0 },
};

static const struct cli_option view_options[] = {
	{ 's', "summary", NULL, "show only each thread's sums for each call",
	  AT(FLAG, only_summary) },
	{ 'S', "with-summary", NULL, "show those sums after the lines", AT(FLAG, with_summary) },
	{ 0, "errno-summary", NULL, "count each errno in the summary; implies -s without -S",
	  AT(FLAG, errno_summary) },
	{ 0, "summary-mode", "MODE", "sum for each thread (the default), or for all together",
	  AT(TEXT, summary_mode), .choices = "thread|total" },
	{ 0, "failure", NULL, "show only the calls that failed", AT(FLAG, only_failures) },
	{ 0, "duration", "MS", "show only the calls that took this long", AT(REAL, min_duration_ms),
	  .maximum = INT32_MAX },
	{ 0, "max-events", "COUNT", "stop after this many lines, and end the command",
	  AT(INTEGER, max_events), .minimum = 1, .maximum = INT64_MAX },
	{ 'T', "time", NULL, "show the clock's times, and not those since the first event",
	  AT(FLAG, whole_times) },
	{ 0, "call-graph", "MODE", "add stacks: unwind[,BYTES], fp[,FRAMES] or dwarf[,BYTES]",
	  AT(CUSTOM, feed.sampling.call_graph), .parse = option_parse_call_graph },
	{ 0, "max-stack", "FRAMES", "add stacks, and show this many frames of each",
	  AT(INTEGER, max_stack), .minimum = 1, .maximum = INT32_MAX },
	{ 0, "kernel-syscall-graph", NULL, "add stacks, with the kernel's frames for calls too",
	  AT(FLAG, kernel_frames) },
	{ 0, "json", NULL, "write JSON, to standard output", AT(FLAG, json) },
	{ 'o', "output", "FILE", "write to this file (default: standard error)", AT(TEXT, output) },
	{ 0, "no-inherit", NULL, "leave out the tasks that the target starts",
	  AT(CHOICE, feed.capture.no_inherit) },
	{ 0 },
};

static const struct cli_option perf_options[] = {
	{ 0, "comm", NULL, "each line has its thread's name", IGNORED },
	{ 0, "sort-events", NULL, "events are always read in order", IGNORED },
	{ 0, "bpf-summary", NULL, "the summary needs no BPF", IGNORED },
	{ 0, "proc-map-timeout", "MS", "mappings are read whole", IGNORED },
	{ 'D', "delay", "MS", "'tacho trace record' has it", REFUSED },
	{ 'u', "uid", "USER", "'tacho trace record' has it", REFUSED },
	{ 'v', "verbose", NULL, "'tacho script' prints the events", REFUSED },
	{ 0, "filter", "FILTER", "record with 'tacho record --filter', and read that with -i",
	  REFUSED },
	{ 0, "filter-pids", "PID,...", "-p chooses the processes to show", REFUSED },
	{ 0, "force-btf", NULL, "structures are shown by their addresses", REFUSED },
	{ 0, "libtraceevent_print", NULL, "'tacho script' prints tracepoints so", REFUSED },
	{ 0, "map-dump", "MAP", "there is no BPF map", REFUSED },
	{ 0, "max-summary", "COUNT", "-e chooses the calls to sum", REFUSED },
	{ 0, "min-stack", "FRAMES", "--json gives each stack, to choose by", REFUSED },
	{ 0, "print-sample", NULL, "'tacho script' prints the samples", REFUSED },
	{ 0, "sched", NULL, "'tacho sched timehist --summary' gives run times", REFUSED },
	{ 0, "show-cpu", NULL, "-C chooses the CPUs to show", REFUSED },
	{ 0, "show-on-off-events", NULL, "no event switches tracing", REFUSED },
	{ 0, "switch-on", "EVENT", "'tacho trace record --control' switches tracing", REFUSED },
	{ 0, "switch-off", "EVENT", "'tacho trace record --control' switches tracing", REFUSED },
	{ 0, "tool_stats", NULL, "losses are always reported", REFUSED },
	{ 0 },
};

/* The rows of `record` whose letters mean something else here come after these. */
static const struct cli_option recording_options[] = {
	{ 'e', "event", "EVENT,...", "system calls and tracepoints, as for 'tacho trace'",
	  CHOICE_AT(LIST, events) },
	{ 0, "pf", "KIND", "record page faults too (default: maj)", CHOICE_AT(TEXT, faults),
	  .implied = "maj", .choices = "all|maj|min" },
	{ 0 },
};

static struct error *recording_run(void *data, struct invocation *invocation)
{
	struct recording_settings *settings = data;
	struct record_settings *record = &settings->record;
	CLEANUP(trace_plan_free) struct trace_plan plan = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	if (record->capture.events.list.count)
		return error_hint(
			error_new(ERROR_USAGE, "'trace record' takes events only from -e"),
			"'tacho record -e raw_syscalls:*' takes filters");
	settings->choice.syscalls = true;
	TRY(trace_plan_make(&plan, &settings->choice, ARCH_HOST));
	TRY(trace_plan_describe(&plan, &notes));
	TRY(trace_plan_add_events(&plan, true, &record->capture, &record->sampling.options,
				  &notes));
	record->sampling.tuning.pointees = plan.pointees;
	struct feed_needs needs = { "trace record", .open_to_owner = !plan.others.count };
	TRY(feed_prepare_capture(&needs, invocation->operands.count > 0, &record->capture,
				 &record->sampling.options));
	message_notes(&notes);
	return record_run(record, invocation);
}

static void recording_free_settings(void *data)
{
	struct recording_settings *settings = data;

	vector_free(&settings->choice.events.texts);
	record_settings_free(&settings->record);
}

static void trace_free_settings(void *data)
{
	struct trace_settings *settings = data;

	vector_free(&settings->choice.events.texts);
	feed_options_free(&settings->feed);
}

static const struct command trace_record_command = {
	.name = "trace record",
	.summary = "record system calls, for 'tacho trace -i'",
	.usage = "[OPTION...] [--] COMMAND [ARGUMENT...]\n[OPTION...] -p PID|-t TID|-a|-C CPUS",
	.description =
		"This is 'tacho record' with the raw_syscalls tracepoints, and with those that "
		"give paths and peers. The recording holds the paths that were used.",
	.tables = (const struct option_table[]){ { "Events", recording_options,
						   offsetof(struct recording_settings, choice) },
						 RECORD_OPTION_TABLES(struct recording_settings,
								      record),
						 { "Output", record_output_options },
						 { "Other", record_other_options },
						 { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct recording_settings),
	.run = recording_run,
	.free_settings = recording_free_settings,
};

const struct command trace_command = {
	.name = "trace",
	.summary = "show system calls, with their arguments and times",
	.usage = "[OPTION...] [--] COMMAND [ARGUMENT...]\n"
		 "[OPTION...] [-p PID|-t TID|-a|-C CPUS|-i FILE]\n"
		 "record [OPTION...] [--] COMMAND [ARGUMENT...]",
	.description =
		"Writes a line for each system call when it returns, live or from a recording of "
		"tacho's or perf's. The program is never stopped. With no target it traces every "
		"CPU.\n\nA string is shown only if it is known as it was at the call, and is "
		"otherwise an address.",
	.tables = (const struct option_table[]){ { "Events", choice_options,
						   offsetof(struct trace_settings, choice) },
						 { "View", view_options },
						 FEED_OPTION_TABLES(struct trace_settings, feed),
						 { "Other", perf_options },
						 { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct trace_settings),
	.run = trace_run,
	.free_settings = trace_free_settings,
	.subcommands = (const struct command *const[]){ &trace_record_command, NULL },
};
