/* The ids in each table count from 1 in the table's order, or Parca refuses the profile. */
#include "render/export/pprof.h"

#include <errno.h>

#include "analysis/frame_name.h"
#include "base/escape.h"
#include "base/interner.h"
#include "base/protobuf.h"
#include "render/export/gzip.h"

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
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_IS_FOLDED };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

enum { PAGE = 4096, FILE_SPACING_BITS = 36 };

/* The mapping's properties, gathered from the locations in its dso. */
struct mapping {
	uint32_t id; /* 0 if no sample needs it */
	bool used, has_names, has_lines;
	uint64_t first, last; /* offsets */
};

/* A failure to add a string is kept in `rest`, like that of a write. */
struct pprof {
	const struct profile *profile;
	struct session *session;
	struct pprof_options options;
	struct gzip gzip;
	struct output samples; /* the first fields, which are compressed while names are found */
	struct output rest;
	struct output message, part, text;
	struct interner strings;
	struct interner functions; /* keyed by function, file and start line */
	VECTOR(struct mapping) mappings; /* by dso */
	/* The session also has the locations of samples that were filtered out. */
	VECTOR(uint32_t) location_ids; /* by the session's; 0 if no sample needs it */
	VECTOR(const struct location *) locations; /* with room for all of the session's */
	struct output labels; /* the encoded labels of `labelled` */
	struct profile_row labelled;
};

/* Never NULL, even if it is empty. */
static struct bytes bytes_of(struct output *output)
{
	return (struct bytes){ (const uint8_t *)output_string(output), output->size };
}

/* The index of what `text` holds, which it gives up. */
static uint32_t string_take(struct pprof *pprof)
{
	const char *text = output_string(&pprof->text);
	uint32_t id = 0;

	if (pprof->text.failure || error_discard(interner_add_text(&pprof->strings, text, &id)))
		pprof->rest.failure = ENOMEM;
	pprof->text.size = 0;
	return id;
}

/* Strings must be UTF-8, and pprof sends them to a terminal as they are. */
static uint32_t string_of(struct pprof *pprof, const char *text)
{
	escape_terminal(&pprof->text, text ? text : "");
	return string_take(pprof);
}

static const struct recorded_event *event_at(const struct pprof *pprof, uint32_t index)
{
	return pprof->session->recording->events.items[index];
}

static void type_write(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	protobuf_number(&pprof->message, TYPE_NAME, string_of(pprof, name));
	protobuf_number(&pprof->message, TYPE_UNIT, string_of(pprof, unit));
	protobuf_nest(&pprof->rest, field, &pprof->message);
}

/* Stores know processor time as "cpu", which only one of several events could be called. */
static const char *type_name(const struct pprof *pprof, const struct event_sum *event)
{
	if (pprof->options.type_name)
		return pprof->options.type_name;
	return recorded_is_clock(event->first) && pprof->options.events->list.count == 1 ?
		       "cpu" :
		       event->name;
}

static void event_type_write(struct pprof *pprof, unsigned field, const struct event_sum *event)
{
	type_write(pprof, field, type_name(pprof, event),
		   recorded_counts_time(event->first) ? "nanoseconds" : "count");
}

static void types_write(struct pprof *pprof)
{
	const struct event_sums *events = pprof->options.events;
	const struct event_sum *first = events->list.items;

	type_write(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (events->list.count == 0) {
		type_write(pprof, PROFILE_SAMPLE_TYPE, "period", "count");
		return;
	}
	vector_each(event, &events->list)
		event_type_write(pprof, PROFILE_SAMPLE_TYPE, event);
	event_type_write(pprof, PROFILE_PERIOD_TYPE, first);
	protobuf_number(&pprof->rest, PROFILE_PERIOD,
			pprof->options.period ?: first->total.period / first->total.samples);
	protobuf_number(&pprof->rest, PROFILE_DEFAULT_TYPE,
			string_of(pprof, type_name(pprof, first)));
}

static void context_write(struct pprof *pprof, const struct notes *notes)
{
	const struct recorded_clock *clock = &pprof->session->recording->clock;

	if (clock->wall_time && pprof->options.start_time)
		protobuf_number(&pprof->rest, PROFILE_TIME,
				clock->wall_time + pprof->options.start_time - clock->time);
	protobuf_number(&pprof->rest, PROFILE_DURATION, pprof->options.duration);
	vector_each(note, &notes->list)
		protobuf_number(&pprof->rest, PROFILE_COMMENT, string_of(pprof, note->message));
}

static void label_write(struct pprof *pprof, const char *key, unsigned field, uint64_t value)
{
	protobuf_number(&pprof->part, LABEL_KEY, string_of(pprof, key));
	protobuf_number(&pprof->part, field, value);
	protobuf_nest(&pprof->labels, SAMPLE_LABEL, &pprof->part);
}

static void text_label_write(struct pprof *pprof, const char *key, const char *text)
{
	if (text)
		label_write(pprof, key, LABEL_TEXT, string_of(pprof, text));
}

static void labels_update(struct pprof *pprof, const struct profile_row *row)
{
	const struct task *task = pprof->session->tasks.items[row->task];
	const struct event_sums *events = pprof->options.events;

	if (pprof->labels.size && pprof->labelled.task == row->task &&
	    pprof->labelled.event == row->event && pprof->labelled.detail == row->detail)
		return;
	pprof->labelled = *row;
	pprof->labels.size = 0;
	text_label_write(pprof, "thread", task->name);
	text_label_write(pprof, "process", task->process_name);
	label_write(pprof, "pid", LABEL_NUMBER, (uint64_t)task->pid);
	label_write(pprof, "tid", LABEL_NUMBER, (uint64_t)task->tid);
	if (events->list.count > 1 || events->list.items[0].member_count > 1)
		text_label_write(pprof, "event", event_at(pprof, row->event)->name);
	if (pprof->options.cgroups) {
		text_label_write(pprof, "cgroup", pprof->options.cgroups[row->detail].path);
		text_label_write(pprof, "container", pprof->options.cgroups[row->detail].container);
	}
}

static uint32_t location_id_give(struct pprof *pprof, uint32_t location)
{
	uint32_t *id = &pprof->location_ids.items[location];

	if (!*id) {
		pprof->locations.items[pprof->locations.count++] =
			pprof->session->locations.items[location];
		*id = (uint32_t)pprof->locations.count;
	}
	return *id;
}

static void sample_write(struct pprof *pprof, const struct profile_row *row)
{
	const struct trie *stacks = &pprof->profile->stacks;
	const struct event_sums *events = pprof->options.events;
	uint32_t position = event_sums_position(events, row->event);

	for (uint32_t stack = row->stack; stack != TRIE_ROOT; stack = trie_parent(stacks, stack))
		output_uleb(&pprof->part, location_id_give(pprof, trie_value(stacks, stack)));
	protobuf_nest(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);

	output_uleb(&pprof->part, row->weight.samples);
	for (uint32_t i = 0; i < events->list.count; i++)
		output_uleb(&pprof->part, i == position ? row->weight.period : 0);
	protobuf_nest(&pprof->message, SAMPLE_VALUES, &pprof->part);

	labels_update(pprof, row);
	output_bytes(&pprof->message, pprof->labels.data, pprof->labels.size);
	protobuf_nest(&pprof->samples, PROFILE_SAMPLE, &pprof->message);
}

static struct error *function_of(struct pprof *pprof, const struct source_frame *frame,
				 uint32_t *id)
{
	uint64_t key[] = { frame->function->id, (uintptr_t)frame->file, frame->start_line };
	size_t known = pprof->functions.entries.count;

	TRY(interner_add(&pprof->functions, key, sizeof(key), id));
	if ((*id)++ < known)
		return NULL;
	frame_name_write(frame->function, &pprof->text);
	protobuf_number(&pprof->part, FUNCTION_NAME, string_take(pprof));
	protobuf_number(&pprof->part, FUNCTION_ID, *id);
	protobuf_number(&pprof->part, FUNCTION_FILE, string_of(pprof, frame->file));
	protobuf_number(&pprof->part, FUNCTION_START_LINE, frame->start_line);
	/* pprof would take a JIT's name for C++, and cut out what is in brackets. */
	if (!frame->function->dso->is_jit)
		protobuf_number(&pprof->part, FUNCTION_SYSTEM_NAME,
				string_of(pprof, frame->function->linkage_name));
	protobuf_nest(&pprof->rest, PROFILE_FUNCTION, &pprof->part);
	return NULL;
}

/*
 * A file is at another address in each process, so each gets a range of its own, from which a
 * reader works out the offset. The offsets of other code are its addresses.
 */
static uint64_t dso_base(const struct dso *dso)
{
	return dso->in_kernel || dso->is_jit || dso->is_language ?
		       0 :
		       (uint64_t)(dso->id + 1) << FILE_SPACING_BITS;
}

static void mapping_include(struct mapping *mapping, uint64_t offset,
			    const struct source_frame *frame)
{
	mapping->first = mapping->used ? MIN(mapping->first, offset) : offset;
	mapping->last = MAX(mapping->last, offset);
	mapping->used = true;
	mapping->has_names |= frame->function->kind == FUNCTION_NAMED;
	mapping->has_lines |= frame->file != NULL;
}

static struct error *location_write(struct pprof *pprof, const struct location *location,
				    struct source_frames source)
{
	const struct dso *dso = location->dso;
	uint64_t address = location->offset - location->is_return;

	protobuf_number(&pprof->message, LOCATION_ID, pprof->location_ids.items[location->id]);
	if (dso->object) {
		mapping_include(&pprof->mappings.items[dso->id], address,
				&source.frames[source.count - 1]);
		address += dso_base(dso);
		protobuf_number(&pprof->message, LOCATION_MAPPING,
				pprof->mappings.items[dso->id].id);
	}
	protobuf_number(&pprof->message, LOCATION_ADDRESS, location->cut ? 0 : address);
	protobuf_number(&pprof->message, LOCATION_IS_FOLDED,
			source.frames[source.count - 1].function->is_folded);
	for (uint32_t i = pprof->options.inlines ? 0 : source.count - 1; i < source.count; i++) {
		uint32_t function;

		TRY(function_of(pprof, &source.frames[i], &function));
		protobuf_number(&pprof->part, LINE_FUNCTION, function);
		protobuf_number(&pprof->part, LINE_NUMBER, source.frames[i].line);
		protobuf_nest(&pprof->message, LOCATION_LINE, &pprof->part);
	}
	protobuf_nest(&pprof->rest, PROFILE_LOCATION, &pprof->message);
	return NULL;
}

static void mapping_write(struct pprof *pprof, const struct dso *dso)
{
	const struct mapping *mapping = &pprof->mappings.items[dso->id];
	struct output *message = &pprof->message;
	uint64_t base = dso_base(dso), first = mapping->first / PAGE * PAGE;

	if (!mapping->used)
		return;
	struct build_id id = object_build_id(dso->object);
	protobuf_number(message, MAPPING_ID, mapping->id);
	protobuf_number(message, MAPPING_START, base + first);
	protobuf_number(message, MAPPING_LIMIT, base + mapping->last + 1);
	protobuf_number(message, MAPPING_OFFSET, base ? first : 0);
	protobuf_number(message, MAPPING_FILE, string_of(pprof, dso->path));
	protobuf_number(message, MAPPING_BUILD_ID, string_of(pprof, build_id_format(&id).text));
	protobuf_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_names);
	protobuf_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf_number(message, MAPPING_HAS_INLINES, mapping->has_lines && pprof->options.inlines);
	protobuf_nest(&pprof->rest, PROFILE_MAPPING, message);
}

/* Readers take the first mapping for the program: the file that names the busiest process. */
static const struct dso *program_find(const struct profile *profile)
{
	const struct profile_row *busiest = profile->rows.items;

	if (!busiest)
		return NULL;
	vector_each(row, &profile->rows)
		busiest = row->weight.samples > busiest->weight.samples ? row : busiest;
	const char *name = profile->session->tasks.items[busiest->task]->process_name;
	vector_each(dso, &profile->session->dsos) {
		if (text_after((*dso)->name, name))
			return *dso;
	}
	return NULL;
}

static void mapping_ids_give(struct pprof *pprof, const struct dso *program)
{
	struct mapping *mappings = pprof->mappings.items;
	uint32_t count = 0;

	vector_each(location, &pprof->locations)
		mappings[(*location)->dso->id].id = (*location)->dso->object ? NO_ID : 0;
	if (program && mappings[program->id].id)
		mappings[program->id].id = ++count;
	vector_each(mapping, &pprof->mappings) {
		if (mapping->id == NO_ID)
			mapping->id = ++count;
	}
}

static struct error *code_write(struct pprof *pprof)
{
	struct session *session = pprof->session;

	TRY(names_prepare(session, NAMES_SOURCE));
	TRY(vector_extend(&pprof->mappings, session->dsos.count));
	const struct dso *program = program_find(pprof->profile);
	mapping_ids_give(pprof, program);
	vector_each(location, &pprof->locations) {
		struct source_frames source;

		TRY(names_source(session, *location, &source));
		TRY(location_write(pprof, *location, source));
	}
	if (program)
		mapping_write(pprof, program);
	vector_each(dso, &session->dsos) {
		if (*dso != program)
			mapping_write(pprof, *dso);
	}
	return NULL;
}

struct error *pprof_open(const struct profile *profile, struct pprof_options options,
			 struct pprof **result)
{
	AUTO(pprof_close) struct pprof *pprof = calloc(1, sizeof(*pprof));

	TRY_ALLOCATE(pprof);
	*pprof = (struct pprof){ profile, profile->session, options, { profile->session->pool } };
	string_of(pprof, ""); /* the format fixes it as the first */
	TRY(vector_extend(&pprof->location_ids, profile->session->locations.count));
	TRY(vector_reserve(&pprof->locations, profile->session->locations.count));
	vector_each(row, &profile->rows) {
		if (event_sums_position(options.events, row->event) != NO_ID)
			sample_write(pprof, row);
	}
	TRY(output_flush(&pprof->labels));
	TRY(output_flush(&pprof->samples));
	TRY(gzip_add(&pprof->gzip, bytes_of(&pprof->samples)));
	*result = TAKE(pprof);
	return NULL;
}

struct error *pprof_write(struct pprof *pprof, const struct notes *notes, struct output *output)
{
	types_write(pprof);
	context_write(pprof, notes);
	TRY(code_write(pprof));
	vector_each(string, &pprof->strings.entries)
		protobuf_bytes(&pprof->rest, PROFILE_STRING, string->data, string->size);
	TRY(output_flush(&pprof->rest));
	return gzip_finish(&pprof->gzip, bytes_of(&pprof->rest), output);
}

size_t pprof_size(const struct pprof *pprof)
{
	return pprof->samples.size + pprof->rest.size;
}

void pprof_close(struct pprof *pprof)
{
	if (!pprof)
		return;
	gzip_free(&pprof->gzip);
	output_free(&pprof->samples);
	output_free(&pprof->rest);
	output_free(&pprof->message);
	output_free(&pprof->part);
	output_free(&pprof->text);
	output_free(&pprof->labels);
	interner_free(&pprof->strings);
	interner_free(&pprof->functions);
	vector_free(&pprof->mappings);
	vector_free(&pprof->location_ids);
	vector_free(&pprof->locations);
	free(pprof);
}
