#include "cli/record/settings.h"

#include "base/text.h"
#include "capture/sample/sampling_aux.h"
#include "capture/sample/sampling_parse.h"
#include "cli/common/sampling_run.h"
#include "live/synthesize.h"

#define AT(kind, member) OPTION_AT(kind, struct sampling_settings, member)
#define FLAG(member) AT(FLAG, options.member)
#define PARSED(member, function) AT(CUSTOM, member), .parse = (function)

static struct error *parse_period(void *field, const char *value)
{
	uint64_t *period = field;

	if (!text_to_u64(value, period) || !*period || *period > INT64_MAX)
		return error_new(ERROR_USAGE, "a period is a number above 0, not '%s'", value);
	return NULL;
}

/* As in perf, -g leaves a mode that --call-graph has chosen. */
static struct error *parse_stacks(void *field, UNUSED const char *value)
{
	struct call_graph *call_graph = field;

	if (call_graph->mode == CALL_GRAPH_NONE)
		call_graph->mode = CALL_GRAPH_UNWIND;
	return NULL;
}

static void negate_call_graph(void *field)
{
	*(struct call_graph *)field = (struct call_graph){ 0 };
}

static struct error *parse_ring_sizes(void *field, const char *value)
{
	struct sampling_settings *sampling = CONTAINER_OF(field, struct sampling_settings, tuning);
	const char *comma = strchr(value, ',');
	AUTO_FREE char *first = strndup(value, strcspn(value, ","));

	TRY_ALLOCATE(first);
	if (comma != value)
		TRY(ring_size_parse(first, &sampling->tuning.ring_size));
	return comma ? aux_size_parse(comma + 1, &sampling->options.aux) : NULL;
}

static struct error *parse_priority(void *field, const char *value)
{
	uint64_t priority;

	if (!text_to_u64(value, &priority) || priority > 99)
		return error_new(ERROR_USAGE, "a real-time priority is from 1 to 99, not '%s'",
				 value);
	*(int *)field = (int)priority;
	return NULL;
}

static struct error *parse_branches(void *field, const char *value)
{
	if (*(uint64_t *)field)
		return error_new(ERROR_USAGE, "-b and -j may be given only once between them");
	return branch_filter_parse(value ? value : "any", field);
}

static struct error *parse_registers(void *field, const char *value)
{
	return registers_parse(value, field);
}

static struct error *parse_clock(void *field, const char *value)
{
	return sampling_clock_parse(value, field);
}

static struct error *parse_synthesis(void *field, const char *value)
{
	enum { ALL = SYNTHESIS_TASKS | SYNTHESIS_MAPPINGS | SYNTHESIS_CGROUPS };
	static const struct word parts[] = {
		{ "no", 0 },
		{ "all", ALL },
		{ "task", SYNTHESIS_TASKS },
		{ "mmap", SYNTHESIS_TASKS | SYNTHESIS_MAPPINGS },
		{ "cgroup", SYNTHESIS_CGROUPS },
		{ 0 },
	};
	uint64_t wanted;

	TRY(word_bits_parse(parts, "kind of record to synthesize", value, &wanted));
	*(unsigned *)field = ALL & ~(unsigned)wanted;
	return NULL;
}

struct error *cmdlines_parse(void *field, const char *value)
{
	*(enum cmdline_policy *)field = text_equal(value, "all")  ? CMDLINES_ALL :
					text_equal(value, "none") ? CMDLINES_NONE :
								    CMDLINES_FILES;
	return NULL;
}

const struct cli_option sampling_rate_options[] = {
	{ 'F', "freq", "HZ",
	  "take this many samples a second, or max; the default is about 4000, or 1000 with -g",
	  PARSED(options.frequency, option_parse_frequency) },
	{ 'c', "count", "PERIOD", "take a sample each time that an event has counted this much",
	  PARSED(options.period, parse_period) },
	{ 0, "strict-freq", NULL, "fail if the kernel does not allow the frequency",
	  FLAG(strict_frequency) },
	{ 'g', NULL, NULL, "record whole stacks, with or without frame pointers",
	  PARSED(options.call_graph, parse_stacks) },
	{ 0, "call-graph", "MODE",
	  "how to get stacks: unwind[,BYTES] as for -g, fp[,FRAMES] by frame pointers, "
	  "dwarf[,BYTES] to store a copy of the stack, or lbr; fp,defer is the same as fp",
	  PARSED(options.call_graph, option_parse_call_graph), .negate = negate_call_graph },
	{ 0, "user-callchains", NULL, "leave the kernel's frames out of stacks",
	  FLAG(user_callchains) },
	{ 0, "kernel-callchains", NULL, "leave the user's frames out of stacks",
	  FLAG(kernel_callchains) },
	{ 0, "interpreter-frames", NULL,
	  "with -g, keep the frames of an interpreter's own loop beside those of the program that "
	  "it "
	  "runs",
	  AT(FLAG, tuning.keeps_interpreter) },
	{ 0, "group", NULL, "make one group of all the events", AT(FLAG, group) },
	{ 'm', "mmap-pages", "SIZE[,AUX]",
	  "the size of each ring, in pages or with B, K, M or G; rounded up to a power of two. "
	  "AUX is that of each area for a hardware trace, by default 4M",
	  PARSED(tuning, parse_ring_sizes) },
	{ 'r', "realtime", "PRIORITY", "drain the rings under SCHED_FIFO, at this priority",
	  PARSED(tuning.realtime_priority, parse_priority) },
	{ 0, "cmdlines", "WHICH",
	  "which arguments of each process to keep: files (those that name one; the default), all "
	  "or none",
	  PARSED(tuning.cmdlines, cmdlines_parse), .choices = "all|files|none" },
	{ 0 },
};

const struct cli_option sampling_content_options[] = {
	{ 0, "off-cpu", NULL,
	  "also record the time that threads are blocked or wait for a CPU; implies -g",
	  FLAG(off_cpu) },
	{ 0, "off-cpu-thresh", "MS",
	  "with --off-cpu, sum the waits that are shorter than this by thread and stack; by "
	  "default each wait is a sample",
	  AT(INTEGER, options.off_cpu_threshold_ms), .maximum = INT32_MAX },
	{ 'd', "data", NULL, "record the data address and its source, and the data mappings",
	  FLAG(address) },
	{ 0, "data-mmap", NULL, "record mappings that are not executable",
	  AT(CHOICE, data_mappings) },
	{ 0, "sample-mem-info", NULL, "record where in the memory system the data was",
	  FLAG(data_source) },
	{ 0, "phys-data", NULL, "record the physical address of the data", FLAG(physical_address) },
	{ 0, "data-page-size", NULL, "record the size of the data's page", FLAG(data_page_size) },
	{ 0, "code-page-size", NULL, "record the size of the instruction's page",
	  FLAG(code_page_size) },
	{ 'W', "weight", NULL, "record the cost that the hardware gives, such as a latency",
	  FLAG(weight) },
	{ 0, "transaction", NULL, "record why a hardware transaction ended", FLAG(transaction) },
	{ 'b', "branch-any", NULL, "record the last branches taken, as with -j any",
	  PARSED(options.branches, parse_branches) },
	{ 'j', "branch-filter", "KINDS",
	  "record the last branches of these kinds, such as any_call,u",
	  PARSED(options.branches, parse_branches) },
	{ 'I', "intr-regs", "NAMES", "record these registers, or all, as the interrupt found them",
	  PARSED(options.interrupt_registers, parse_registers), .implied = "",
	  .attached_only = true },
	{ 0, "user-regs", "NAMES", "record these registers, or all, as user space left them",
	  PARSED(options.user_registers, parse_registers), .implied = "", .attached_only = true },
	{ 'R', "raw-samples", NULL, "record every event's raw bytes, as for tracepoints",
	  FLAG(raw) },
	{ 0, "sample-cpu", NULL, "record the CPU, as for -a, -C and tracepoints", FLAG(cpu) },
	{ 'P', "period", NULL, "store the period in each sample even if it is fixed",
	  AT(CHOICE, periods) },
	{ 'T', "timestamp", NULL, "record the time, which every sample has anyway",
	  AT(CHOICE, timestamps) },
	{ 'k', "clockid", "CLOCK",
	  "the clock of the times: monotonic (the default), monotonic_raw, boottime, realtime or "
	  "tai",
	  PARSED(options.clock, parse_clock) },
	{ 's', "stat", NULL, "record the counts of each thread as it exits", FLAG(thread_counts) },
	{ 'n', "no-samples", NULL, "take no samples: only count, for -s", FLAG(no_samples) },
	{ 0, "switch-events", NULL, "record each context switch", FLAG(switch_events) },
	{ 0, "latency", NULL, "the same as --switch-events", FLAG(switch_events) },
	{ 0, "namespaces", NULL, "record the namespaces of each task", FLAG(namespaces) },
	{ 0, "all-cgroups", NULL, "record the cgroup of each sample", FLAG(cgroup) },
	{ 0, "buildid-mmap", NULL, "identify mapped files by build id, which is the default",
	  AT(CHOICE, build_ids) },
	{ 'B', "no-buildid", NULL, "store no build ids; files are then known by their checksums",
	  FLAG(no_build_ids_at_all) },
	{ 0, "no-bpf-event", NULL, "do not record the kernel's BPF programs", FLAG(no_bpf) },
	{ 0, "synth", "KINDS",
	  "what to describe of the tasks that exist at the start: all, no, or any of task, mmap "
	  "and cgroup",
	  PARSED(tuning.not_synthesized, parse_synthesis) },
	{ 0 },
};

static struct error *choices_settle(struct sampling_settings *sampling)
{
	struct sampling_options *options = &sampling->options;

	if (sampling->timestamps == CHOICE_NO)
		return error_hint(
			error_new(ERROR_USAGE, "--no-timestamp is not supported"),
			"records are put in order by their times; -z makes a file smaller");
	if (sampling->periods == CHOICE_NO && !options->period)
		return error_hint(error_new(ERROR_USAGE, "--no-period needs a fixed period"),
				  "give one with -c");
	if (options->off_cpu_threshold_ms && !options->off_cpu)
		return error_new(ERROR_USAGE, "--off-cpu-thresh needs --off-cpu");
	enum call_graph_mode mode = options->call_graph.mode;
	if (sampling->tuning.keeps_interpreter && mode != CALL_GRAPH_UNWIND &&
	    (mode != CALL_GRAPH_NONE || !options->off_cpu))
		return error_new(ERROR_USAGE, "--interpreter-frames needs the stacks of -g");
	options->with_period = sampling->periods == CHOICE_YES;
	options->data_mappings = choice_or(sampling->data_mappings, options->address);
	options->no_build_ids = sampling->build_ids == CHOICE_NO || options->no_build_ids_at_all;
	return NULL;
}

struct error *sampling_settings_events(struct sampling_settings *sampling,
				       const struct capture_options *capture, struct notes *notes,
				       struct event_list *events)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	TRY(choices_settle(sampling));
	TRY(capture_options_catalogue(capture, notes, &catalogue));
	TRY(capture_options_events(capture, catalogue, events));
	if (sampling->group)
		TRY(event_list_group_all(events));
	TRY(sampling_add_events(&sampling->options, catalogue, events));
	return sampling_aux_add_events(&sampling->options, catalogue, events);
}
