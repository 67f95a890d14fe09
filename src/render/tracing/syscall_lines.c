/* A line, or a JSON object, for each call, tracepoint and page fault. */
#include "base/escape.h"
#include "render/tracing/durations.h"
#include "render/tracing/syscall_values.h"
#include "render/tracing/syscalls.h"
#include "session/symbolize.h"

enum { RESULT_COLUMN = 69, STACK_INDENT = 39 };

/* `time` is NULL for a call whose start was not seen, and `duration` unless both ends were. */
static void head_write(struct trace_writer *writer, const char *type, const struct task *task,
		       const uint64_t *time, const uint64_t *duration)
{
	uint64_t shown = time ? *time - (writer->whole_times ? 0 : MIN(writer->origin, *time)) : 0;
	struct output *output = writer->output;
	struct json_writer *json = writer->json;

	writer->line.size = 0;
	if (json) {
		json_break(json, "\n");
		json_open(json, NULL, '{');
		json_put_text(json, "type", type);
		if (time)
			json_put_ms(json, "time_ms", shown);
		if (duration)
			json_put_ms(json, "duration_ms", *duration);
		json_put_i64(json, "pid", task->pid);
		json_put_i64(json, "tid", task->tid);
		json_put_text(json, "comm", task->name);
		return;
	}
	if (time)
		milliseconds_write(output, shown, 10);
	else
		output_text(output, "         ?");
	if (duration) {
		output_text(output, " (");
		milliseconds_write(output, *duration, 6);
	}
	output_text(output, duration ? " ms): " : writer->has_durations ? " (         ): " : " ");
	escape_terminal(output, task->name);
	output_char(output, '/');
	output_signed(output, task->tid);
	output_char(output, ' ');
}

static void frame_write(struct trace_writer *writer, const struct function *function)
{
	if (writer->json) {
		json_put_text(writer->json, NULL, function->name);
		return;
	}
	output_repeat(writer->output, ' ', STACK_INDENT);
	escape_terminal(writer->output, function->name);
	if (function->kind != FUNCTION_CUT) {
		output_text(writer->output, " (");
		escape_terminal(writer->output, function->dso->path);
		output_char(writer->output, ')');
	}
	output_char(writer->output, '\n');
}

/* Ends the line or the object, with the stack of `item` if there is one. */
static struct error *tail_write(struct trace_writer *writer, struct session *session,
				const struct item *item, bool kernel_frames)
{
	bool has_stack =
		item && writer->max_stack &&
		item->event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);

	if (!writer->json)
		output_char(writer->output, '\n');
	else if (has_stack)
		json_open(writer->json, "stack", '[');
	for (uint32_t i = 0, shown = 0; has_stack && i < item->frame_count; i++) {
		const struct function *function;

		if (item->frames[i].location->dso->in_kernel && !kernel_frames)
			continue;
		if (shown++ == writer->max_stack)
			break;
		TRY(names_function(session, item->frames[i].location, &function));
		frame_write(writer, function);
	}
	if (writer->json && has_stack)
		json_close(writer->json, ']');
	if (writer->json)
		json_close(writer->json, '}');
	return writer->line.failure || writer->word.failure ? error_no_memory() : NULL;
}

/* Adds `word` to the arguments of the line or the object. */
static void word_put(struct trace_writer *writer, const char *name)
{
	struct output *line = &writer->line;

	if (writer->json) {
		json_put_text(writer->json, name, output_string(&writer->word));
	} else {
		if (line->size && line->data[line->size - 1] != '(')
			output_text(line, ", ");
		output_text(line, name);
		output_text(line, ": ");
		output_text(line, output_string(&writer->word));
	}
	writer->word.size = 0;
}

static void arguments_begin(struct trace_writer *writer, const char *name)
{
	if (writer->json) {
		json_put_text(writer->json, "name", name);
		json_open(writer->json, "args", '{');
		return;
	}
	output_text(&writer->line, name);
	output_char(&writer->line, '(');
}

static void arguments_end(struct trace_writer *writer)
{
	if (writer->json) {
		json_close(writer->json, '}');
		return;
	}
	output_char(&writer->line, ')');
	escape_terminal(writer->output, output_string(&writer->line));
}

/* The whole strings as they are, so that a program need not undo the quoting of "args". */
static void strings_write_json(struct json_writer *json, const struct call *call)
{
	json_open(json, "strings", '{');
	for (unsigned i = 0; i < call->syscall->argument_count; i++) {
		if (call->syscall->arguments[i].kind == ARGUMENT_STRING && call->texts[i] &&
		    !(call->cuts & 1U << i))
			json_put_text(json, call->syscall->arguments[i].name, call->texts[i]);
	}
	json_close(json, '}');
}

struct error *trace_call_write(struct trace_writer *writer, const struct call *call,
			       struct session *session, const struct item *item)
{
	struct task task = { .pid = call->pid, .tid = call->tid, .name = call->thread_name };
	char buffer[NUMBERED_NAME_SIZE];

	head_write(writer, "call", &task, call->has_start ? &call->time : NULL,
		   call->has_start && call->has_end ? &call->duration : NULL);
	if (!call->has_start)
		output_text(&writer->line, " ... [continued]: ");
	arguments_begin(writer, syscall_name(call->syscall, call->number, call->is_32_bit, buffer));
	for (unsigned i = 0; call->has_start && i < call->syscall->argument_count; i++) {
		if (!writer->json && argument_is_blank(call, i))
			continue;
		argument_write(&writer->word, writer->arch, call, i);
		word_put(writer, call->syscall->arguments[i].name);
	}
	arguments_end(writer);
	if (writer->json) {
		strings_write_json(writer->json, call);
		if (call->has_end)
			json_put_i64(writer->json, "result", call->result);
		if (call_error(call))
			json_put_text(writer->json, "errno",
				      errno_name(writer->arch, call_error(call), buffer));
	} else {
		output_repeat(writer->output, ' ', RESULT_COLUMN - (ptrdiff_t)writer->line.size);
		output_text(writer->output, " = ");
		result_write(writer->output, writer->arch, call);
	}
	return tail_write(writer, session, item, writer->kernel_frames);
}

static void field_write(struct output *output, const struct tracepoint_field *field,
			struct bytes raw)
{
	uint64_t value = field_integer(field, raw);

	if (field->kind == FIELD_STRING) {
		struct bytes string = field_string(field, raw);

		quoted_write(output, (const char *)string.data, string.size);
	} else if (field->kind == FIELD_ARRAY) {
		output_char(output, '[');
		for (size_t i = 0; i < field_element_count(field, raw); i++) {
			output_text(output, i ? ", " : "");
			address_write(output, field_element(field, raw, i));
		}
		output_char(output, ']');
	} else if (field->is_signed) {
		output_signed(output, (int64_t)value);
	} else if (strchr(field->type, '*') || value >> 63) {
		address_write(output, value);
	} else {
		output_decimal(output, value, 0);
	}
}

struct error *trace_event_write(struct trace_writer *writer, const struct tracepoint *format,
				struct session *session, const struct item *item)
{
	head_write(writer, "event", item->task, &item->time, NULL);
	arguments_begin(writer, item->event->name);
	vector_each(field, &format->fields) {
		if (field->is_common)
			continue;
		field_write(&writer->word, field, item->sample->raw);
		word_put(writer, field->name);
	}
	arguments_end(writer);
	return tail_write(writer, session, item, true);
}

struct error *trace_fault_write(struct trace_writer *writer, bool is_major, struct session *session,
				const struct item *item)
{
	const char *type = is_major ? "majfault" : "minfault";
	const struct function *function;
	const struct location *target;

	TRY(names_function(session, item->location, &function));
	TRY(session_locate(session, item->sample->address, &target));
	head_write(writer, type, item->task, &item->time, &(uint64_t){ 0 });
	address_write(&writer->word, item->sample->address);
	if (writer->json) {
		json_put_text(writer->json, "function", function->name);
		word_put(writer, "address");
		return tail_write(writer, session, item, true);
	}
	output_format(&writer->line, "%s [%s+0x", type, function->name);
	output_hex(&writer->line, item->location->offset - function->start, 0);
	output_text(&writer->line, "] => ");
	if (target->dso->object) {
		writer->word.size = 0;
		output_format(&writer->word, "%s@", target->dso->path);
		address_write(&writer->word, target->offset);
	}
	output_format(&writer->line, "%s (%c%c)", output_string(&writer->word),
		      target->dso->object ? 'x' : '?', item->location->dso->in_kernel ? 'k' : '.');
	writer->word.size = 0;
	escape_terminal(writer->output, output_string(&writer->line));
	return tail_write(writer, session, item, true);
}

void trace_writer_free(struct trace_writer *writer)
{
	output_free(&writer->line);
	output_free(&writer->word);
}
