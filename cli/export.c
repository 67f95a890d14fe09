#include "analysis/excerpt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/input_series.h"
#include "cli/common/items.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "render/export/folded.h"
#include "render/export/pprof.h"
#include "render/perfetto/perfetto.h"

struct export_settings {
	struct input_options input;
	const char *format, *output, *weight, *event;
};

struct period_range {
	uint64_t min, max;
};

/* A recording that has been read whole. */
struct digest {
	struct input *input;
	struct profile profile;
	struct event_indexes events;
	struct event_sums sums;
	VECTOR(struct period_range) periods; /* by event; `max` is 0 until it has a sample */
	struct notes notes;
};

struct export_format {
	const char *name;
	bool is_binary, has_one_weight;
	/* NULL for a format that is written record by record. */
	struct error *(*write)(struct digest *digest, const struct export_settings *settings,
			       struct output *output);
	bool is_timeline;
};

#define AT(kind, member) OPTION_AT(kind, struct export_settings, member)

static const struct cli_option export_options[] = {
	{ 0, "format", "FORMAT", "what to write: folded, pprof, perfetto or perf", AT(TEXT, format),
	  .choices = "folded|pprof|perfetto|perf" },
	{ 'o', "output", "FILE", "write to this file (default: standard output)",
	  AT(TEXT, output) },
	{ 0, "weight", "WHAT",
	  "what ends a folded line: samples or period (default: the period if it varies); or an "
	  "integer field of the tracepoints, which also weighs a pprof profile",
	  AT(TEXT, weight) },
	{ 'e', "event", "NAME", "only the samples of this event, except in perf", AT(TEXT, event) },
	{ 0 },
};

/* The notes need names too, which are found fastest all at once. */
static struct error *digest_describe(struct digest *digest, enum name_detail detail)
{
	TRY(names_prepare(digest->profile.session, detail));
	TRY(input_describe(digest->input, &digest->notes));
	events_note_none(&digest->profile, &digest->events, &digest->notes);
	return NULL;
}

/* Whether counting samples would give false shares. A wait's period is its measured length. */
static bool periods_vary(const struct digest *digest)
{
	vector_each(index, &digest->events.list) {
		const struct recorded_event *first =
			digest->sums.list.items[event_sums_position(&digest->sums, *index)].first;
		struct period_range range = digest->periods.items[*index];

		if (recorded_has_wait_facts(first) || range.min != range.max ||
		    range.max != digest->periods.items[first->index].max)
			return true;
	}
	return false;
}

static struct error *write_folded(struct digest *digest, const struct export_settings *settings,
				  struct output *output)
{
	struct folded_options options = {
		.events = &digest->sums,
		.inlines = choice_or(settings->input.inlines, true),
		.by_period = settings->weight ? !text_equal(settings->weight, "samples") :
						periods_vary(digest),
	};

	TRY(digest_describe(digest, options.inlines ? NAMES_SOURCE : NAMES_FUNCTIONS));
	return folded_write(&digest->profile, &options, output);
}

static struct error *write_pprof(struct digest *digest, const struct export_settings *settings,
				 struct output *output)
{
	struct time_span span;
	uint64_t duration = input_duration(digest->input, &span);
	struct pprof_options options = { &digest->sums, choice_or(settings->input.inlines, true),
					 span.first, duration };
	AUTO(pprof_close) struct pprof *pprof = NULL;
	AUTO_NOTES struct notes comments = { 0 };

	TRY(pprof_open(&digest->profile, options, &pprof));
	TRY(digest_describe(digest, NAMES_SOURCE));
	input_note_damage(digest->input, &comments);
	notes_add_all(&comments, &digest->notes);
	return pprof_write(pprof, &comments, output);
}

static const struct export_format formats[] = {
	{ "folded", .has_one_weight = true, .write = write_folded },
	{ "pprof", .is_binary = true, .write = write_pprof },
	{ "perfetto", .is_binary = true, .is_timeline = true },
	{ "perf", .is_binary = true },
};

static void digest_free(struct digest *digest)
{
	profile_free(&digest->profile);
	vector_free(&digest->events.list);
	event_sums_free(&digest->sums);
	vector_free(&digest->periods);
	notes_free(&digest->notes);
}

static struct error *period_note(struct digest *digest, const struct item *item)
{
	TRY(vector_extend(&digest->periods, (size_t)item->event->index + 1));
	struct period_range *range = &digest->periods.items[item->event->index];
	range->min = range->max ? MIN(range->min, item->period) : item->period;
	range->max = MAX(range->max, item->period);
	return NULL;
}

static struct error *digest_read(struct digest *digest, const char *event)
{
	struct input *input = digest->input;

	TRY(input_start(input, (struct input_needs){ .records = true,
						     .hidden = true,
						     .is_passed_on = true,
						     .event = event }));
	profile_begin(&digest->profile, input->session, choice_or(input->options->inlines, true));
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		if (item->kind != ITEM_SAMPLE)
			continue;
		/* Hidden samples count here, so that each thread's export has the same unit. */
		TRY(period_note(digest, item));
		if (input->verdict != FILTER_KEPT)
			continue;
		TRY(profile_add(&digest->profile, item, 0));
	}
	TRY(profile_flush(&digest->profile));
	profile_seal(&digest->profile);
	TRY(events_choose(&digest->profile, event, &digest->events));
	return events_sum(&digest->profile, &digest->events, &digest->sums);
}

static struct error *export_digest(struct input *input, const struct export_format *format,
				   const struct export_settings *settings)
{
	AUTO_RESULT_FILE struct result_file result = { 0 };
	CLEANUP(digest_free) struct digest digest = { input };

	TRY(result_file_open(&result, settings->output));
	TRY(digest_read(&digest, settings->event));
	write_signals_ignore();
	TRY(result_file_finish(&result, format->write(&digest, settings, &result.output)));
	message_notes(&digest.notes);
	return input_damage(input);
}

static struct error *timeline_write(struct input *input, const struct export_settings *settings,
				    struct output *output, struct notes *notes)
{
	AUTO(perfetto_close) struct perfetto *perfetto = NULL;

	if (input->reader->origin_count > 1)
		return error_hint(error_new(ERROR_USAGE,
					    "a timeline shows one boot of one host, and %s has %u",
					    input->name, input->reader->origin_count),
				  "choose one with --host or --time");
	TRY(input_start(input, (struct input_needs){ .whole_groups = true,
						     .records = true,
						     .breaks = true,
						     .is_passed_on = true,
						     .event = settings->event }));
	TRY(perfetto_open(input->session, choice_or(settings->input.inlines, true), output,
			  &perfetto));
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		TRY(perfetto_add(perfetto, item));
	}
	TRY(input->source->recording->is_stat ? NULL : input_describe(input, notes));
	return perfetto_finish(perfetto, notes);
}

static struct error *export_timeline(struct input *input, const struct export_settings *settings)
{
	AUTO_RESULT_FILE struct result_file result = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	TRY(result_file_open(&result, settings->output));
	write_signals_ignore();
	TRY(result_file_finish(&result, timeline_write(input, settings, &result.output, &notes)));
	message_notes(&notes);
	return input_damage(input);
}

static struct error *whole_rewrite(struct input *input, const struct rewrite_options *options)
{
	AUTO(rewrite_close) struct rewrite *rewrite = NULL;
	AUTO_OUTPUT struct output chain = { 0 };

	TRY(rewrite_open(input->source->recording, options, &rewrite));
	for (const struct item *item;;) {
		TRY(session_next(input->session, &item));
		if (item->kind == ITEM_END)
			return rewrite_finish(rewrite);
		if (item->kind != ITEM_WAIT)
			TRY(item_rewrite(item, rewrite, &chain));
	}
}

static struct error *record_rewrite(void *rewrite, const struct record *record,
				    const struct recorded_event *event, struct bytes chain)
{
	return rewrite_add(rewrite, record, event, chain);
}

static struct error *excerpt_rewrite(struct input *input, const struct rewrite_options *options)
{
	AUTO(excerpt_close) struct excerpt *excerpt = NULL;
	AUTO(rewrite_close) struct rewrite *rewrite = NULL;
	AUTO_NOTES struct notes notes = { 0 };
	const struct recording *recording;
	struct time_span span;

	TRY(excerpt_open(input->session, input->filter, &excerpt));
	for (const struct item *item;;) {
		TRY(session_next(input->session, &item));
		if (item->kind == ITEM_END)
			break;
		if (item->kind == ITEM_WAIT)
			continue;
		TRY(input_judge(input, item));
		TRY(excerpt_add(excerpt, item, input->verdict));
	}
	TRY(input_describe_excerpt(input, &notes));
	input_duration(input, &span);
	TRY(excerpt_finish(excerpt, &notes, span, &recording));
	TRY(rewrite_open(recording, options, &rewrite));
	TRY(excerpt_replay(excerpt, record_rewrite, rewrite));
	return rewrite_finish(rewrite);
}

static struct error *export_records(struct input *input, const struct export_settings *settings)
{
	struct rewrite_options options = {
		.output = { .path = settings->output ? settings->output : "-", .replace = true },
		.unwinds = true,
		.keeps_trace = settings->input.keeps_trace,
	};
	struct input_needs needs = {
		.whole_groups = true, .streams = true, .skip_lines = true, .is_passed_on = true
	};

	TRY(input_check_single(input, "--format perf"));
	TRY(input_start(input, needs));
	TRY(input->is_excerpt ? excerpt_rewrite(input, &options) : whole_rewrite(input, &options));
	return input_finish(input);
}

/* The option that was given although the format has no use for it, or NULL. */
static const char *option_unused(const struct export_settings *settings,
				 const struct export_format *format)
{
	if (settings->weight && !format->has_one_weight &&
	    !(settings->input.weight && format->write))
		return "--weight";
	if (format->write || format->is_timeline)
		return NULL;
	if (settings->event)
		return "--event";
	if (settings->input.max_stack)
		return "--max-stack";
	if (settings->input.inlines == CHOICE_UNSET)
		return NULL;
	return settings->input.inlines == CHOICE_YES ? "--inline" : "--no-inline";
}

static struct error *format_choose(const struct export_settings *settings,
				   const struct export_format **format)
{
	if (!settings->format)
		return error_hint(error_new(ERROR_USAGE, "no format was chosen"),
				  "add --format folded, pprof, perfetto or perf");
	for (*format = formats; !text_equal((*format)->name, settings->format);)
		++*format;
	if (option_unused(settings, *format))
		return error_new(ERROR_USAGE, "%s does not go with --format %s",
				 option_unused(settings, *format), settings->format);
	if ((*format)->is_binary && path_is_standard(settings->output) && isatty(STDOUT_FILENO))
		return error_hint(error_new(ERROR_USAGE, "--format %s is not for a terminal",
					    settings->format),
				  "name a file with -o, or redirect the output");
	return NULL;
}

static struct error *export_run(void *data, UNUSED struct invocation *invocation)
{
	struct export_settings *settings = data;
	AUTO(input_close) struct input *input = NULL;
	const struct export_format *format;

	if (settings->weight && !text_equal(settings->weight, "samples") &&
	    !text_equal(settings->weight, "period"))
		settings->input.weight = settings->weight;
	TRY(format_choose(settings, &format));
	/* No filter reaches into a hardware trace, so an excerpt would leak through one. The traces
	 * of several files cannot be joined. */
	settings->input.keeps_trace = !format->write && !format->is_timeline &&
				      !input_has_filters(&settings->input) &&
				      !input_is_series(&settings->input);
	TRY(input_open_file(&settings->input, &input));
	TRY(input_check_result(input, settings->output));
	if (format->is_timeline)
		return export_timeline(input, settings);
	return format->write ? export_digest(input, format, settings) :
			       export_records(input, settings);
}

static const struct option_table export_tables[] = {
	{ "Output", export_options },
	INPUT_OPTION_TABLES(struct export_settings, input),
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "write a recording as folded stacks, pprof, a timeline or plain perf.data",
	.usage = "--format folded|pprof|perfetto|perf [-i FILE] [-o FILE] [OPTIONS]",
	.description =
		"Writes the samples of a recording, tacho's or perf's, in a form that other tools "
		"read.\n\n"
		"'folded' is a line for each stack: the thread's name and the frames from the "
		"outermost on, with ';' between them, and then a space and the number of samples, "
		"or their period if that varies. "
		"If several events have samples, each line begins with the event's name.\n\n"
		"'pprof' is the gzipped profile that pprof and profile stores read, with names, "
		"lines, inlined frames, build ids and thread labels. Its first value is the "
		"samples and its second the period.\n\n"
		"'perfetto' is a timeline for Perfetto: each CPU's schedule, each thread's states "
		"and "
		"waits, wake-ups, stack samples, tracepoints, and counters.\n\n"
		"'perf' is perf.data again, whole, uncompressed and with its stacks already "
		"unwound, which perf 6.1 opens even if the original was cut short or written by a "
		"newer tool.",
	.tables = export_tables,
	.settings_size = sizeof(struct export_settings),
	.run = export_run,
};
