/* Ids count from 1, so a location's or a mapping's is the session's plus one. */
#include "render/export/pprof.h"

#include <errno.h>

#include "base/escape.h"
#include "base/interner.h"
#include "render/export/gzip.h"
#include "render/export/protobuf.h"
#include "render/frame_name.h"

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

enum { PAGE = 4096, FILE_SPACING_BITS = 36 };

/* What the locations in one module have shown. */
struct mapping {
	bool used, has_names, has_lines;
	uint64_t first, last; /* offsets */
};

/* A failure to add a string is kept in `profile`, like that of any write, and checked at the end.
 */
struct encoder {
	const struct session *session;
	const struct pprof_options *options;
	struct output profile, message, part, text;
	struct interner strings;
	struct interner functions; /* keyed by function and file */
	VECTOR(struct mapping) mappings; /* by module */
	struct output labels; /* the encoded labels of `labelled` */
	struct profile_row labelled;
};

static void encoder_free(struct encoder *encoder)
{
	output_free(&encoder->profile);
	output_free(&encoder->message);
	output_free(&encoder->part);
	output_free(&encoder->text);
	output_free(&encoder->labels);
	interner_free(&encoder->strings);
	interner_free(&encoder->functions);
	vector_free(&encoder->mappings);
}

/* The index of what `text` holds, which it gives up. */
static uint32_t string_take(struct encoder *encoder)
{
	const char *text = output_string(&encoder->text);
	uint32_t id = 0;

	if (encoder->text.failure || error_discard(interner_add_text(&encoder->strings, text, &id)))
		encoder->profile.failure = ENOMEM;
	encoder->text.size = 0;
	return id;
}

/* Strings must be UTF-8, and pprof sends them to a terminal as they are. */
static uint32_t string_of(struct encoder *encoder, const char *text)
{
	escape_terminal(&encoder->text, text ? text : "");
	return string_take(encoder);
}

static const struct recorded_event *event_at(const struct encoder *encoder, uint32_t index)
{
	return encoder->session->recording->events.items[index];
}

static void type_write(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
	protobuf_number(&encoder->message, TYPE_NAME, string_of(encoder, name));
	protobuf_number(&encoder->message, TYPE_UNIT, string_of(encoder, unit));
	protobuf_nest(&encoder->profile, field, &encoder->message);
}

/* Stores know processor time as "cpu", which only one of several events could be called. */
static const char *type_name(const struct encoder *encoder, const struct recorded_event *event)
{
	return recorded_is_clock(event) && encoder->options->events->list.count == 1 ? "cpu" :
										       event->name;
}

static void event_type_write(struct encoder *encoder, unsigned field, uint32_t index)
{
	const struct recorded_event *event = event_at(encoder, index);

	type_write(encoder, field, type_name(encoder, event),
		   recorded_counts_time(event) ? "nanoseconds" : "count");
}

static void types_write(struct encoder *encoder, const struct profile *profile)
{
	const struct event_indexes *events = encoder->options->events;

	type_write(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (events->list.count == 0) {
		type_write(encoder, PROFILE_SAMPLE_TYPE, "period", "count");
		return;
	}
	vector_each(event, &events->list)
		event_type_write(encoder, PROFILE_SAMPLE_TYPE, *event);

	uint32_t first = events->list.items[0];
	struct weight total = profile->totals.items[first];
	event_type_write(encoder, PROFILE_PERIOD_TYPE, first);
	protobuf_number(&encoder->profile, PROFILE_PERIOD, total.period / total.samples);
	protobuf_number(&encoder->profile, PROFILE_DEFAULT_TYPE,
			string_of(encoder, type_name(encoder, event_at(encoder, first))));
}

static void context_write(struct encoder *encoder)
{
	const struct recorded_clock *clock = &encoder->session->recording->clock;
	struct time_span extent = encoder->options->extent;

	if (clock->wall_time)
		protobuf_number(&encoder->profile, PROFILE_TIME,
				clock->wall_time + extent.first - clock->time);
	protobuf_number(&encoder->profile, PROFILE_DURATION, extent.last - extent.first);
	vector_each(note, &encoder->options->notes->list)
		protobuf_number(&encoder->profile, PROFILE_COMMENT,
				string_of(encoder, note->message));
}

static void label_write(struct encoder *encoder, const char *key, unsigned field, uint64_t value)
{
	protobuf_number(&encoder->part, LABEL_KEY, string_of(encoder, key));
	protobuf_number(&encoder->part, field, value);
	protobuf_nest(&encoder->labels, SAMPLE_LABEL, &encoder->part);
}

static void labels_update(struct encoder *encoder, const struct profile_row *row)
{
	const struct task *task = encoder->session->tasks.items[row->task];

	if (encoder->labels.size && encoder->labelled.task == row->task &&
	    encoder->labelled.event == row->event)
		return;
	encoder->labelled = *row;
	encoder->labels.size = 0;
	label_write(encoder, "thread", LABEL_TEXT, string_of(encoder, task->name));
	label_write(encoder, "process", LABEL_TEXT, string_of(encoder, task->process_name));
	label_write(encoder, "pid", LABEL_NUMBER, (uint64_t)task->pid);
	label_write(encoder, "tid", LABEL_NUMBER, (uint64_t)task->tid);
	if (encoder->options->events->list.count > 1)
		label_write(encoder, "event", LABEL_TEXT,
			    string_of(encoder, event_at(encoder, row->event)->name));
}

static void sample_write(struct encoder *encoder, const struct trie *stacks,
			 const struct profile_row *row)
{
	for (uint32_t stack = row->stack; stack != TRIE_ROOT; stack = trie_parent(stacks, stack))
		output_uleb(&encoder->part, (uint64_t)trie_value(stacks, stack) + 1);
	protobuf_nest(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);

	output_uleb(&encoder->part, row->weight.samples);
	vector_each(event, &encoder->options->events->list)
		output_uleb(&encoder->part, *event == row->event ? row->weight.period : 0);
	protobuf_nest(&encoder->message, SAMPLE_VALUES, &encoder->part);

	labels_update(encoder, row);
	output_bytes(&encoder->message, encoder->labels.data, encoder->labels.size);
	protobuf_nest(&encoder->profile, PROFILE_SAMPLE, &encoder->message);
}

static struct error *function_of(struct encoder *encoder, const struct source_frame *frame,
				 uint32_t *id)
{
	uint64_t key[] = { frame->function->id, (uintptr_t)frame->file };
	size_t known = encoder->functions.entries.count;

	TRY(interner_add(&encoder->functions, key, sizeof(key), id));
	if ((*id)++ < known)
		return NULL;
	frame_name_write(frame->function, &encoder->text);
	protobuf_number(&encoder->part, FUNCTION_NAME, string_take(encoder));
	protobuf_number(&encoder->part, FUNCTION_ID, *id);
	protobuf_number(&encoder->part, FUNCTION_FILE, string_of(encoder, frame->file));
	protobuf_nest(&encoder->profile, PROFILE_FUNCTION, &encoder->part);
	return NULL;
}

/*
 * A file is at another address in each process, so each gets a range of its own, from which a
 * reader works out the offset. The offsets of other code are its addresses.
 */
static uint64_t module_base(const struct module *module)
{
	return module->in_kernel || module->is_jit ?
		       0 :
		       (uint64_t)(module->id + 1) << FILE_SPACING_BITS;
}

static void mapping_include(struct mapping *mapping, uint64_t offset,
			    const struct source_frame *frame)
{
	mapping->first = mapping->used ? MINIMUM(mapping->first, offset) : offset;
	mapping->last = MAXIMUM(mapping->last, offset);
	mapping->used = true;
	mapping->has_names |= frame->function->kind == FUNCTION_NAMED;
	mapping->has_lines |= frame->file != NULL;
}

static struct error *location_write(struct encoder *encoder, const struct location *location,
				    struct source_frames source)
{
	const struct module *module = location->module;
	uint64_t address = location->offset - location->is_return;

	protobuf_number(&encoder->message, LOCATION_ID, (uint64_t)location->id + 1);
	if (module->object) {
		mapping_include(&encoder->mappings.items[module->id], address,
				&source.frames[source.count - 1]);
		address += module_base(module);
		protobuf_number(&encoder->message, LOCATION_MAPPING, (uint64_t)module->id + 1);
	}
	protobuf_number(&encoder->message, LOCATION_ADDRESS, location->cut ? 0 : address);
	for (uint32_t i = encoder->options->inlines ? 0 : source.count - 1; i < source.count; i++) {
		uint32_t function;

		TRY(function_of(encoder, &source.frames[i], &function));
		protobuf_number(&encoder->part, LINE_FUNCTION, function);
		protobuf_number(&encoder->part, LINE_NUMBER, source.frames[i].line);
		protobuf_nest(&encoder->message, LOCATION_LINE, &encoder->part);
	}
	protobuf_nest(&encoder->profile, PROFILE_LOCATION, &encoder->message);
	return NULL;
}

static void mapping_write(struct encoder *encoder, const struct module *module)
{
	const struct mapping *mapping = &encoder->mappings.items[module->id];
	struct output *message = &encoder->message;
	uint64_t base = module_base(module), first = mapping->first / PAGE * PAGE;

	if (!mapping->used)
		return;
	struct build_id id = object_build_id(module->object);
	protobuf_number(message, MAPPING_ID, (uint64_t)module->id + 1);
	protobuf_number(message, MAPPING_START, base + first);
	protobuf_number(message, MAPPING_LIMIT, base + mapping->last + 1);
	protobuf_number(message, MAPPING_OFFSET, base ? first : 0);
	protobuf_number(message, MAPPING_FILE, string_of(encoder, module->path));
	protobuf_number(message, MAPPING_BUILD_ID, string_of(encoder, build_id_format(&id).text));
	protobuf_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_names);
	protobuf_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf_number(message, MAPPING_HAS_INLINES,
			mapping->has_lines && encoder->options->inlines);
	protobuf_nest(&encoder->profile, PROFILE_MAPPING, message);
}

/* Readers take the first mapping for the program: the file that the busiest stack's process is
 * named after. */
static const struct module *program_find(const struct profile *profile)
{
	const struct profile_row *busiest = profile->rows.items;

	if (!busiest)
		return NULL;
	vector_each(row, &profile->rows)
		busiest = row->weight.samples > busiest->weight.samples ? row : busiest;
	const char *name = profile->session->tasks.items[busiest->task]->process_name;
	vector_each(module, &profile->session->modules) {
		if (text_after((*module)->name, name))
			return *module;
	}
	return NULL;
}

static struct error *code_write(struct encoder *encoder, const struct profile *profile)
{
	struct session *session = profile->session;

	TRY(names_prepare(session, NAMES_SOURCE));
	TRY(vector_extend(&encoder->mappings, session->modules.count));
	vector_each(location, &session->locations) {
		struct source_frames source;

		TRY(names_source(session, *location, &source));
		TRY(location_write(encoder, *location, source));
	}
	const struct module *program = program_find(profile);
	if (program)
		mapping_write(encoder, program);
	vector_each(module, &session->modules) {
		if (*module != program)
			mapping_write(encoder, *module);
	}
	return NULL;
}

struct error *pprof_write(const struct profile *profile, const struct pprof_options *options,
			  struct output *output)
{
	CLEANUP(encoder_free) struct encoder encoder = { profile->session, options };

	string_of(&encoder, ""); /* the format fixes it as the first */
	types_write(&encoder, profile);
	context_write(&encoder);
	vector_each(row, &profile->rows) {
		if (events_position(options->events, row->event) != NO_ID)
			sample_write(&encoder, &profile->stacks, row);
	}
	TRY(code_write(&encoder, profile));
	vector_each(string, &encoder.strings.entries)
		protobuf_bytes(&encoder.profile, PROFILE_STRING, string->data, string->size);
	TRY(output_flush(&encoder.labels));
	TRY(output_flush(&encoder.profile));
	return gzip_write((struct bytes){ (uint8_t *)encoder.profile.data, encoder.profile.size },
			  profile->session->pool, output);
}
