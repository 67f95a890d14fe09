/* Counts each record of the stream, and passes it to the order. */
#include "perfdata/read/reader_state.h"
#include "perfdata/read/swap.h"
#include "wire/auxtrace.h"
#include "wire/record_origin.h"
#include "wire/sample.h"
#include "wire/stat.h"

enum { SCAN_BYTES = 256 << 10 };

static inline struct error *count_sample_of(struct reader_counts *counts, uint32_t index,
					    uint64_t kept, uint64_t lost)
{
	TRY(vector_extend(&counts->by_event, (size_t)index + 1));
	counts->by_event.items[index].samples += kept;
	counts->by_event.items[index].lost_samples += lost;
	return NULL;
}

static struct error *count_members(struct reader_state *state, const struct sample *sample)
{
	for (uint64_t i = 0; i < sample->read.count; i++) {
		struct group_member member;

		TRY(group_history_advance(&state->groups, &state->recording, sample, i, &member));
		if (member.period)
			TRY(count_sample_of(&state->reader.counts, member.event->index, 1, 0));
	}
	return NULL;
}

static struct error *count_sample(struct reader_state *state, const struct sample *sample,
				  const struct recorded_event *event)
{
	state->counting = true;
	if (UNLIKELY(sample_has_members(sample)))
		return count_members(state, sample);
	return count_sample_of(&state->reader.counts, event->index, 1, 0);
}

/* If the record is a sample, `sample->read` is filled in. */
static bool is_well_formed(const struct record *record, const struct event_attr *attr,
			   struct sample *sample)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_decode_counts(record, attr, &sample->read);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mmap_record_decode(record, &(struct mmap_record){ 0 });
	case PERF_RECORD_COMM:
		return comm_record_decode(record, &(struct comm_record){ 0 });
	default:
		return true;
	}
}

static struct error *scan_order(struct reader_state *state, const struct record *record,
				const struct recorded_event *event)
{
	return order_add(state->order, record, event, stream_home(&state->stream, record));
}

static struct error *scan_kernel_record(struct reader_state *state, struct record *record)
{
	struct reader_counts *counts = &state->reader.counts;
	struct sample sample;
	uint64_t lost;

	if (UNLIKELY(state->reader.swapped))
		record_swap(record, &state->recording);
	const struct recorded_event *event = record_event_inline(&state->recording, record);
	if (UNLIKELY(!event)) {
		counts->unknown_event++;
		return NULL;
	}
	if (UNLIKELY(!is_well_formed(record, &event->attr, &sample)))
		return reader_pass_malformed(state);
	if (record->type == PERF_RECORD_SAMPLE)
		TRY(count_sample(state, &sample, event));
	else if (record->type == PERF_RECORD_LOST_SAMPLES && lost_record_decode(record, &lost))
		TRY(count_sample_of(counts, event->index, 0, lost));
	return scan_order(state, record, event);
}

static struct error *scan_event_update(struct reader_state *state, const struct record *record)
{
	struct recording *recording = &state->recording;
	struct event_update_record update;

	if (!event_update_record_decode(record, &update))
		return NULL;
	uint32_t index = id_map_get(&recording->event_by_id, update.id);
	if (index == NO_ID)
		return NULL;
	struct recorded_event *event = recording->events.items[index];
	if (update.kind == EVENT_UPDATE_SCALE)
		event->scale = update.scale;
	if (!update.text || !*update.text)
		return NULL;
	TRY(header_charge(state, record->size));
	const char *text = arena_text(&recording->arena, update.text);
	TRY_ALLOCATE(text);
	*(update.kind == EVENT_UPDATE_NAME ? &event->name : &event->unit) = text;
	return NULL;
}

static struct error *scan_trace_pieces(struct reader_state *state, uint64_t size)
{
	AUTO_OUTPUT struct output piece = { 0 };

	for (uint64_t part; size; size -= part) {
		part = MIN(size, RECORD_MAX_BYTES - sizeof(struct record));
		struct record header = { SOURCE_RECORD_TRACE, 0,
					 (uint16_t)(sizeof(header) + part) };

		piece.size = 0;
		output_bytes(&piece, &header, sizeof(header));
		TRY(stream_take(&state->stream, part, &piece));
		TRY(order_add(state->order, (const struct record *)piece.data, NULL,
			      (struct record_home){ .fd = -1 }));
	}
	return NULL;
}

static struct error *scan_trace(struct reader_state *state, const struct record *record)
{
	struct cursor body = record_cursor(record);
	uint64_t size = cursor_u64(&body);

	/* perf reads a trace in place, so it compresses none. */
	if (body.failed || size > INT64_MAX / 2 || (state->keeps_trace && state->stream.inflated))
		return stream_damaged(&state->stream, "is malformed");
	state->reader.counts.aux_bytes += size;
	TRY(scan_order(state, record, NULL));
	return state->keeps_trace ? scan_trace_pieces(state, size) :
				    stream_take(&state->stream, size, NULL);
}

static struct error *scan_file_record(struct reader_state *state, struct record *record)
{
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return stream_inflate(&state->stream, record);
	if (state->reader.swapped)
		record_swap(record, &state->recording);
	if (record->type == RECORD_AUXTRACE)
		return scan_trace(state, record);
	if (record->type == RECORD_EVENT_UPDATE)
		TRY(scan_event_update(state, record));
	if (record->type == RECORD_STAT_CONFIG)
		state->recording.is_stat = true;
	if (record->type == RECORD_STAT)
		state->counting = true;
	return scan_order(state, record, NULL);
}

/*
 * Before perf gave a meaning to the types after FINISHED_ROUND, vendors had put their own header
 * there, ahead of the attrs. Only features can rightly come so early.
 */
static bool is_vendor_header(const struct reader_state *state, const struct record *record)
{
	struct cursor body = record_cursor(record);

	body.swapped = state->reader.swapped;
	if (state->reader.form != READER_PIPE || state->recording.events.count ||
	    record->type <= RECORD_FINISHED_ROUND || record->type > RECORD_FEATURE)
		return false;
	return record->type != RECORD_FEATURE || cursor_u64(&body) >= FEATURE_LIMIT;
}

static struct error *scan_record(struct reader_state *state, struct record *record)
{
	struct reader_counts *counts = &state->reader.counts;
	uint32_t type = record->type;
	bool absorbed = false;

	counts->total++;
	if (LIKELY(type == PERF_RECORD_SAMPLE)) {
		counts->by_type[type]++;
		return scan_kernel_record(state, record);
	}
	bool foreign = is_vendor_header(state, record);
	bool known = !foreign && record_type_name(type);
	if (known)
		counts->by_type[type]++;
	if (!foreign)
		TRY(pipe_header_record(state, record, &absorbed));
	if (absorbed)
		return NULL;
	if (!known) {
		counts->unknown_type++;
		return NULL;
	}
	return type < RECORD_FIRST_OF_FILE ? scan_kernel_record(state, record) :
					     scan_file_record(state, record);
}

/* Damage in one file of a directory does not stop the others from being read. */
static struct error *scan_next_file(struct reader_state *state, struct error *damage)
{
	struct stream *stream = &state->stream;
	bool at_end = !damage || stream->exhausted;

	/* A checkpoint can fall between the compressed halves of a record. */
	if (damage && state->reader.unfinished && stream->offset == stream->limit)
		error_free(TAKE(damage));
	if (state->killed && at_end && !state->reading)
		damage = error_first(header_killed(state, stream->offset), damage);
	if (damage && damage->kind == ERROR_DAMAGED)
		error_free(TAKE(state->damage));
	TRY(reader_keep_damage(state, damage));
	state->passed += stream->read_to;
	state->scanned = ++state->reading == state->parts.count;
	if (state->scanned) {
		order_allow(state->order, UINT64_MAX);
		return NULL;
	}
	stream->name = state->parts.items[state->reading].name;
	return stream_open(stream, state->parts.items[state->reading].fd, true, 0,
			   STREAM_UNBOUNDED);
}

/* The files of a directory overlap in time, so one file's rounds cannot order the others. */
struct error *scan_more(struct reader_state *state)
{
	struct source *source = &state->reader.source;

	for (size_t taken = 0; taken < SCAN_BYTES;) {
		struct record *record = NULL;
		struct error *error = stream_next(&state->stream, &record);

		if (UNLIKELY(error || !record))
			return scan_next_file(state, error);
		bool ends_round = record->type == RECORD_FINISHED_ROUND && state->parts.count == 1;
		taken += record->size;
		uint64_t trace = state->reader.counts.aux_bytes;
		error = scan_record(state, record);
		taken += state->reader.counts.aux_bytes - trace;
		if (UNLIKELY(error))
			return scan_next_file(state, error);
		if (ends_round) {
			order_end_round(state->order);
			break;
		}
	}
	source->position = state->passed + state->stream.offset;
	return NULL;
}
