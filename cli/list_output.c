#include "cli/list_output.h"

#include "base/escape.h"
#include "base/text.h"

#define NAME_WIDTH 50
#define TEXT_INDENT 8
#define PAGE_WIDTH 80

struct list_field {
	const char *key, *value;
};

static void array_start(struct list_writer *writer)
{
	if (writer->json.output)
		return;
	writer->json.output = writer->output;
	json_open(&writer->json, NULL, '[');
}

/* Fields without a value are left out. */
static void object_write(struct list_writer *writer, const struct list_field *fields, size_t count)
{
	array_start(writer);
	json_break(&writer->json, "\n");
	json_open(&writer->json, NULL, '{');
	for (size_t i = 0; i < count; i++) {
		json_break(&writer->json, "\n\t");
		json_put_optional(&writer->json, fields[i].key, fields[i].value);
	}
	json_break(&writer->json, "\n");
	json_close(&writer->json, '}');
}

static void description_write(const struct list_writer *writer, const struct listed_event *event)
{
	bool prefers_long = writer->style->long_descriptions || !event->brief;
	const char *text = prefers_long && event->description ? event->description : event->brief;
	bool with_pmu = event->topic && event->pmu && !text_equal(event->pmu, "cpu");
	AUTO_OUTPUT struct output paragraph = { 0 };

	if (!text)
		return;
	output_text(&paragraph, text);
	if (with_pmu)
		output_format(&paragraph, "%s Unit: %s", text_ends_with(text, ".") ? "" : ".",
			      event->pmu);
	if (!paragraph.size)
		return;
	output_format(writer->output, "%*s", TEXT_INDENT, "[");
	escape_filled(writer->output, output_string(&paragraph), TEXT_INDENT, PAGE_WIDTH - 1);
	output_text(writer->output, "]\n");
}

static void heading_write(struct list_writer *writer, const char *topic)
{
	if (topic && !(writer->topic && text_equal(topic, writer->topic))) {
		output_char(writer->output, '\n');
		escape_terminal(writer->output, topic);
		output_text(writer->output, ":\n");
	} else if (!topic && writer->topic) {
		output_char(writer->output, '\n');
	}
	writer->topic = topic;
}

static void event_text_write(struct list_writer *writer, const struct listed_event *event)
{
	const struct list_style *style = writer->style;
	struct output *output = writer->output;
	int width = escape_width(event->name);

	heading_write(writer, event->topic);
	output_text(output, "  ");
	escape_terminal(output, event->name);
	if (event->alias) {
		output_text(output, " OR ");
		escape_terminal(output, event->alias);
		width += 4 + escape_width(event->alias);
	}
	if (!event->topic) {
		output_repeat(output, ' ', NAME_WIDTH - width);
		output_format(output, " [%s]", event->type);
	}
	output_char(output, '\n');
	if (choice_or(style->descriptions, event->topic || style->long_descriptions))
		description_write(writer, event);
	if (style->encodings && event->encoding) {
		output_repeat(output, ' ', TEXT_INDENT);
		escape_terminal(output, event->encoding);
		output_char(output, '\n');
	}
}

/* As text, a metric or a group is laid out like a vendor's event. */
static void entry_write(struct list_writer *writer, const struct listed_event *event,
			const struct list_field *fields, size_t count)
{
	if (writer->style->json) {
		object_write(writer, fields, count);
	} else if (!writer->style->names_only) {
		event_text_write(writer, event);
	} else if (event->kind != LISTED_FORM) {
		escape_terminal(writer->output, event->name);
		output_char(writer->output, ' ');
	}
	writer->written++;
}

void list_write_event(struct list_writer *writer, const struct listed_event *event)
{
	const struct list_field fields[] = {
		{ "Unit", event->pmu },
		{ "Topic", event->topic },
		{ "EventName", event->name },
		{ "EventAlias", event->alias },
		{ "ScaleUnit", event->scale_unit },
		{ "EventType", event->type },
		{ "Deprecated", event->deprecated ? "1" : NULL },
		{ "BriefDescription", event->brief },
		{ "PublicDescription", event->description },
		{ "Encoding", event->encoding },
	};

	entry_write(writer, event, fields, COUNT_OF(fields));
}

void list_write_metric(struct list_writer *writer, const struct metric_definition *metric)
{
	const struct list_field fields[] = {
		{ "MetricGroup", metric->groups },
		{ "MetricName", metric->name },
		{ "MetricExpr", metric->expression },
		{ "MetricThreshold", metric->threshold },
		{ "ScaleUnit", metric->scale_unit },
		{ "BriefDescription", metric->brief },
		{ "PublicDescription", metric->description },
		{ "Unit", metric->pmu },
	};

	entry_write(writer,
		    &(struct listed_event){ .name = metric->name,
					    .pmu = metric->pmu,
					    .topic = "Metrics",
					    .brief = metric->brief,
					    .description = metric->description,
					    .encoding = metric->expression },
		    fields, COUNT_OF(fields));
}

void list_write_group(struct list_writer *writer, const char *name, const char *description)
{
	const struct list_field fields[] = { { "MetricGroup", name },
					     { "BriefDescription", description } };

	entry_write(writer,
		    &(struct listed_event){
			    .name = name, .topic = "Metric Groups", .brief = description },
		    fields, COUNT_OF(fields));
}

void list_finish(struct list_writer *writer)
{
	if (writer->style->json) {
		array_start(writer);
		json_break(&writer->json, "\n");
		json_close(&writer->json, ']');
	}
	if (writer->style->json || writer->style->names_only)
		output_char(writer->output, '\n');
}
