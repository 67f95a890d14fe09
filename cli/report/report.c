#include "analysis/report/report.h"

#include "analysis/events.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "cli/common/pager.h"
#include "cli/report/listings.h"
#include "cli/report/settings.h"
#include "cli/tui/browser.h"
#include "render/describe.h"
#include "render/report/grid.h"
#include "render/report/json.h"
#include "render/report/tasks.h"
#include "render/report/text.h"

/* An option that asks for text or shapes it, or NULL. */
static const char *text_option(const struct report_settings *settings)
{
	enum graph_style style = settings->report.graph.style;
	const struct {
		bool given;
		const char *name;
	} options[] = {
		{ settings->stdio, "--stdio" },
		{ settings->json, "--json" },
		{ settings->quiet, "-q" },
		{ settings->separator, "-t" },
		{ settings->colour, "--stdio-color" },
		{ settings->header || settings->header_only || settings->full_header, "--header" },
		{ settings->statistics, "--stats" },
		{ settings->hierarchy, "--hierarchy" },
		{ settings->thread_counts, "-T" },
		{ settings->dump || settings->tasks || settings->mmaps, "-D, --tasks or --mmaps" },
		{ style == GRAPH_FLAT || style == GRAPH_FOLDED, "-g flat or folded" },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		if (options[i].given)
			return options[i].name;
	}
	return NULL;
}

static struct error *settings_check(const struct report_settings *settings)
{
	const struct graph_options *graph = &settings->report.graph;
	bool describes = settings->header || settings->header_only || settings->full_header ||
			 settings->statistics;
	const struct {
		bool found;
		const char *first, *second;
	} conflicts[] = {
		{ settings->tui && text_option(settings), "--tui", text_option(settings) },
		{ settings->memory && settings->branches == CHOICE_YES, "--mem-mode", "-b" },
		{ settings->wall && settings->memory, "--wall", "--mem-mode" },
		{ settings->wall && settings->branches == CHOICE_YES, "--wall", "-b" },
		{ settings->wall && settings->group == CHOICE_YES, "--wall", "--group" },
		{ settings->json && settings->group == CHOICE_YES, "--json", "--group" },
		{ settings->json && (settings->hierarchy || settings->thread_counts ||
				     settings->dump || settings->tasks || settings->mmaps),
		  "--json", "--hierarchy, -T, -D, --tasks or --mmaps" },
		{ settings->hierarchy && settings->separator, "--hierarchy", "-t" },
		{ settings->hierarchy && settings->children == CHOICE_YES, "--hierarchy",
		  "--children" },
		{ settings->hierarchy && graph->requested && graph->style != GRAPH_NONE,
		  "--hierarchy", "-g" },
		{ settings->json && settings->separator, "--json", "-t" },
		{ settings->json && settings->report.widths, "--json", "-w" },
		{ settings->json && describes, "--json", "--header or --stats" },
		{ settings->json && (graph->style == GRAPH_FLAT || graph->style == GRAPH_FOLDED),
		  "--json", "-g flat or folded" },
	};

	for (size_t i = 0; i < COUNT_OF(conflicts); i++) {
		if (conflicts[i].found)
			return error_new(ERROR_USAGE, "%s cannot be combined with %s",
					 conflicts[i].first, conflicts[i].second);
	}
	if (annotation_settings_given(&settings->annotation) &&
	    (text_option(settings) || !isatty(STDOUT_FILENO)))
		return error_hint(
			error_new(ERROR_USAGE, "--source, -M and --prefix are for the browser"),
			"'tacho annotate' prints a function's instructions");
	TRY(annotation_settings_check(&settings->annotation));
	return separator_check(settings->separator);
}

static enum report_mode mode_of(const struct report_settings *settings)
{
	if (settings->memory)
		return REPORT_MEMORY;
	if (settings->branches == CHOICE_YES)
		return REPORT_BRANCHES;
	return settings->branches == CHOICE_NO || settings->wall ? REPORT_SAMPLES : REPORT_USUAL;
}

static enum report_grouping grouping_of(const struct report_settings *settings)
{
	if (settings->wall)
		return GROUP_WALL;
	if (settings->json || settings->group == CHOICE_NO)
		return GROUP_NONE;
	return settings->group == CHOICE_YES ? GROUP_ALWAYS : GROUP_AS_RECORDED;
}

static struct report_options options_of(const struct report_settings *settings)
{
	struct report_options options = settings->report;

	options.mode = mode_of(settings);
	options.grouping = grouping_of(settings);
	options.no_children = settings->children == CHOICE_NO || settings->hierarchy;
	options.graph.style = settings->hierarchy ? GRAPH_NONE : options.graph.style;
	options.no_inlines = settings->input.inlines == CHOICE_NO;
	options.show_empty_events = settings->skip_empty == CHOICE_NO;
	options.relative = settings->percentage && text_equal(settings->percentage, "relative");
	options.full_paths = settings->verbose > 0;
	options.full_names |= settings->verbose > 0 || settings->separator || settings->json;
	if (settings->inverted)
		options.graph.order = GRAPH_CALLER_FIRST;
	return options;
}

/* A pipe can bring features at any point, so its header is whole only at its end. */
static struct error *recording_describe(const struct report_settings *settings, struct input *input)
{
	bool skims = settings->statistics || input->reader->form == READER_PIPE;
	struct error *damage =
		skims ? reader_skim(input->reader) : reader_take_damage(input->reader);
	AUTO_NOTES struct notes notes = { 0 };
	struct pager pager = pager_open();

	if (settings->header || settings->header_only || settings->full_header)
		describe_header(input->reader, settings->full_header, &pager.output);
	if (settings->statistics)
		describe_statistics(input->reader, &pager.output);
	struct error *error = pager_close(&pager, NULL);
	reader_add_notes(input->reader, &notes);
	if (!settings->quiet)
		message_notes(&notes);
	return error_first(error, damage);
}

static struct error *report_fill(struct report *report, struct input *input,
				 struct task_list *tasks)
{
	report->profile.is_batched = true;
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		if (item->kind != ITEM_SAMPLE)
			TRY(task_list_add(tasks, item));
		else if (!input->needs.event ||
			 event_is_chosen(input->source->recording, item->event, input->needs.event))
			TRY(report_add(report, item, input->verdict == FILTER_HIDDEN));
	}
	TRY(profile_flush(&report->profile));
	profile_seal(&report->profile);
	return report_build(report);
}

static struct error *text_write(const struct report_settings *settings, const struct input *input,
				const struct report *report, const struct notes *notes,
				struct pager *pager)
{
	struct text_style style = { .separator = settings->separator,
				    .colour = colour_chosen(settings->colour, pager->colour),
				    .quiet = settings->quiet,
				    .filters = &settings->input.filter,
				    .hierarchy = settings->hierarchy };

	if (settings->header || settings->full_header)
		describe_header(input->reader, settings->full_header, &pager->output);
	else if (!settings->quiet)
		output_text(&pager->output, "# To display the perf.data header info, please use "
					    "--header/--header-only options.\n#\n");
	return report_write_text(report, notes, &style, &pager->output);
}

static struct error *report_browse(const struct report_settings *settings,
				   const struct input *input, const struct report *report,
				   const struct notes *notes, struct terminal *terminal)
{
	AUTO_NOTES struct notes shown = { 0 };
	AUTO_BROWSER struct browser browser = {
		.terminal = terminal,
		.profile = &report->profile,
		.notes = &shown,
		.annotating = annotation_options_of(&settings->annotation, &settings->input),
	};

	input_note_damage(input, &shown);
	notes_add_all(&shown, notes);
	TRY(outline_show(&browser.outline, report));
	return browser_run(&browser);
}

/* Everything before this is the same however the report is shown. */
static struct error *report_show(const struct report_settings *settings, const struct input *input,
				 struct report *report, const struct notes *notes)
{
	AUTO(terminal_close) struct terminal *terminal = NULL;

	if (!text_option(settings) && report->profile.rows.count > 0 && report->tables.count > 0)
		TRY(terminal_offer(settings->tui, &terminal));
	if (terminal)
		return report_browse(settings, input, report, notes, terminal);
	struct pager pager = pager_open();
	return pager_close(&pager, settings->json ?
					   report_write_json(report, notes, &pager.output) :
					   text_write(settings, input, report, notes, &pager));
}

static struct error *counts_show(const struct task_list *tasks)
{
	struct pager pager = pager_open();

	return pager_close(&pager, task_list_write_counts(tasks, &pager.output));
}

static void emptiness_report(const struct input *input)
{
	if (input->session->quality.samples == 0)
		message_line("tacho: %s has no samples", input->name);
	else
		message_line("tacho: no sample of %s passes the filters", input->name);
}

/* As in perf, a word is part of a function's name; but the name of a file is surely a slip. */
static struct error *operands_take(struct operands operands, struct filter_options *filter)
{
	if (operands.count == 0)
		return NULL;
	if (operands.count > 1 || filter->symbol_part)
		return error_new(ERROR_USAGE, "unexpected argument '%s'",
				 operands.words[operands.count - 1]);
	filter->symbol_part = operands.words[0];
	if (access(filter->symbol_part, F_OK) != 0)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "'%s' is a file", filter->symbol_part),
			  "name a recording with -i, or part of a function with --symbol-filter");
}

/* A function's row holds its callees' samples too, so the part of a name must choose rows. */
static void symbol_part_place(struct filter_options *filter, struct report_plan *plan)
{
	if (!plan->children || !(plan->group_keys & GROUP_KEY_FUNCTION))
		return;
	plan->options.row_part = filter->symbol_part;
	if (!plan->options.relative)
		filter->symbol_part = NULL;
}

static bool report_is_empty(const struct report *report)
{
	size_t rows = 0;

	vector_each(table, &report->tables)
		rows += table->rows.count;
	return report->profile.rows.count == 0 || (report->plan.options.row_part && rows == 0);
}

struct error *report_run(void *data, struct invocation *invocation)
{
	struct report_settings *settings = data;
	struct report_options options = options_of(settings);
	CLEANUP(trace_keys_free) struct trace_keys trace_keys = { 0 };
	AUTO(input_close) struct input *input = NULL;
	AUTO(report_close) struct report *report = NULL;
	AUTO_NOTES struct notes notes = { 0 };
	struct report_plan plan;

	TRY(settings_check(settings));
	TRY(operands_take(invocation->operands, &settings->input.filter));
	TRY(input_open_file(&settings->input, &input));
	if (settings->header_only || settings->statistics)
		return recording_describe(settings, input);
	if (settings->dump || settings->tasks || settings->mmaps)
		return settings->dump ? listing_dump(input) : listing_tasks(input, settings->mmaps);
	CLEANUP(task_list_free) struct task_list tasks = { input->source->recording };
	options.trace_keys = &trace_keys;
	TRY(report_plan_make(&plan, &options, input->source->recording));
	symbol_part_place(&settings->input.filter, &plan);
	TRY(input_start(input, (struct input_needs){ .skip_stacks = !plan.needs_stacks,
						     .hidden = true,
						     .records = settings->thread_counts,
						     .event = settings->event }));
	TRY(report_open(&plan, input->session, &report_trace_writer, &report));
	TRY(report_fill(report, input, &tasks));
	TRY(input_describe(input, &notes));
	report_plan_add_notes(&plan, input->source->recording, &notes);
	TRY(report_show(settings, input, report, &notes));
	TRY(settings->thread_counts ? counts_show(&tasks) : NULL);
	if (report_is_empty(report) && !settings->quiet && !input->session->damage)
		emptiness_report(input);
	return input_damage(input);
}

const struct command report_command = {
	.name = "report",
	.summary = "show where a recording's samples fell",
	.usage = "[OPTIONS] [PART-OF-A-FUNCTION]",
	.description =
		"Sums the samples of a recording into a table, with a row for each command, object "
		"and "
		"function. If the samples have stacks, each row also has the share of everything "
		"that "
		"ran below it, and a call graph. The comment lines at the top warn of problems "
		"with "
		"the recording, if anything is.\n\n"
		"On a terminal the table is a browser, in which '?' lists the keys; --stdio prints "
		"it.\n\n"
		"Keys for -s and -F: comm, pid, tid, tgid, host, cmdline, comm_nodigit, dso, sym, "
		"symoff, "
		"symbol_size, srcline, srcfile, addr, parent, cpu, socket, cgroup, time, trace, "
		"transaction, "
		"weight, ins_lat, retire_lat and p_stage_cyc, the last four also with local_ "
		"before "
		"them.\n\n"
		"Each field of a tracepoint is a key too, as FIELD or EVENT.FIELD.\n\n"
		"For branches: dso_from, dso_to, symbol_from, symbol_to, srcline_from, srcline_to, "
		"addr_from, addr_to, mispredict, in_tx, abort and cycles. For memory: mem, tlb, "
		"snoop, "
		"locked, blocked, symbol_daddr, dso_daddr, dcacheline, phys_daddr, symbol_iaddr, "
		"data_page_size and code_page_size.\n\n"
		"Sums: overhead, overhead_children, overhead_sys, overhead_us, overhead_guest_sys, "
		"overhead_guest_us, sample and period, and the means weight1, weight2 and weight3.",
	.tables = report_option_tables,
	.default_settings = &(const struct report_settings){ .report.graph.threshold = 0.5 },
	.settings_size = sizeof(struct report_settings),
	.operands = OPERANDS_WORDS,
	.run = report_run,
};
