#include <inttypes.h>

#include "base/escape.h"
#include "render/report/changes.h"
#include "render/report/json.h"

static const char *const side_names[SIDE_COUNT] = { "before", "after" };

/* A member that another follows; nothing if there is no text. */
static void text_write(const char *name, const char *text, struct output *output)
{
	if (!text)
		return;
	output_format(output, "\"%s\": ", name);
	escape_json(output, text);
	output_text(output, ", ");
}

static void weight_write(struct weight weight, struct output *output)
{
	output_format(output, "\"samples\": %" PRIu64 ", \"period\": %" PRIu64, weight.samples,
		      weight.period);
}

static void verdict_write(const struct change *change, struct output *output)
{
	double before = (double)change->weights[SIDE_BEFORE].period;

	output_format(output,
		      "\"change\": %.0f, \"noise\": %.0f, \"within_noise\": %s, \"ratio\": ",
		      change_difference(change), change_noise(change),
		      change_is_noise(change) ? "true" : "false");
	if (before > 0)
		output_format(output, "%.6g", (double)change->weights[SIDE_AFTER].period / before);
	else
		output_text(output, "null");
}

static void change_write(const struct change *change, const struct changes_style *style,
			 struct output *output)
{
	output_text(output, "\n  {");
	text_write("comm", change->comm, output);
	text_write("symbol", change->name, output);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		output_format(output, "\"%s\": {", side_names[side]);
		text_write("dso", change_object(change, side, style), output);
		weight_write(change->weights[side], output);
		output_text(output, "}, ");
	}
	verdict_write(change, output);
	output_char(output, '}');
}

static void event_write(const struct event_changes *event, const struct changes_style *style,
			struct output *output)
{
	const char *comma = "";

	output_text(output, "\n {");
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		output_format(output, "\"%s\": {", side_names[side]);
		text_write("file", style->files[side], output);
		text_write("event", event->events[side]->name, output);
		weight_write(event->total.weights[side], output);
		output_text(output, "}, ");
	}
	verdict_write(&event->total, output);
	output_text(output, ", \"rows\": [");
	vector_each(change, &event->changes) {
		if (!change_is_shown(change, style))
			continue;
		output_text(output, comma);
		change_write(change, style, output);
		comma = ",";
	}
	output_text(output, "]}");
}

void changes_write_json(const struct comparison *comparison, const struct notes *notes,
			const struct changes_style *style, struct output *output)
{
	output_text(output, "{\"notes\": ");
	notes_write_json(notes, output);
	output_text(output, ", \"events\": [");
	vector_each(event, &comparison->events) {
		output_text(output, event == comparison->events.items ? "" : ",");
		event_write(event, style, output);
	}
	output_text(output, "]}\n");
}
