#include "render/script/json.h"

#include <time.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "session/event_kind.h"
#include "session/symbolize.h"
#include "wire/tracepoint.h"

struct sample_json {
	struct session *session;
	bool inlines, is_document;
	struct json_writer json;
	struct tracepoint_table tracepoints;
	struct output text; /* scratch */
};

struct error *sample_json_open(struct session *session, bool inlines, struct output *output,
			       struct sample_json **writer)
{
	TRY_ALLOCATE(*writer = malloc(sizeof(**writer)));
	**writer = (struct sample_json){ session, inlines, .json = { output } };
	return NULL;
}

void sample_json_begin_document(struct sample_json *writer)
{
	const struct recording *recording = writer->session->recording;
	struct json_writer *json = &writer->json;
	time_t written = (time_t)(recording->written_at / SECOND);
	char date[32] = "";
	struct tm parts;

	writer->is_document = true;
	if (gmtime_r(&written, &parts))
		strftime(date, sizeof(date), "%FT%TZ", &parts);
	json_open(json, NULL, '{');
	json_put_u64(json, "linux-perf-json-version", 1);
	json_open(json, "headers", '{');
	json_put_u64(json, "header-version", 1);
	json_put_optional(json, "captured-on", written ? date : NULL);
	json_put_optional(json, "hostname", recording->hostname);
	json_put_optional(json, "os-release", recording->os_release);
	json_put_optional(json, "arch", recording->machine);
	json_put_optional(json, "cpu-desc", recording->cpu_description);
	json_put_optional(json, "cpuid", recording->cpu_id);
	json_put_u64(json, "nrcpus-online", recording->cpus_online);
	json_put_u64(json, "nrcpus-avail", recording->cpus_available);
	json_put_optional(json, "perf-version", recording->tool_version);
	json_open(json, "cmdline", '[');
	vector_each(word, &recording->command_line)
		json_put_text(json, NULL, *word);
	json_close(json, ']');
	json_close(json, '}');
	json_open(json, "samples", '[');
}

void sample_json_end_document(struct sample_json *writer)
{
	json_break(&writer->json, "\n");
	json_close(&writer->json, ']');
	json_close(&writer->json, '}');
	output_char(writer->json.output, '\n');
}

static void frame_put(struct sample_json *writer, const struct frame *frame,
		      const struct source_frame *source)
{
	const struct function *function = source->function;
	const struct dso *dso = frame->location->dso;
	struct json_writer *json = &writer->json;

	json_open(json, NULL, '{');
	json_put_address(json, "ip", frame->address);
	json_put_optional(json, "symbol",
			  function->kind == FUNCTION_UNNAMED ? NULL : function->name);
	json_put_optional(json, "dso",
			  !dso->object	      ? NULL :
			  writer->is_document ? dso->name :
						dso->path);
	if (function->kind == FUNCTION_NAMED && !writer->is_document && !dso->is_language) {
		json_put_u64(json, "symoff", frame->location->offset - function->start);
		json_put_u64(json, "size", function->size);
	}
	if (function->kind == FUNCTION_INLINED)
		json_put_bool(json, "inlined", true);
	if (source->file) {
		json_put_text(json, "file", source->file);
		json_put_u64(json, "line", source->line);
	}
	json_close(json, '}');
}

static struct error *stack_put(struct sample_json *writer, const struct item *item)
{
	json_open(&writer->json, "callchain", '[');
	for (const struct frame *frame = item->frames; frame < item->frames + item->frame_count;
	     frame++) {
		struct source_frames source;

		TRY(names_frames(writer->session, frame->location, writer->inlines, &source));
		for (uint32_t i = 0; i < source.count; i++)
			frame_put(writer, frame, &source.frames[i]);
	}
	json_close(&writer->json, ']');
	return NULL;
}

static void integer_put(struct json_writer *json, const char *key, bool is_signed, uint64_t value)
{
	if (is_signed)
		json_put_i64(json, key, (int64_t)value);
	else
		json_put_u64(json, key, value);
}

static void field_put(struct sample_json *writer, const struct tracepoint_field *field,
		      struct bytes raw)
{
	struct json_writer *json = &writer->json;

	if (field->kind == FIELD_INTEGER) {
		integer_put(json, field->name, field->is_signed, field_integer(field, raw));
	} else if (field->kind == FIELD_STRING) {
		struct bytes text = field_string(field, raw);

		writer->text.size = 0;
		output_bytes(&writer->text, text.data, text.size);
		json_put_text(json, field->name, output_string(&writer->text));
	} else {
		json_open(json, field->name, '[');
		for (size_t i = 0; i < field_element_count(field, raw); i++)
			integer_put(json, NULL, field->is_signed, field_element(field, raw, i));
		json_close(json, ']');
	}
}

static struct error *fields_put(struct sample_json *writer, const struct item *item)
{
	const struct tracepoint *tracepoint;

	TRY(tracepoint_of(&writer->tracepoints, writer->session->recording, item->event,
			  &tracepoint));
	if (!tracepoint->name)
		return NULL;
	if (!writer->is_document) {
		json_put_text(&writer->json, "tracepoint", tracepoint->name);
		json_open(&writer->json, "fields", '{');
	}
	vector_each(field, &tracepoint->fields)
		field_put(writer, field, item->sample->raw);
	if (!writer->is_document)
		json_close(&writer->json, '}');
	return NULL;
}

static void details_put(struct json_writer *json, const struct item *item)
{
	const struct sample *sample = item->sample;
	uint64_t type = item->event->attr.sample_type;

	json_put_text(json, "event", item->event->name);
	json_put_u64(json, "period", item->period);
	json_put_address(json, "ip", sample->ip);
	json_put_bool(json, "has_stack", recorded_has_stacks(item->event));
	if (type & PERF_SAMPLE_ADDR)
		json_put_address(json, "addr", sample->address);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		json_put_address(json, "phys_addr", sample->physical_address);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		json_put_u64(json, "weight", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		json_put_address(json, "data_src", sample->data_source);
	if (!(type & PERF_SAMPLE_BRANCH_STACK))
		return;
	json_open(json, "brstack", '[');
	for (size_t i = 0; i < sample->branch_count; i++) {
		json_open(json, NULL, '{');
		json_put_address(json, "from", sample->branches[i].from);
		json_put_address(json, "to", sample->branches[i].to);
		json_put_bool(json, "mispred", sample->branches[i].flags & 1);
		json_put_bool(json, "predicted", sample->branches[i].flags & 2);
		json_put_u64(json, "cycles", sample->branches[i].flags >> 4 & 0xffff);
		json_close(json, '}');
	}
	json_close(json, ']');
}

struct error *sample_json_add(struct sample_json *writer, const struct item *item)
{
	struct json_writer *json = &writer->json;

	if (writer->is_document)
		json_break(json, "\n");
	else
		*json = (struct json_writer){ json->output, .compact = true };
	json_open(json, NULL, '{');
	json_put_u64(json, "timestamp", item->time);
	json_put_i64(json, "pid", item->task->pid);
	json_put_i64(json, "tid", item->task->tid);
	if (item->sample->sample_id.cpu >= 0)
		json_put_u64(json, "cpu", (uint32_t)item->sample->sample_id.cpu);
	json_put_text(json, "comm", item->task->name);
	if (!writer->is_document)
		details_put(json, item);
	TRY(stack_put(writer, item));
	TRY(fields_put(writer, item));
	json_close(json, '}');
	output_repeat(json->output, '\n', !writer->is_document);
	return output_flush(&writer->text);
}

void sample_json_close(struct sample_json *writer)
{
	if (!writer)
		return;
	tracepoint_table_free(&writer->tracepoints);
	output_free(&writer->text);
	free(writer);
}
