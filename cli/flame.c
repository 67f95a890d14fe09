#include "render/flame/flame.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/common/input.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/record/one_shot.h"

struct flame_settings {
	struct input_options input;
	struct one_shot_options capture;
	const char *output, *format, *event, *base, *title;
	bool inverted, quiet;
};

/* One recording, from the file to its profile. */
struct reading {
	struct input_options options;
	struct input *input;
	struct profile profile;
	const char *role; /* what its notes begin with */
};

struct drawing {
	const struct flame_settings *settings;
	const char *path;
	bool is_svg;
	struct result_file result;
	struct reading subject, base;
	struct flame flame;
};

#define AT(kind, member) OPTION_AT(kind, struct flame_settings, member)

static const struct cli_option picture_options[] = {
	{ 'o', "output", "FILE",
	  "write to this file, or to standard output for '-' (default: flame.html)",
	  AT(TEXT, output) },
	{ 0, "format", "FORMAT", "html or svg (default: as the file's name ends)", AT(TEXT, format),
	  .choices = "html|svg" },
	{ 'e', "event", "NAME", "draw only this event; when recording, sample these events",
	  AT(TEXT, event) },
	{ 0, "diff", "BASE", "colour each frame by how it has changed since this recording",
	  AT(TEXT, base) },
	{ 0, "inverted", NULL, "start from the innermost frames, with their callers below",
	  AT(FLAG, inverted) },
	{ 0, "title", "TEXT", "the heading (default: the file's name, or the command)",
	  AT(TEXT, title) },
	{ 'q', "quiet", NULL, "print nothing but errors; the graph still holds the notes",
	  AT(FLAG, quiet) },
	{ 0 },
};

static const struct cli_option recording_options[] = {
	{ 0, "call-graph", "METHOD", "how stacks are taken, as in 'tacho record' (default: its -g)",
	  AT(TEXT, capture.call_graph) },
	{ 'g', NULL, NULL, "stacks are always recorded", IGNORED },
	{ 'p', NULL, "PID,...", "record these processes, until they or the command end, or Ctrl-C",
	  AT(TEXT, capture.pids) },
	{ 'a', "all-cpus", NULL, "record every CPU, until the command ends, or Ctrl-C",
	  AT(FLAG, capture.all_cpus) },
	{ 0 },
};

static void reading_free(struct reading *reading)
{
	profile_free(&reading->profile);
	input_close(reading->input);
}

static void drawing_free(struct drawing *drawing)
{
	flame_free(&drawing->flame);
	reading_free(&drawing->subject);
	reading_free(&drawing->base);
	result_file_close(&drawing->result);
}

static struct error *sources_check(const struct flame_settings *settings,
				   const struct operands *operands)
{
	const struct one_shot_options *capture = &settings->capture;

	TRY(one_shot_check(capture, operands, settings->input.path));
	if (capture->kept_path && settings->base)
		return result_file_check_recording(capture->kept_path, settings->base);
	return NULL;
}

static struct error *format_choose(struct drawing *drawing)
{
	const char *format = drawing->settings->format, *path = drawing->settings->output;

	drawing->is_svg = format ? text_equal(format, "svg") : path && text_ends_with(path, ".svg");
	drawing->path = path ? path : drawing->is_svg ? "flame.svg" : "flame.html";
	if (format || drawing->is_svg || path_is_standard(path) || text_ends_with(path, ".html") ||
	    text_ends_with(path, ".htm") || text_after(path, "/dev/"))
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "the name '%s' does not say what to write", path),
			  "end it in .html or .svg, or add --format");
}

static struct error *reading_open(struct reading *reading, const struct drawing *drawing,
				  const char *path)
{
	reading->options = drawing->settings->input;
	reading->options.path = path;
	if (reading == &drawing->base)
		reading->options.more_paths = NULL;
	TRY(input_open_file(&reading->options, &reading->input));
	return input_check_result(reading->input, drawing->path);
}

static struct error *reading_fill(struct reading *reading, const char *event, struct flame *flame)
{
	struct input *input = reading->input;

	TRY(input_start(input, (struct input_needs){ .is_passed_on = true, .event = event }));
	profile_begin(&reading->profile, input->session, choice_or(input->options->inlines, true));
	/* The hosts of a series come one after another, so the first sample is not the earliest. */
	if (input->series) {
		uint64_t first = input->source->recording->first_sample_time, last = UINT64_MAX;

		time_spans_clip(filter_times(input->filter), &first, &last);
		flame->time_buckets.anchor = first;
	}
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		TRY(flame_count_sample(flame, &reading->profile, item));
	}
	TRY(profile_flush(&reading->profile));
	profile_seal(&reading->profile);
	return NULL;
}

/* After the flame has taken the profile, when the names that the notes need are known. */
static struct error *reading_describe(struct reading *reading, const char *event,
				      struct notes *all_notes)
{
	AUTO_EVENT_INDEXES struct event_indexes events = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	TRY(input_describe(reading->input, &notes));
	TRY(events_choose(&reading->profile, event, &events));
	events_note_none(&reading->profile, &events, &notes);
	vector_each(note, &notes.list)
		notes_add_as(all_notes, note->kind, note->hint, "%s%s", reading->role,
			     note->message);
	return NULL;
}

static struct error *subject_take(struct drawing *drawing, const char *event, const char *title)
{
	struct flame *flame = &drawing->flame;
	const struct profile *profile = &drawing->subject.profile;
	const struct input_options *options = &drawing->subject.options;

	TRY(flame_choose_measures(flame, profile, flame->compares ? &drawing->base.profile : NULL,
				  event));
	TRY(flame_set_filters(flame, &options->filter, filter_times(drawing->subject.input->filter),
			      options->max_stack));
	TRY(flame_set_subject(flame, profile,
			      drawing->settings->title ? drawing->settings->title : title));
	return reading_describe(&drawing->subject, event, &flame->notes);
}

static struct error *base_take(struct drawing *drawing)
{
	struct reading *base = &drawing->base;

	TRY(flame_set_base(&drawing->flame, &base->profile, base->input->name));
	return reading_describe(base, NULL, &drawing->flame.notes);
}

static struct error *drawing_fill(struct drawing *drawing, const char *event, const char *title)
{
	struct flame *flame = &drawing->flame;

	TRY(reading_fill(&drawing->subject, event, flame));
	if (!flame->compares)
		return subject_take(drawing, event, title);
	TRY(reading_fill(&drawing->base, NULL, flame));
	TRY(stack_tree_compare(&flame->tree, SIDE_BEFORE, drawing->base.profile.session));
	TRY(stack_tree_compare(&flame->tree, SIDE_AFTER, drawing->subject.profile.session));
	TRY(subject_take(drawing, event, title));
	return base_take(drawing);
}

static struct error *drawing_write(struct drawing *drawing)
{
	struct result_file *result = &drawing->result;
	struct flame *flame = &drawing->flame;
	uint64_t samples = flame->subject.waits.count;

	if (!drawing->settings->quiet)
		message_notes(&flame->notes);
	input_note_damage(drawing->subject.input, &flame->notes);
	if (flame->compares)
		input_note_damage(drawing->base.input, &flame->notes);
	write_signals_ignore();
	TRY(result_file_finish(result, (drawing->is_svg ? flame_write_svg : flame_write_html)(
					       flame, &result->output)));
	vector_each(row, &flame->subject.rows)
		samples += row->weight.samples;
	if (!drawing->settings->quiet && result->path)
		message_line("tacho: wrote %s (%" PRIu64 " samples)", result->path, samples);
	return NULL;
}

/* With no title, it has the recording's name. */
static struct error *file_draw(struct drawing *drawing, const char *path, const char *event,
			       const char *title)
{
	TRY(reading_open(&drawing->subject, drawing, path));
	TRY(drawing_fill(drawing, event, title ? title : drawing->subject.input->name));
	return drawing_write(drawing);
}

static struct error *target_draw(struct drawing *drawing, struct invocation *invocation)
{
	const struct flame_settings *settings = drawing->settings;
	CLEANUP(one_shot_free)
	struct one_shot capture = { &settings->capture, drawing->path, settings->event,
				    .needs_cpus = settings->input.filter.cpus != NULL,
				    .is_for_programs = true };
	AUTO_OUTPUT struct output title = { 0 };

	TRY(one_shot_run(&capture, invocation));
	one_shot_write_title(&capture, &invocation->operands, &title);
	struct error *error = file_draw(drawing, capture.path, NULL, output_string(&title));
	if (error)
		one_shot_keep(&capture);
	return error;
}

static struct error *flame_run(void *data, struct invocation *invocation)
{
	const struct flame_settings *settings = data;
	CLEANUP(drawing_free)
	struct drawing drawing = {
		settings,
		.subject.role = settings->base ? "after: " : "",
		.base.role = "before: ",
		.flame = { .compares = settings->base != NULL,
			   .inverted = settings->inverted,
			   .tree.inlines = choice_or(settings->input.inlines, true) },
	};

	TRY(sources_check(settings, &invocation->operands));
	TRY(format_choose(&drawing));
	drawing.flame.is_still = drawing.is_svg;
	drawing.flame.tree.has_places = !drawing.is_svg;
	TRY(result_file_open(&drawing.result, drawing.path));
	if (settings->base)
		TRY(reading_open(&drawing.base, &drawing, settings->base));
	TRY(one_shot_is_wanted(&settings->capture, &invocation->operands) ?
		    target_draw(&drawing, invocation) :
		    file_draw(&drawing, settings->input.path, settings->event, NULL));
	return error_first(input_damage(drawing.subject.input),
			   settings->base ? input_damage(drawing.base.input) : NULL);
}

static const struct option_table flame_tables[] = {
	{ "Graph", picture_options },
	{ "Recording", recording_options },
	{ "Recording", one_shot_option_rows, offsetof(struct flame_settings, capture) },
	INPUT_OPTION_TABLES(struct flame_settings, input),
	{ "Weight", input_weight_options, offsetof(struct flame_settings, input) },
	{ 0 },
};

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a flame graph of a recording or a command",
	.usage = "[-i FILE] [-o FILE.html|FILE.svg] [--diff BASE] [OPTIONS]\n"
		 "[-o FILE.html|FILE.svg] [OPTIONS] -- COMMAND...\n"
		 "[-o FILE.html|FILE.svg] [OPTIONS] -p PID|-a [-- COMMAND...]",
	.description =
		"Draws the stacks of a recording, tacho's or perf's. Each frame is as wide as its "
		"share of the period. Given a command, -p or -a, it records first, with stacks, "
		"and exits with the command's status.\n\n"
		"An .html file is one page that works offline. It zooms, searches, inverts, "
		"chooses an event, a thread and a range of time, and lists the hottest functions; "
		"'?' shows its keys. An .svg file is a still picture. Both open on wall time if "
		"the recording has waits, and on the sum over all kinds of core.\n\n"
		"With --diff, frames are matched by name, so the program may have been rebuilt or "
		"renamed. Red has grown since BASE, blue has shrunk, and grey has changed by no "
		"more than sampling noise. Amounts are compared, not shares.",
	.tables = flame_tables,
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct flame_settings),
	.run = flame_run,
};
