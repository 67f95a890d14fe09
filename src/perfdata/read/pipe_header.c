/* The records that describe a recording: in a pipe they do the work of a file's sections. */
#include "perfdata/disk.h"
#include "perfdata/read/event_names.h"
#include "perfdata/read/feature_read.h"
#include "perfdata/read/reader_state.h"

static struct cursor body_cursor(const struct reader_state *state, const struct record *record)
{
	struct cursor cursor = record_cursor(record);

	cursor.swapped = state->reader.swapped;
	return cursor;
}

static struct error *pipe_header_damaged(const struct reader_state *state, struct error *error)
{
	return header_damaged(state, state->stream.offset, error);
}

static struct error *pipe_header_section(struct reader_state *state, uint32_t number,
					 const void *data, size_t size)
{
	struct recorded_feature feature = { .number = number, .swapped = state->reader.swapped };
	uint8_t *room = NULL;

	if (recording_feature(&state->recording, number))
		return NULL;
	if (size && feature_is_wanted(number)) {
		TRY(header_feature_room(state, size, &room));
		feature.bytes = (struct bytes){ memcpy(room, data, size), size };
	}
	return reader_keep_damage(
		state, pipe_header_damaged(state, feature_add(&state->recording, feature)));
}

static bool is_same_event(const struct event_attr *a, const struct event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->flags == b->flags &&
	       a->sample_type == b->sample_type;
}

/* An attr that begins with an id of a known event only brings that event more ids. */
static struct error *pipe_header_attr(struct reader_state *state, struct cursor *body)
{
	struct recording *recording = &state->recording;
	struct event_attr attr = attr_decode(body);
	struct cursor first = *body;
	uint32_t known = id_map_get(&recording->event_by_id, cursor_u64(&first));
	struct recorded_event *event;

	if (body->failed)
		return NULL;
	if (!first.failed && known != NO_ID &&
	    is_same_event(&attr, &recording->events.items[known]->attr))
		return pipe_header_damaged(
			state, event_add_ids(recording, recording->events.items[known], *body));
	TRY(pipe_header_damaged(state, event_add(recording, &attr, &event)));
	if (state->described)
		TRY(event_name_by_attr(recording, event));
	return pipe_header_damaged(state, event_add_ids(recording, event, *body));
}

/* perf ends its features with an empty one, whose number depends on its version. */
static struct error *pipe_header_feature(struct reader_state *state, struct cursor *body)
{
	uint64_t number = cursor_u64(body);

	if (body->failed || number >= FEATURE_LIMIT ||
	    (!cursor_left(body) && number != FEATURE_STAT && number != FEATURE_BRANCH_STACK))
		return NULL;
	return pipe_header_section(state, (uint32_t)number, body->at, cursor_left(body));
}

/* perf puts the data after the record, and simpleperf inside it. */
static struct error *pipe_header_tracing_data(struct reader_state *state, struct cursor *body)
{
	AUTO_OUTPUT struct output following = { 0 };
	uint32_t size = cursor_u32(body);

	if (cursor_left(body) > sizeof(uint32_t)) {
		const void *inside = cursor_take(body, size);

		return inside ? pipe_header_section(state, FEATURE_TRACING_DATA, inside, size) :
				NULL;
	}
	if (size > MAX_FEATURE_BYTES) {
		cursor_fail(body);
		return NULL;
	}
	TRY(stream_take(&state->stream, size, &following));
	return pipe_header_section(state, FEATURE_TRACING_DATA, following.data, following.size);
}

static struct error *pipe_header_part(struct output *whole, struct cursor *body, uint64_t size)
{
	const void *part = cursor_take(body, whole->size < MAX_FEATURE_BYTES ? size : UINT64_MAX);

	if (part)
		output_bytes(whole, part, size);
	return output_flush(whole);
}

static struct error *pipe_header_parcel(struct reader_state *state, struct cursor *body)
{
	uint32_t kind = cursor_u32(body);
	uint32_t size = cursor_u32(body);

	if (state->tail_known)
		return NULL;
	if (kind == PARCEL_PIECE)
		return pipe_header_part(&state->parcels, body, size);
	if (kind == PARCEL_BEGIN || kind == PARCEL_END)
		state->reader.unfinished = kind == PARCEL_BEGIN;
	if (kind == PARCEL_BEGIN && size)
		state->recording.extras.present = true;
	if (kind != PARCEL_END || !state->parcels.size)
		return NULL;
	TRY(pipe_header_section(state, FEATURE_TACHO, state->parcels.data, state->parcels.size));
	output_free(&state->parcels);
	state->parcels = (struct output){ 0 };
	return NULL;
}

static struct error *pipe_header_simpleperf_ids(struct reader_state *state, struct cursor *body)
{
	struct recording *recording = &state->recording;

	for (uint64_t left = cursor_u64(body); left && !body->failed; left--) {
		uint64_t index = cursor_u64(body);
		struct cursor id = cursor_part(body, sizeof(uint64_t));

		if (index < recording->events.count)
			TRY(pipe_header_damaged(
				state,
				event_add_ids(recording, recording->events.items[index], id)));
	}
	return NULL;
}

/* Of simpleperf's long records, only the tracepoints' formats are of use. */
static struct error *pipe_header_simpleperf_joined(struct reader_state *state)
{
	struct cursor whole = cursor_over(state->split.data, state->split.size);
	uint32_t type = cursor_u32(&whole);

	state->split.size = 0;
	cursor_u32(&whole);
	if (type != SIMPLEPERF_TRACING_DATA && type != RECORD_TRACING_DATA)
		return NULL;
	struct cursor data = cursor_part(&whole, cursor_u32(&whole));
	return pipe_header_section(state, FEATURE_TRACING_DATA, data.at, cursor_left(&data));
}

static struct error *pipe_header_body(struct reader_state *state, const struct record *record,
				      struct cursor *body, bool *absorbed)
{
	*absorbed = true;
	switch (record->type) {
	case RECORD_ATTR:
		return pipe_header_attr(state, body);
	case RECORD_FEATURE:
		return pipe_header_feature(state, body);
	case RECORD_TRACING_DATA:
		return pipe_header_tracing_data(state, body);
	case SIMPLEPERF_TRACING_DATA:
		return cursor_left(body) > 8 ? pipe_header_tracing_data(state, body) : NULL;
	case RECORD_BUILD_ID:
		TRY(header_charge(state, record->size));
		return state->tail_known ? NULL :
					   build_id_decode(body, record->misc, &state->recording);
	case RECORD_EVENT_TYPE:
		return cursor_u64(body) == TACHO_MAGIC ? pipe_header_parcel(state, body) : NULL;
	case SIMPLEPERF_EVENT_ID:
		return pipe_header_simpleperf_ids(state, body);
	case SIMPLEPERF_SPLIT:
		return pipe_header_part(&state->split, body, cursor_left(body));
	case SIMPLEPERF_SPLIT_END:
		return pipe_header_simpleperf_joined(state);
	default:
		*absorbed = false;
		return NULL;
	}
}

struct error *pipe_header_record(struct reader_state *state, const struct record *record,
				 bool *absorbed)
{
	struct cursor body = body_cursor(state, record);

	TRY(pipe_header_body(state, record, &body, absorbed));
	if (!body.failed)
		return NULL;
	/*
	 * Tracing data lies outside its record, so without its size the next one cannot be found.
	 */
	return record->type == RECORD_TRACING_DATA ?
		       stream_damaged(&state->stream, "is malformed") :
		       reader_pass_malformed(state);
}

static struct error *pipe_header_stream(struct reader_state *state)
{
	for (;;) {
		struct record *record;
		bool absorbed;

		TRY(stream_next(&state->stream, &record));
		if (!record)
			return NULL;
		if (record->type == RECORD_BUILD_ID || record->type == RECORD_EVENT_TYPE)
			TRY(pipe_header_record(state, record, &absorbed));
	}
}

struct error *pipe_header_tail(struct reader_state *state)
{
	int fd = state->parts.items[0].fd;
	uint64_t start = sizeof(struct pipe_header), last = state->first_size - PARCEL_MIN_BYTES;
	struct parcel end;

	if (state->first_size < start + PARCEL_MIN_BYTES ||
	    disk_read(fd, last, &end, sizeof(end), sizeof(end)) != sizeof(end) ||
	    end.magic != TACHO_MAGIC || end.kind != PARCEL_END || end.size > last - start)
		return NULL;
	TRY(stream_open(&state->stream, fd, true, last - end.size, STREAM_UNBOUNDED));
	TRY(reader_keep_damage(state, pipe_header_stream(state)));
	state->tail_known = true;
	return stream_open(&state->stream, fd, true, start, STREAM_UNBOUNDED);
}
