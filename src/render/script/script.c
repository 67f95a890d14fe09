#include "render/script/script.h"

#include "base/escape.h"
#include "render/script/writer.h"
#include "render/trace.h"
#include "session/event_kind.h"

static struct event_layout layout_of(const struct script_options *options,
				     const struct recorded_event *event)
{
	bool with_stacks = !options->hide_stacks && recorded_has_stacks(event);
	uint64_t fields = fields_of_event(&options->fields, &event->attr, with_stacks);

	return (struct event_layout){
		.fields = fields,
		.hidden = field_choice_hides(&options->fields, &event->attr),
		.has_stacks = with_stacks && (fields & FIELD(IP)),
	};
}

bool script_needs_stacks(const struct script_options *options, const struct recording *recording)
{
	vector_each(event, &recording->events) {
		if (layout_of(options, *event).has_stacks)
			return true;
	}
	return false;
}

/* A pipe can bring more events at any time. */
static struct error *layouts_update(struct script *script)
{
	const struct recording *recording = script->session->recording;

	while (script->layouts.count < recording->events.count) {
		const struct recorded_event *event = recording->events.items[script->layouts.count];

		if (!recorded_is_dummy(event))
			script->name_width = MAX(script->name_width, escape_width(event->name));
		TRY(vector_push(&script->layouts, layout_of(script->options, event)));
	}
	return NULL;
}

struct error *script_open(const struct script_options *options, struct session *session,
			  struct script **script)
{
	TRY(field_choice_check(&options->fields, session->recording));
	TRY_ALLOCATE(*script = calloc(1, sizeof(**script)));
	(*script)->options = options;
	(*script)->session = session;
	return NULL;
}

static struct error *trace_field_write(struct script *script, const struct item *item,
				       struct output *output)
{
	script->scratch.size = 0;
	TRY(trace_write(&script->traces, script->session, item, &script->scratch));
	escape_terminal(output, output_string(&script->scratch));
	return output_flush(&script->scratch);
}

static struct error *sample_write(struct script *script, const struct item *item,
				  const struct event_layout *layout, struct output *output)
{
	uint64_t fields = layout->fields;

	head_write(script, item, layout, output);
	if (fields & FIELD(PERIOD)) {
		output_decimal(output, item->period, 10);
		output_char(output, ' ');
	}
	if (fields & FIELD(EVENT)) {
		escape_padded(output, item->event->name, script->name_width);
		output_text(output, ": ");
	}
	if (fields & FIELD(TRACE))
		TRY(trace_field_write(script, item, output));
	TRY(details_write_before(script, item, fields, output));
	if (fields & FIELD(IP))
		TRY((layout->has_stacks ? stack_write : ip_write)(script, item, fields, output));
	TRY(details_write_after(script, item, fields, output));
	TRY(code_write(script, item, fields, output));
	output_char(output, '\n');
	return NULL;
}

struct error *script_write(struct script *script, const struct item *item, struct output *output)
{
	TRY(layouts_update(script));
	const struct event_layout *layout =
		item->event ? &script->layouts.items[item->event->index] : NULL;

	if (item->kind != ITEM_SAMPLE)
		TRY(count_lines_add(&script->counts, script->session->recording, item->record,
				    output));
	if (item->kind != ITEM_SAMPLE)
		record_write(script, item, layout, output);
	else if (layout && !layout->hidden)
		TRY(sample_write(script, item, layout, output));
	return NULL;
}

void script_close(struct script *script)
{
	if (!script)
		return;
	vector_each(texts, &script->frame_texts)
		vector_free(&texts->by_location);
	vector_free(&script->frame_texts);
	vector_free(&script->layouts);
	arena_free(&script->arena);
	output_free(&script->scratch);
	trace_printer_close(script->traces);
	count_lines_free(&script->counts);
	disassembler_close(script->disassembler);
	sources_free(&script->sources);
	free(script);
}
