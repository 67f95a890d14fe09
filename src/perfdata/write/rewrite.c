#include "perfdata/write/rewrite.h"

#include <stdio.h>

#include "base/interner.h"
#include "base/text.h"
#include "wire/chain.h"
#include "wire/encode.h"
#include "wire/sample.h"
#include "wire/tracing.h"

enum {
	RECORDS_IN_A_ROUND = 4096,
	STACK_COPY = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
	/* How many bits of each word of an attr perf 6.1 knows. */
	KNOWN_FLAGS = 38,
	KNOWN_SAMPLE_FIELDS = 25,
	KNOWN_READ_FORMATS = 5,
	KNOWN_BRANCH_KINDS = 19,
};

struct rewrite {
	const struct recording *original;
	struct recording own; /* the events as they are written, and the build ids */
	struct recording written; /* the original with those in place of its own; it owns nothing */
	size_t ids_copied;
	struct id_map formats; /* the ids of the tracepoints whose formats are at hand */
	struct interner paths; /* of the build ids */
	struct writer *writer;
	bool unwinds, keeps_trace;
	struct auxtrace_record chunk; /* the last, whose trace comes in pieces */
	struct output trace;
	uint64_t record_count;
	struct output record;
	char cpu_id[64]; /* in place of the original's, or empty */
};

static uint64_t low_bits(uint64_t word, unsigned count)
{
	return word & ((UINT64_C(1) << count) - 1);
}

bool rewrite_wants_chain(const struct rewrite *rewrite, const struct recorded_event *event)
{
	return rewrite->unwinds && (event->attr.sample_type & STACK_COPY) == STACK_COPY;
}

static struct event_attr rewrite_attr(const struct rewrite *rewrite,
				      const struct recorded_event *event)
{
	struct event_attr attr = event->attr;

	attr.flags = low_bits(attr.flags, KNOWN_FLAGS);
	attr.sample_type = low_bits(attr.sample_type, KNOWN_SAMPLE_FIELDS);
	if (!rewrite->keeps_trace)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_AUX;
	attr.read_format = low_bits(attr.read_format, KNOWN_READ_FORMATS);
	attr.branch_sample_type = low_bits(attr.branch_sample_type, KNOWN_BRANCH_KINDS);
	attr.config3 = attr.config4 = attr.aux_action = attr.reserved = 0;
	/* perf refuses a tracepoint without its format, but takes any other event by its name. */
	if (attr.type == PERF_TYPE_TRACEPOINT &&
	    id_map_get(&rewrite->formats, attr.config) == NO_ID)
		attr.type = PERF_TYPE_RAW;
	if (rewrite_wants_chain(rewrite, event)) {
		attr.sample_type =
			(attr.sample_type & ~(uint64_t)STACK_COPY) | PERF_SAMPLE_CALLCHAIN;
		attr.sample_regs_user = attr.sample_stack_user = attr.exclude_callchain_user = 0;
		attr.sample_max_stack = CHAIN_MAX_FRAMES;
	}
	return attr;
}

/* Repeated, since the original recording gains events, ids and names while a pipe is read. */
static struct error *rewrite_copy_events(struct rewrite *rewrite)
{
	struct recording *own = &rewrite->own;

	vector_each(each, &rewrite->original->events) {
		const struct recorded_event *event = *each;

		if (event->index >= own->events.count) {
			struct event_attr attr = rewrite_attr(rewrite, event);

			TRY(recording_add_event(own, &attr, "", NULL));
		}
		struct recorded_event *copy = own->events.items[event->index];
		copy->name = event->name;
		copy->leader = event->leader;
		copy->group_name = event->group_name;
		for (size_t i = copy->ids.count; i < event->ids.count; i++)
			TRY(recording_add_id(own, copy, event->ids.items[i]));
	}
	rewrite->ids_copied = rewrite->original->event_by_id.count;
	return NULL;
}

/*
 * tacho 0.1.0 stored the id of the event tables, VENDOR-FAMILY-MODEL-STEPPING, the last two in hex.
 */
static void rewrite_convert_cpu_id(struct rewrite *rewrite)
{
	const char *id = rewrite->original->cpu_id, *dash = id ? strchr(id, '-') : NULL;
	char *rest = (char *)dash;
	unsigned long numbers[3];

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (!rest || *rest != '-')
			return;
		numbers[i] = strtoul(rest + 1, &rest, i ? 16 : 10);
	}
	if (!*rest)
		snprintf(rewrite->cpu_id, sizeof(rewrite->cpu_id), "%.*s,%lu,%lu,%lu",
			 (int)(dash - id), id, numbers[0], numbers[1], numbers[2]);
}

/* The writer may look at the recording in any call, and the original's vectors may have moved. */
static struct error *rewrite_refresh(struct rewrite *rewrite)
{
	const struct recording *original = rewrite->original;

	if (original->events.count != rewrite->own.events.count ||
	    original->event_by_id.count != rewrite->ids_copied)
		TRY(rewrite_copy_events(rewrite));
	rewrite->written = *original;
	rewrite->written.events = rewrite->own.events;
	rewrite->written.event_by_id = rewrite->own.event_by_id;
	rewrite->written.build_ids = rewrite->own.build_ids;
	if (*rewrite->cpu_id)
		rewrite->written.cpu_id = rewrite->cpu_id;
	return NULL;
}

static struct error *rewrite_keep_build_id(struct rewrite *rewrite, struct recorded_build_id entry)
{
	size_t known = rewrite->paths.entries.count;
	uint32_t path;

	TRY(interner_add_text(&rewrite->paths, entry.path, &path));
	entry.path = interner_get(&rewrite->paths, path);
	return path < known ? NULL : vector_push(&rewrite->own.build_ids, entry);
}

struct error *rewrite_open(const struct recording *recording, const struct rewrite_options *options,
			   struct rewrite **rewrite)
{
	AUTO(rewrite_close) struct rewrite *made = calloc(1, sizeof(*made));
	struct tracing_walk walk = tracing_walk_begin(recording->tracing_data);

	TRY_ALLOCATE(made);
	made->original = recording;
	made->unwinds = options->unwinds;
	made->keeps_trace = options->keeps_trace;
	for (struct tracepoint_format format; tracing_walk_next(&walk, &format);)
		TRY(id_map_set(&made->formats, format.id, 0));
	rewrite_convert_cpu_id(made);
	TRY(rewrite_refresh(made));
	TRY(writer_open(&options->output, &made->written, &made->writer));
	TRY(writer_start(made->writer));
	*rewrite = TAKE(made);
	return NULL;
}

/* Some readers look for build ids only in the table, and not in the mappings. */
static struct error *rewrite_note_mapping(struct rewrite *rewrite, const struct record *record)
{
	struct mmap_record mmap;

	if (!mmap_record_decode(record, &mmap) || !mmap.build_id.size)
		return NULL;
	return rewrite_keep_build_id(
		rewrite,
		(struct recorded_build_id){
			.path = text_after(mmap.path, "[kernel.kallsyms]") ? "[kernel.kallsyms]" :
									     mmap.path,
			.id = mmap.build_id,
			.cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		});
}

static void rewrite_sample(struct rewrite *rewrite, const struct record *record,
			   const struct recorded_event *event, struct bytes chain)
{
	const struct event_attr *attr = &rewrite->own.events.items[event->index]->attr;
	struct sample sample;

	if (!sample_decode(record, &event->attr, &sample))
		return;
	if (rewrite_wants_chain(rewrite, event)) {
		sample.chain = (const void *)chain.data;
		sample.chain_length = chain.size / sizeof(uint64_t);
	}
	while (!sample_encode(&sample, attr, &rewrite->record) && sample.chain_length)
		sample.chain_length /= 2;
}

/* The padding of a kernel's record would be taken for its trailer. */
static bool is_portable(const struct record *record)
{
	if (record->type < RECORD_FIRST_OF_FILE)
		return record->type < RECORD_CALLCHAIN_DEFERRED && record->size % 8 == 0;
	return record->type >= RECORD_THREAD_MAP && record->type <= RECORD_TIME_CONV;
}

/* Whether a decoder needs the id index, to find the AUX area that a sample belongs to. */
static bool samples_refer_to_trace(const struct recording *recording)
{
	vector_each(event, &recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_AUX || (*event)->attr.aux_output)
			return true;
	}
	return false;
}

static bool is_about_trace(const struct rewrite *rewrite, uint32_t type)
{
	return (type >= RECORD_AUXTRACE_INFO && type <= RECORD_AUXTRACE_ERROR) ||
	       type == SOURCE_RECORD_TRACE ||
	       (type == RECORD_ID_INDEX && samples_refer_to_trace(rewrite->original));
}

/* A chunk is written once it is whole, so one that the input cuts short is left out. */
static struct error *rewrite_trace(struct rewrite *rewrite, const struct record *record)
{
	struct auxtrace_record *chunk = &rewrite->chunk;
	struct output *trace = &rewrite->trace;

	if (record->type == RECORD_AUXTRACE) {
		*chunk = (struct auxtrace_record){ 0 };
		memcpy(chunk, record, MIN(sizeof(*chunk), record->size));
		chunk->header.size = sizeof(*chunk);
		trace->size = 0;
		return NULL;
	}
	if (record->type != SOURCE_RECORD_TRACE)
		return writer_add_trace_info(rewrite->writer, record, record->size);
	output_bytes(trace, record_body(record).data, record_body(record).size);
	if (trace->size < chunk->size)
		return output_flush(trace);
	output_repeat(trace, 0, (ptrdiff_t)(-trace->size % 8));
	TRY(output_flush(trace));
	chunk->size = trace->size;
	return writer_add_trace(rewrite->writer, chunk, trace->data);
}

struct error *rewrite_add(struct rewrite *rewrite, const struct record *record,
			  const struct recorded_event *event, struct bytes chain)
{
	struct output *encoded = &rewrite->record;

	if (record->type == PERF_RECORD_MMAP2)
		TRY(rewrite_note_mapping(rewrite, record));
	TRY(rewrite_refresh(rewrite));
	if (rewrite->keeps_trace && is_about_trace(rewrite, record->type))
		return rewrite_trace(rewrite, record);
	encoded->size = 0;
	if (record->type == PERF_RECORD_SAMPLE) {
		rewrite_sample(rewrite, record, event, chain);
	} else if (is_portable(record)) {
		output_bytes(encoded, record, record->size);
		record_end(0, encoded);
	}
	TRY(output_flush(encoded));
	TRY(writer_add_all(rewrite->writer, encoded->data, encoded->size));
	return ++rewrite->record_count % RECORDS_IN_A_ROUND ? NULL :
							      writer_end_round(rewrite->writer);
}

struct error *rewrite_finish(struct rewrite *rewrite)
{
	vector_each(entry, &rewrite->original->build_ids)
		TRY(rewrite_keep_build_id(rewrite, *entry));
	TRY(rewrite_copy_events(rewrite));
	TRY(rewrite_refresh(rewrite));
	return writer_finish(rewrite->writer);
}

void rewrite_close(struct rewrite *rewrite)
{
	if (!rewrite)
		return;
	writer_close(rewrite->writer);
	recording_free(&rewrite->own);
	id_map_free(&rewrite->formats);
	interner_free(&rewrite->paths);
	output_free(&rewrite->record);
	output_free(&rewrite->trace);
	free(rewrite);
}
