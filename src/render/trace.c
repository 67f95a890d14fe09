#include "render/trace.h"

#include <ctype.h>
#include <traceevent/event-parse.h>

#include "base/dynamic.h"
#include "base/text.h"
#include "session/symbolize.h"
#include "wire/tracing.h"

/*
 * The library follows offsets and lengths in a payload without checking them. Each has 16 bits, and
 * may count from the end of its field, so this many bytes keep every such read within our copy.
 */
enum { FIELD_LIMIT = 1 << 16, PAYLOAD_ROOM = 3 * FIELD_LIMIT + 1 };

/* clang-format off */
#define TRACE_FUNCTIONS(each)                                                            \
	each(tep_alloc) each(tep_free) each(tep_set_file_bigendian)                      \
	each(tep_set_long_size) each(tep_set_page_size) each(tep_set_function_resolver)  \
	each(tep_set_loglevel) each(tep_parse_event) each(tep_parse_printk_formats)      \
	each(tep_find_event) each(tep_find_field) each(tep_data_type)                    \
	each(tep_print_event) each(tep_print_field)                                      \
	each(trace_seq_init) each(trace_seq_reset) each(trace_seq_destroy)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(name) *(name);
#define AS_ROW(name) DYNAMIC_FUNCTION(struct trace_library, name),

struct trace_library {
	TRACE_FUNCTIONS(AS_MEMBER)
};

static const struct dynamic_function trace_functions[] = { TRACE_FUNCTIONS(AS_ROW) };
static const struct dynamic_library trace_library = {
	"printing a tracepoint's fields",
	{ "libtraceevent.so.1" },
	"libtraceevent1",
	trace_functions,
	COUNT_OF(trace_functions),
};

struct trace_printer {
	struct trace_library library;
	struct session *session;
	struct tep_handle *formats;
	struct trace_seq text;
	struct tep_record record; /* of the payload */
	uint8_t payload[PAYLOAD_ROOM];
};

/* For %ps and its kin. It gives the function's name, and moves the address to its start. */
static char *function_resolve(void *context, unsigned long long *address, char **dso)
{
	struct session *session = context;
	const struct location *location;
	const struct function *function;

	*dso = NULL;
	if (error_discard(session_locate(session, *address, &location)) ||
	    error_discard(names_function(session, location, &function)) ||
	    function->kind != FUNCTION_NAMED)
		return NULL;
	*address -= location->offset - function->start;
	return (char *)function->name;
}

static void skip_quoted(struct cursor *text, uint8_t quote)
{
	for (uint8_t next; (next = cursor_u8(text)) != quote && !text->failed;) {
		if (next == '\\')
			cursor_u8(text);
	}
}

/* Whether the text begins with a number that is not zero, or with the size of a type. */
static bool is_safe_divisor(struct cursor text)
{
	char start[16] = "";

	memcpy(start, text.at, MIN(cursor_left(&text), sizeof(start) - 1));
	const char *divisor = start + strspn(start, " ");
	if (text_after(divisor, "sizeof("))
		return !strstr(divisor, "REC");
	return isdigit((unsigned char)*divisor) && strtoull(divisor, NULL, 0) != 0;
}

/*
 * The library divides without looking. If a divisor could be zero, it is given the format without
 * its "print fmt", and then prints each field by name.
 */
static size_t format_safe_size(struct bytes format)
{
	static const char label[] = "print fmt:";
	const uint8_t *print = memmem(format.data, format.size, label, sizeof(label) - 1);
	struct cursor text = cursor_over(format.data, format.size);

	cursor_take(&text, print ? (size_t)(print - format.data) : 0);
	size_t fields_size = format.size - cursor_left(&text);
	while (cursor_left(&text)) {
		uint8_t next = cursor_u8(&text);

		if (next == '"' || next == '\'')
			skip_quoted(&text, next);
		else if ((next == '/' || next == '%') && !is_safe_divisor(text))
			return fields_size;
	}
	return format.size;
}

static struct error *formats_load(struct trace_printer *printer)
{
	const struct trace_library *library = &printer->library;
	struct tracing_walk walk = tracing_walk_begin(printer->session->recording->tracing_data);

	library->tep_set_loglevel(TEP_LOG_NONE);
	TRY_ALLOCATE(printer->formats = library->tep_alloc());
	library->trace_seq_init(&printer->text);
	library->tep_set_file_bigendian(printer->formats,
					walk.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	library->tep_set_long_size(printer->formats, walk.long_size == 4 ? 4 : 8);
	library->tep_set_page_size(printer->formats, (int)(walk.page_size & INT32_MAX));
	library->tep_set_function_resolver(printer->formats, function_resolve, printer->session);
	/* A format that the library cannot parse costs only that tracepoint's text. */
	for (struct tracepoint_format format; tracing_walk_next(&walk, &format);)
		library->tep_parse_event(printer->formats, (const char *)format.text.data,
					 format_safe_size(format.text), format.system);
	if (walk.printk_formats.size == 0)
		return NULL;
	AUTO_FREE char *strings =
		strndup((const char *)walk.printk_formats.data, walk.printk_formats.size);
	TRY_ALLOCATE(strings);
	library->tep_parse_printk_formats(printer->formats, strings);
	return NULL;
}

static struct error *trace_printer_open(struct session *session, struct trace_printer **result)
{
	struct trace_printer *printer = calloc(1, sizeof(*printer));

	TRY_ALLOCATE(printer);
	printer->session = session;
	struct error *error = dynamic_load(&trace_library, &printer->library);
	if (!error)
		error = formats_load(printer);
	if (error)
		trace_printer_close(printer);
	else
		*result = printer;
	return error;
}

static bool fields_fit(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    field->offset > FIELD_LIMIT - field->size)
			return false;
	}
	return true;
}

/* Takes a copy of the sample's payload. `format` is NULL if there is none that suits it. */
static struct error *payload_load(struct trace_printer **handle, struct session *session,
				  const struct item *item, struct tep_event **format)
{
	struct bytes raw = item->sample->raw;

	if (!*handle)
		TRY(trace_printer_open(session, handle));
	struct trace_printer *printer = *handle;
	const struct trace_library *library = &printer->library;
	struct tep_event *event = library->tep_find_event(
		printer->formats, (int)(item->event->attr.config & INT32_MAX));

	memset(printer->payload, 0, (size_t)printer->record.size);
	memcpy(printer->payload, raw.data, raw.size);
	printer->record = (struct tep_record){ .ts = item->time,
					       .size = (int)raw.size,
					       .data = printer->payload,
					       .cpu = item->sample->sample_id.cpu };
	bool suits = event && fields_fit(event->format.common_fields) &&
		     fields_fit(event->format.fields) &&
		     library->tep_data_type(printer->formats, &printer->record) == event->id;
	*format = suits ? event : NULL;
	library->trace_seq_reset(&printer->text);
	return NULL;
}

static void printed_write(const struct trace_seq *text, struct output *output)
{
	size_t length = text->buffer ? strnlen(text->buffer, text->len) : 0;

	while (length > 0 && text->buffer[length - 1] == '\n')
		length--;
	output_bytes(output, text->buffer, length);
}

struct error *trace_write(struct trace_printer **handle, struct session *session,
			  const struct item *item, struct output *output)
{
	struct tep_event *format;

	if (!event_has_trace(&item->event->attr) || item->sample->raw.size == 0)
		return NULL;
	TRY(payload_load(handle, session, item, &format));
	if (!format) {
		output_text(output, "[no usable format in the recording]");
		return NULL;
	}
	struct trace_printer *printer = *handle;
	printer->library.tep_print_event(printer->formats, &printer->text, &printer->record, "%s",
					 TEP_PRINT_INFO);
	printed_write(&printer->text, output);
	return NULL;
}

struct error *trace_write_field(struct trace_printer **handle, struct session *session,
				const struct item *item, const char *name, struct output *output,
				bool *found)
{
	struct tep_event *format;

	TRY(payload_load(handle, session, item, &format));
	struct trace_printer *printer = *handle;
	struct tep_format_field *field =
		format ? printer->library.tep_find_field(format, name) : NULL;
	*found = field != NULL;
	if (field)
		printer->library.tep_print_field(&printer->text, printer->payload, field);
	printed_write(&printer->text, output);
	return NULL;
}

void trace_printer_close(struct trace_printer *printer)
{
	if (printer && printer->formats) {
		printer->library.trace_seq_destroy(&printer->text);
		printer->library.tep_free(printer->formats);
	}
	free(printer);
}
