#include "perfdata/write/pipe_form.h"

#include "wire/encode.h"
#include "wire/stat.h"

enum { IDS_IN_A_RECORD = 8000, BYTES_IN_A_PARCEL = 65000 };

/*
 * A pipe has no record for more ids of an event. perf takes a second attr for another event of the
 * same name; tacho knows it by its first id, which is repeated.
 */
static size_t attr_record_encode(const struct recorded_event *event, uint32_t attr_size,
				 size_t sent, struct output *output)
{
	size_t count = MIN(event->ids.count - sent, IDS_IN_A_RECORD);
	size_t start = record_begin(RECORD_ATTR, 0, output);

	attr_encode(&event->attr, attr_size, output);
	if (sent)
		output_u64(output, event->ids.items[0]);
	if (count)
		output_bytes(output, event->ids.items + sent, count * sizeof(uint64_t));
	record_end(start, output);
	return sent + count;
}

static void name_record_encode(const struct recorded_event *event, struct output *output)
{
	if (event->ids.count)
		event_text_record_encode(event->ids.items[0], EVENT_UPDATE_NAME, event->name,
					 output);
}

static struct error *pipe_send_new_events(struct pipe_form *pipe, const struct recording *recording,
					  struct output *output)
{
	while (pipe->ids_sent.count < recording->events.count) {
		const struct recorded_event *event = recording->events.items[pipe->ids_sent.count];

		TRY(vector_push(
			&pipe->ids_sent,
			attr_record_encode(event, attrs_stored_size(recording), 0, output)));
	}
	return NULL;
}

static void pipe_send_names_and_ids(struct pipe_form *pipe, const struct recording *recording,
				    size_t named, struct output *output)
{
	for (size_t i = 0; i < pipe->ids_sent.count; i++) {
		const struct recorded_event *event = recording->events.items[i];
		size_t *sent = &pipe->ids_sent.items[i];

		if (i >= named)
			name_record_encode(event, output);
		while (*sent < event->ids.count) {
			*sent = attr_record_encode(event, attrs_stored_size(recording), *sent,
						   output);
			name_record_encode(event, output);
		}
	}
}

struct error *pipe_form_update(struct pipe_form *pipe, const struct recording *recording,
			       struct output *output)
{
	size_t named = pipe->ids_sent.count;

	TRY(pipe_send_new_events(pipe, recording, output));
	pipe_send_names_and_ids(pipe, recording, named, output);
	return NULL;
}

/* A feature that is too long for one record is left out. */
static void feature_record_encode(const struct description *description, uint32_t number,
				  struct output *output)
{
	size_t start = record_begin(RECORD_FEATURE, 0, output);

	output_u64(output, number);
	size_t empty = output->size;
	feature_encode(description, number, output);
	if (output->size > empty)
		record_end(start, output);
	else if (!output->failure)
		output->size = start;
}

static void tracing_record_encode(struct bytes data, struct output *output)
{
	size_t start = record_begin(RECORD_TRACING_DATA, 0, output);

	output_u64(output, ALIGN_UP(data.size, 8));
	record_end(start, output);
	output_bytes(output, data.data, data.size);
	output_repeat(output, 0, (ptrdiff_t)(-data.size % 8));
}

static void parcel_encode(enum parcel_kind kind, size_t size, const char *piece,
			  struct output *output)
{
	size_t start = record_begin(RECORD_EVENT_TYPE, 0, output);

	output_u64(output, TACHO_MAGIC);
	output_u32(output, kind);
	output_u32(output, (uint32_t)size);
	size_t carried = piece ? size : 0;
	output_bytes(output, piece, carried);
	output_repeat(output, 0, PARCEL_MIN_BYTES - (ptrdiff_t)(sizeof(struct parcel) + carried));
	record_end(start, output);
}

struct error *pipe_form_begin(struct pipe_form *pipe, const struct description *description,
			      struct output *output)
{
	const struct recording *recording = description->recording;
	struct description in_records = *description;

	in_records.is_padded = true;
	output_u64(output, FILE_MAGIC);
	output_u64(output, sizeof(struct pipe_header));
	TRY(pipe_send_new_events(pipe, recording, output));
	for (uint32_t number = FEATURE_HOSTNAME; number <= FEATURE_PMU_CAPS; number++)
		feature_record_encode(&in_records, number, output);
	if (recording->tracing_data.size)
		tracing_record_encode(recording->tracing_data, output);
	pipe_send_names_and_ids(pipe, recording, 0, output);
	parcel_encode(PARCEL_BEGIN, recording->extras.present, NULL, output);
	return NULL;
}

struct error *pipe_form_end(const struct description *description, struct output *output)
{
	AUTO_OUTPUT struct output section = { 0 };
	size_t start = output->size;

	build_ids_encode(description->recording, output);
	feature_encode(description, FEATURE_TACHO, &section);
	TRY(output_flush(&section));
	for (size_t at = 0; at < section.size; at += BYTES_IN_A_PARCEL)
		parcel_encode(PARCEL_PIECE, MIN(section.size - at, BYTES_IN_A_PARCEL),
			      section.data + at, output);
	parcel_encode(PARCEL_END, output->size - start, NULL, output);
	return NULL;
}

void pipe_form_free(struct pipe_form *pipe)
{
	vector_free(&pipe->ids_sent);
}
