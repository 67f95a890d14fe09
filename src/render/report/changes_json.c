#include "render/report/changes.h"
#include "render/report/json.h"

static const char *const side_names[SIDE_COUNT] = { "before", "after" };

static void weight_write(struct weight weight, struct json_writer *json)
{
	json_put_u64(json, "samples", weight.samples);
	json_put_u64(json, "period", weight.period);
}

static void verdict_write(const struct change *change, struct json_writer *json)
{
	json_put_double(json, "change", "%.0f", change_difference(change));
	json_put_double(json, "noise", "%.0f", change_noise(change));
	json_put_bool(json, "within_noise", change_is_noise(change));
	json_put_double(json, "ratio", "%.6g",
			(double)change->weights[SIDE_AFTER].period /
				(double)change->weights[SIDE_BEFORE].period);
}

static void change_write(const struct change *change, const struct changes_style *style,
			 struct json_writer *json)
{
	json_break(json, "\n  ");
	json_open(json, NULL, '{');
	json_put_optional(json, "comm", change->comm);
	json_put_optional(json, "cmdline", change->command_line);
	json_put_optional(json, "symbol", change->name);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, side_names[side], '{');
		json_put_optional(json, "dso", change_object(change, side, style));
		weight_write(change->weights[side], json);
		json_close(json, '}');
	}
	verdict_write(change, json);
	json_close(json, '}');
}

static void event_write(const struct event_changes *event, const struct changes_style *style,
			struct json_writer *json)
{
	json_break(json, "\n ");
	json_open(json, NULL, '{');
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, side_names[side], '{');
		json_put_optional(json, "file", style->files[side]);
		json_put_optional(json, "event", event->events[side]->name);
		weight_write(event->total.weights[side], json);
		json_close(json, '}');
	}
	verdict_write(&event->total, json);
	json_open(json, "rows", '[');
	vector_each(change, &event->changes) {
		if (change_is_shown(change, style))
			change_write(change, style, json);
	}
	json_close(json, ']');
	json_close(json, '}');
}

void changes_write_json(const struct comparison *comparison, const struct notes *notes,
			const struct changes_style *style, struct output *output)
{
	struct json_writer json = { output };

	json_open(&json, NULL, '{');
	notes_write_json(notes, &json);
	json_open(&json, "events", '[');
	vector_each(event, &comparison->events)
		event_write(event, style, &json);
	json_close(&json, ']');
	json_close(&json, '}');
	output_char(output, '\n');
}
