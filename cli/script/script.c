/* tacho script: every sample as text. */
#include "render/script/script.h"

#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/items.h"
#include "cli/common/message.h"
#include "cli/common/pager.h"
#include "cli/report/listings.h"
#include "cli/script/python.h"
#include "render/describe.h"

struct settings {
	struct input_options input;
	struct script_options script;
	bool header, header_only, full_header, quiet;
	const char *switch_on, *switch_off;
	bool show_switches;
	bool dump, json;
	const char *python, *generate;
};

/* --switch-on and --switch-off: samples are shown from each of the one to the next of the other. */
struct gate {
	const struct recorded_event *opener, *closer;
	bool is_open;
};

static struct error *fields_parse(void *field, const char *value)
{
	return field_choice_parse(field, value);
}

#define AT(kind, member) OPTION_AT(kind, struct settings, member)
#define SHOW(member) AT(FLAG, script.records.member)
#define NO_SCRIPTING \
	"-s runs a Python script, and --json feeds any other program", .type = OPTION_REFUSED
#define NO_DECODING "tacho does not decode instruction traces; perf does", .type = OPTION_REFUSED
#define NO_GUESTS \
	"tacho does not name a guest's code; record inside the guest", .type = OPTION_REFUSED

static const struct cli_option layout_options[] = {
	{ 'F', "fields", "[KIND:]FIELD,...",
	  "print these fields, or add and remove some with + and -, for all events or for one kind "
	  "(hw, sw, trace, raw, break): comm, pid, tid, cpu, misc, tod, time, period, event, "
	  "trace, wait, addr, data_src, weight, ins_lat, retire_lat, cgroup, ip, sym, symoff, dso, "
	  "dsoff, srcline, iregs, uregs, brstack, brstacksym, brstackoff, phys_addr, "
	  "data_page_size, code_page_size, insnlen, insn, srccode",
	  AT(CUSTOM, script.fields), .parse = fields_parse },
	{ 'G', "hide-call-graph", NULL, "print each sample's own address, and not its stack",
	  AT(FLAG, script.hide_stacks) },
	{ 0, "stop-bt", "NAME,...", "leave out the callers of these functions",
	  AT(TEXT, script.stop_at) },
	{ 0, "full-source-path", NULL, "print source files with their folders",
	  AT(FLAG, script.full_paths) },
	{ 0, "ns", NULL, "print times to the nanosecond", AT(FLAG, script.nanoseconds) },
	{ 0, "reltime", NULL, "print times from the first line's", AT(FLAG, script.relative_time) },
	{ 0, "deltatime", NULL, "print times from the line before", AT(FLAG, script.delta_time) },
	{ 0, "header", NULL, "begin with the recording's header, as comments", AT(FLAG, header) },
	{ 0, "header-only", NULL, "print the header and nothing else", AT(FLAG, header_only) },
	{ 'I', "show-info", NULL, "add the machine's topology to the header",
	  AT(FLAG, full_header) },
	{ 'q', "quiet", NULL, "say nothing about the recording's quality", AT(FLAG, quiet) },
	{ 0 },
};

static const struct cli_option record_options[] = {
	{ 0, "show-task-events", NULL, "print forks, exits and changes of name", SHOW(tasks) },
	{ 0, "show-mmap-events", NULL, "print mappings", SHOW(mmaps) },
	{ 0, "show-switch-events", NULL, "print context switches", SHOW(switches) },
	{ 0, "show-lost-events", NULL, "print where records were lost", SHOW(losses) },
	{ 0, "show-namespace-events", NULL, "print tasks' namespaces", SHOW(namespaces) },
	{ 0, "show-cgroup-events", NULL, "print cgroups' paths", SHOW(cgroups) },
	{ 0, "show-round-events", NULL, "print the recorder's passes over its rings",
	  SHOW(rounds) },
	{ 0, "show-bpf-events", NULL, "print BPF programs as they come and go", SHOW(bpf) },
	{ 0, "show-text-poke-events", NULL, "print changes to the kernel's code",
	  SHOW(text_pokes) },
	{ 0, "switch-on", "EVENT", "print samples only after one of this event",
	  AT(TEXT, switch_on) },
	{ 0, "switch-off", "EVENT", "stop printing samples after one of this event",
	  AT(TEXT, switch_off) },
	{ 0, "show-on-off-events", NULL, "print the samples that switch, too",
	  AT(FLAG, show_switches) },
	{ 0 },
};

static const struct cli_option form_options[] = {
	{ 0, "json", NULL, "print each sample as one line of JSON", AT(FLAG, json) },
	{ 'D', "dump-raw-trace", NULL, "print every record, as bytes and as fields",
	  AT(FLAG, dump) },
	{ 's', "script", "FILE",
	  "call this Python script's handlers, as perf does; the operands are its arguments",
	  AT(TEXT, python) },
	{ 'g', "gen-script", "LANGUAGE", "write perf-script.py, with a handler for each tracepoint",
	  AT(TEXT, generate) },
	{ 0 },
};

static const struct cli_option perf_options[] = {
	{ 0, "no-itrace", NULL, "instruction traces are never decoded", .type = OPTION_IGNORED },
	{ 0, "merge-callchains", NULL, "deferred call chains are always merged",
	  .type = OPTION_IGNORED },
	{ 0, "demangle-kernel", NULL, "the kernel's names are demangled like any others",
	  .type = OPTION_IGNORED },
	{ 0, "addr2line", "PATH", "tacho reads line tables itself", .type = OPTION_IGNORED },
	{ 0, "unwind-style", "STYLE", "tacho has one unwinder, its own", .type = OPTION_IGNORED },
	{ 'v', "verbose", NULL, "there is no debugging output; notes on quality are always given",
	  .type = OPTION_IGNORED },
	{ 'a', "all-cpus", NULL, "record first, with 'tacho record -a'", .type = OPTION_REFUSED },
	{ 'd', "debug-mode", NULL, "'tacho report --stats' counts the records and the losses",
	  .type = OPTION_REFUSED },
	{ 'L', "Latency", NULL, "the latency format is perf's alone", .type = OPTION_REFUSED },
	{ 0, "addr-range", "BYTES", "select by function with -S", .type = OPTION_REFUSED },
	{ 0, "per-event-dump", NULL, "split the text by its event field", .type = OPTION_REFUSED },
	{ 0, "show-kernel-path", NULL, "the kernel is always shown as [kernel.kallsyms]",
	  .type = OPTION_REFUSED },
	{ 0, "stitch-lbr", NULL, "'tacho record -g' gives whole stacks without the branch stack",
	  .type = OPTION_REFUSED },
	{ 0, "dump-unsorted-raw-trace", NULL, "-D prints the records in order",
	  .type = OPTION_REFUSED },
	{ 'l', "list", NULL, NO_SCRIPTING },
	{ 0, "dlfilter", "FILE", NO_SCRIPTING },
	{ 0, "dlarg", "ARGUMENT", NO_SCRIPTING },
	{ 0, "list-dlfilters", NULL, NO_SCRIPTING },
	{ 0, "itrace", "OPTIONS", NO_DECODING },
	{ 0, "call-trace", NULL, NO_DECODING },
	{ 0, "call-ret-trace", NULL, NO_DECODING },
	{ 0, "insn-trace", NULL, NO_DECODING },
	{ 0, "graph-function", "NAME,...", NO_DECODING },
	{ 0, "max-blocks", "COUNT", NO_DECODING },
	{ 0, "xed", NULL, NO_DECODING },
	{ 0, "guest-code", NULL, NO_GUESTS },
	{ 0, "guestkallsyms", "FILE", NO_GUESTS },
	{ 0, "guestmodules", "FILE", NO_GUESTS },
	{ 0, "guestmount", "DIRECTORY", NO_GUESTS },
	{ 0, "guestvmlinux", "FILE", NO_GUESTS },
	{ 0 },
};

static struct error *event_find(const struct recording *recording, const char *name,
				const struct recorded_event **found)
{
	if (!name)
		return NULL;
	vector_each(event, &recording->events) {
		*found = *event;
		if (text_equal((*event)->name, name))
			return NULL;
	}
	return error_hint(error_new(ERROR_USAGE, "the recording has no event '%s'", name),
			  "'tacho evlist' lists its events");
}

static bool gate_passes(struct gate *gate, const struct item *item, bool show_switches)
{
	if (item->kind != ITEM_SAMPLE)
		return true;
	if (item->event != (gate->is_open ? gate->closer : gate->opener))
		return gate->is_open;
	gate->is_open = !gate->is_open;
	return show_switches;
}

static struct error *items_write(const struct settings *settings, struct input *input,
				 struct script *script, struct gate *gate, struct output *output)
{
	const struct item *item;

	if (settings->header || settings->header_only)
		describe_header(input->reader, settings->full_header, output);
	while (!settings->header_only && !output->failure) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		if (gate_passes(gate, item, settings->show_switches))
			TRY(script_write(script, item, output));
	}
	return NULL;
}

/* These have no layout to choose. */
static struct error *form_run(const struct settings *settings, struct input *input,
			      struct invocation *invocation)
{
	if (settings->dump + settings->json + !!settings->python + !!settings->generate > 1)
		return error_new(ERROR_USAGE, "give only one of --json, -D, -s and -g");
	if (settings->json && (field_choice_is_given(&settings->script.fields) ||
			       settings->header || settings->switch_on || settings->switch_off))
		return error_new(ERROR_USAGE,
				 "--json does not go with -F, --header or --switch-on");
	if (settings->dump)
		return listing_dump(input);
	if (settings->python)
		return python_run(input, settings->python, invocation);
	if (settings->generate)
		return python_generate(input->source->recording, settings->generate);
	TRY(input_start(input, (struct input_needs){ .skip_stacks = settings->script.hide_stacks,
						     .streams = true }));

	struct pager pager = pager_open();
	struct samples_json json = { .inlines = settings->script.inlines };

	TRY(pager_close(&pager, samples_write_json(input, &json, &pager.output)));
	return settings->quiet ? input_damage(input) : input_finish(input);
}

static struct error *script_run(void *argument, struct invocation *invocation)
{
	struct settings *settings = argument;
	AUTO(input_close) struct input *input = NULL;
	AUTO(script_close) struct script *script = NULL;
	struct gate gate = { .is_open = !settings->switch_on };

	if (invocation->operands.count > 0 && !settings->python)
		return error_hint(
			error_new(ERROR_USAGE,
				  "running perf's scripts, such as '%s', is not supported",
				  invocation->operands.words[0]),
			"name a recording with -i; 'tacho flame' and 'tacho export' replace the "
			"common scripts");
	if (settings->script.relative_time && settings->script.delta_time)
		return error_new(ERROR_USAGE, "--reltime and --deltatime cannot be used together");
	settings->script.inlines = choice_or(settings->input.inlines, true);
	TRY(input_open_file(&settings->input, &input));
	if (settings->dump || settings->json || settings->python || settings->generate)
		return form_run(settings, input, invocation);
	const struct recording *recording = input->source->recording;
	TRY(event_find(recording, settings->switch_on, &gate.opener));
	TRY(event_find(recording, settings->switch_off, &gate.closer));
	TRY(input_start(input, (struct input_needs){ .skip_stacks = !script_needs_stacks(
							     &settings->script, recording),
						     .records = true,
						     .streams = true }));
	TRY(script_open(&settings->script, input->session, &script));

	struct pager pager = pager_open();
	struct error *error = items_write(settings, input, script, &gate, &pager.output);
	bool abandoned = pager.output.failure != 0;
	TRY(pager_close(&pager, error));
	if (settings->header_only)
		return reader_take_damage(input->reader);
	return settings->quiet || abandoned || recording->is_stat ? input_damage(input) :
								    input_finish(input);
}

const struct command script_command = {
	.name = "script",
	.summary = "print every sample of a recording as text",
	.usage = "[OPTION]...",
	.description =
		"Prints each sample on a line, followed by its stack if it has one, in the layout "
		"of perf script, so that stack collapsers and other scripts keep working.\n\n"
		"A stack that could not be finished ends in a frame named [cut: REASON]. Control "
		"characters in names are escaped. Warnings about the recording are printed on "
		"stderr at the end.",
	.tables =
		(const struct option_table[]){
			/* First, to take -d from the filters. */
			{ "From perf", perf_options },
			INPUT_OPTION_TABLES(struct settings, input),
			{ "Layout", layout_options },
			{ "Other records", record_options },
			{ "Other forms", form_options },
			{ 0 },
		},
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(struct settings),
	.run = script_run,
};
