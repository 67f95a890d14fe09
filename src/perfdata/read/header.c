/* What surrounds the records: the header, the attrs and the feature sections. */
#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "perfdata/disk.h"
#include "perfdata/read/feature_read.h"
#include "perfdata/read/reader_state.h"

enum { LARGEST_ATTR_ENTRY = 4096 + sizeof(struct file_section), CHUNK_SIZE = 16384 };

static struct error *header_cut(const struct reader_state *state, const char *part)
{
	return error_hint(error_new(ERROR_DAMAGED,
				    "%s is cut short: it ends at offset %" PRIu64
				    ", before the end of %s",
				    state->quoted_name, state->first_size, part),
			  "if this is a copy, copy it again");
}

struct error *header_damaged(const struct reader_state *state, uint64_t offset, struct error *error)
{
	if (!error || error->kind != ERROR_DAMAGED)
		return error;
	return error_prefix(error, "%s is damaged at offset %" PRIu64, state->quoted_name, offset);
}

struct error *header_killed(const struct reader_state *state, uint64_t offset)
{
	return error_hint(error_new(ERROR_DAMAGED,
				    "%s was never finished, as when perf is killed: its records "
				    "end at offset %" PRIu64,
				    state->quoted_name, offset),
			  "the whole records were read; stop perf with SIGINT or SIGTERM");
}

static struct error *header_unreadable(const struct reader_state *state)
{
	return error_system(errno, "cannot read %s", state->quoted_name);
}

static bool header_holds(const struct reader_state *state, struct file_section section)
{
	return section.size <= state->first_size &&
	       section.offset <= state->first_size - section.size;
}

/* `part` names what is read, for the message if the file ends first. */
static struct error *header_read(const struct reader_state *state, struct file_section section,
				 const char *part, void *into, struct cursor *cursor)
{
	ssize_t size = header_holds(state, section) ?
			       disk_read(state->parts.items[0].fd, section.offset, into,
					 section.size, section.size) :
			       0;

	*cursor = cursor_over(into, size > 0 ? (size_t)size : 0);
	cursor->swapped = state->reader.swapped;
	if (size < 0)
		return header_unreadable(state);
	return (uint64_t)size == section.size ? NULL : header_cut(state, part);
}

static struct file_section section_decode(struct cursor *cursor)
{
	struct file_section section = { .offset = cursor_u64(cursor) };

	section.size = cursor_u64(cursor);
	return section;
}

/* The bits are in longs of the writer's size, which shows in where the host name's bit is. */
static struct feature_bits feature_bits_decode(struct cursor *cursor)
{
	struct feature_bits wide, narrow;

	for (size_t i = 0; i < COUNT_OF(wide.words); i++) {
		wide.words[i] = cursor_u64(cursor);
		narrow.words[i] = wide.words[i] << 32 | wide.words[i] >> 32;
	}
	return cursor->swapped && !feature_bits_has(&wide, FEATURE_HOSTNAME) &&
			       feature_bits_has(&narrow, FEATURE_HOSTNAME) ?
		       narrow :
		       wide;
}

static struct error *header_read_ids(struct reader_state *state, struct file_section ids,
				     struct recorded_event *event)
{
	uint8_t chunk[CHUNK_SIZE];
	struct cursor cursor;

	for (uint64_t done = 0; done < ids.size; done += sizeof(chunk)) {
		struct file_section part = { ids.offset + done,
					     MIN(ids.size - done, sizeof(chunk)) };

		TRY(header_read(state, part, "its events", chunk, &cursor));
		TRY(header_damaged(state, part.offset,
				   event_add_ids(&state->recording, event, cursor)));
	}
	return NULL;
}

static struct error *header_read_events(struct reader_state *state,
					const struct file_header *header)
{
	uint64_t entry_size = header->attr_entry_size, id_bytes_left = MAX_IDS * sizeof(uint64_t);
	uint8_t entry[LARGEST_ATTR_ENTRY];

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    entry_size > sizeof(entry))
		return header_damaged(state, offsetof(struct file_header, attr_entry_size),
				      error_new(ERROR_DAMAGED, "no attr has that size"));
	for (uint64_t i = 0; i < header->attrs.size / entry_size; i++) {
		struct file_section place = { header->attrs.offset + i * entry_size, entry_size };
		struct recorded_event *event;
		struct cursor cursor;

		TRY(header_read(state, place, "its events", entry, &cursor));
		struct cursor room = cursor_part(&cursor, entry_size - sizeof(struct file_section));
		struct event_attr attr = attr_decode(&room);
		struct file_section ids = section_decode(&cursor);
		if (room.failed || ids.size > id_bytes_left)
			return header_damaged(
				state, place.offset,
				error_new(ERROR_DAMAGED,
					  "an event is malformed, or past the limit of %d ids",
					  MAX_IDS));
		id_bytes_left -= ids.size;
		TRY(header_damaged(state, place.offset,
				   event_add(&state->recording, &attr, &event)));
		TRY(header_read_ids(state, ids, event));
	}
	return NULL;
}

struct error *header_charge(struct reader_state *state, uint64_t size)
{
	if (size > MAX_FEATURE_BYTES - state->feature_bytes)
		return error_new(ERROR_DAMAGED,
				 "%s has more than %" PRIu64 " MiB of feature sections",
				 state->quoted_name, MAX_FEATURE_BYTES >> 20);
	state->feature_bytes += size;
	return NULL;
}

struct error *header_feature_room(struct reader_state *state, uint64_t size, uint8_t **room)
{
	TRY(header_charge(state, size));
	TRY_ALLOCATE(*room = arena_allocate(&state->recording.arena, 1, size));
	return NULL;
}

static struct error *header_read_feature(struct reader_state *state, uint32_t number,
					 uint64_t entry_offset)
{
	struct recorded_feature feature = { .number = number, .swapped = state->reader.swapped };
	struct file_section entry;
	struct cursor cursor;
	uint8_t *room = NULL;

	TRY(header_read(state, (struct file_section){ entry_offset, sizeof(entry) },
			"its feature sections", &entry, &cursor));
	struct file_section section = section_decode(&cursor);
	if (!header_holds(state, section))
		return header_cut(state, "its feature sections");
	if (feature_is_wanted(number)) {
		TRY(header_feature_room(state, section.size, &room));
		TRY(header_read(state, section, "its feature sections", room, &cursor));
		feature.bytes = (struct bytes){ room, section.size };
	}
	return header_damaged(state, section.offset, feature_add(&state->recording, feature));
}

/* A malformed section is skipped, and the others are still read. */
static struct error *header_read_features(struct reader_state *state,
					  const struct feature_bits *bits, uint64_t table)
{
	for (uint32_t number = 0; number < FEATURE_LIMIT; number++) {
		if (!feature_bits_has(bits, number))
			continue;
		TRY(reader_keep_damage(state, header_read_feature(state, number, table)));
		table += sizeof(struct file_section);
	}
	return NULL;
}

static struct error *header_read_spare_table(struct reader_state *state, uint64_t offset)
{
	struct feature_bits bits;
	struct cursor cursor;

	state->reader.unfinished = true;
	TRY(header_read(state, (struct file_section){ offset, sizeof(bits) },
			"its feature sections", &bits, &cursor));
	return header_read_features(state, &bits, offset + sizeof(bits));
}

static struct error *header_read_header(struct reader_state *state, struct file_header *header,
					struct file_mark *mark)
{
	uint8_t bytes[sizeof(*header) + sizeof(*mark)];
	struct cursor cursor;

	TRY(header_read(state, (struct file_section){ 0, MIN(sizeof(bytes), state->first_size) },
			"its header", bytes, &cursor));
	header->magic = cursor_u64(&cursor);
	header->size = cursor_u64(&cursor);
	header->attr_entry_size = cursor_u64(&cursor);
	header->attrs = section_decode(&cursor);
	header->data = section_decode(&cursor);
	header->event_types = section_decode(&cursor);
	if (header->size >= sizeof(*header))
		header->features = feature_bits_decode(&cursor);
	if (cursor.failed)
		return header_cut(state, "its header");
	cursor_copy(&cursor, mark, sizeof(*mark));
	if (header->size < offsetof(struct file_header, features) ||
	    header->data.offset < header->size || header->data.offset > INT64_MAX / 2 ||
	    header->data.size > INT64_MAX / 2)
		return header_damaged(state, 0,
				      error_new(ERROR_DAMAGED, "its header is malformed"));
	return NULL;
}

/*
 * The error is provisional: once the records are read, it is replaced by one with their end offset.
 */
static struct error *header_without_end(const struct reader_state *state)
{
	return state->killed ? header_killed(state, state->first_size) :
			       header_cut(state, "its records");
}

static struct error *header_open_file(struct reader_state *state)
{
	struct file_header header = { 0 };
	struct file_mark mark = { 0 };

	TRY(header_read_header(state, &header, &mark));
	TRY(header_read_events(state, &header));
	uint64_t data_end = header.data.offset + header.data.size;
	state->reader.data_offset = header.data.offset;
	state->reader.data_size = header.data.size;
	state->killed = header.data.size == 0;
	if (mark.magic == TACHO_MAGIC && mark.spare_table)
		TRY(reader_keep_damage(state, header_read_spare_table(state, mark.spare_table)));
	else if (state->killed || data_end > state->first_size)
		TRY(reader_keep_damage(state, header_without_end(state)));
	else
		TRY(header_read_features(state, &header.features, data_end));
	if (feature_bits_has(&header.features, FEATURE_DIRECTORY) &&
	    state->reader.form != READER_DIRECTORY)
		return error_hint(error_new(ERROR_DAMAGED, "%s is only the head of a recording",
					    state->quoted_name),
				  "name the directory that holds it and its data.N files");
	return stream_open(&state->stream, state->parts.items[0].fd, true, header.data.offset,
			   state->killed ? STREAM_UNBOUNDED : data_end);
}

/* The file form is read out of order, so one that arrives through a pipe is put on disk first. */
static struct error *header_spool(struct reader_state *state, const struct pipe_header *start)
{
	AUTO_CLOSE int scratch = -1;
	uint8_t chunk[CHUNK_SIZE];
	ssize_t size = sizeof(*start);

	TRY(disk_open_scratch(&scratch));
	memcpy(chunk, start, sizeof(*start));
	for (; size > 0;
	     state->first_size += (uint64_t)size,
	     size = disk_read(state->parts.items[0].fd, DISK_STREAM, chunk, 1, sizeof(chunk))) {
		int number = file_write_all(scratch, chunk, (size_t)size);

		if (number)
			return error_hint(error_system(number, "cannot keep a temporary copy of %s",
						       state->quoted_name),
					  "name the file with -i, or set TMPDIR");
	}
	if (size < 0)
		return header_unreadable(state);
	close(state->parts.items[0].fd);
	state->parts.items[0].fd = fd_take(&scratch);
	state->seekable = true;
	return NULL;
}

static struct error *header_refuse(struct reader_state *state, const void *start, size_t size)
{
	static const uint64_t magic = FILE_MAGIC;
	uint8_t bytes[512];

	if (size && memcmp(start, &magic, MIN(size, sizeof(magic))) == 0) {
		state->first_size = size;
		return header_cut(state, "its header");
	}
	memcpy(bytes, start, size);
	ssize_t more = disk_read(state->parts.items[0].fd, state->seekable ? size : DISK_STREAM,
				 bytes + size, sizeof(bytes) - size, sizeof(bytes) - size);
	return identify_other_file(state->quoted_name,
				   (struct bytes){ bytes, size + (size_t)MAX(more, 0) });
}

struct error *header_open(struct reader_state *state)
{
	int fd = state->parts.items[0].fd;
	struct pipe_header start = { 0 };
	ssize_t size = disk_read(fd, state->seekable ? 0 : DISK_STREAM, &start, sizeof(start),
				 sizeof(start));

	if (size < 0)
		return header_unreadable(state);
	bool swapped = start.magic == __builtin_bswap64(FILE_MAGIC);
	if (size != sizeof(start) || !(swapped || start.magic == FILE_MAGIC))
		return header_refuse(state, &start, (size_t)size);
	state->reader.swapped = state->stream.swapped = swapped;
	if ((swapped ? __builtin_bswap64(start.size) : start.size) == sizeof(start)) {
		state->reader.form = READER_PIPE;
		return stream_open(&state->stream, fd, state->seekable, sizeof(start),
				   STREAM_UNBOUNDED);
	}
	if (!state->seekable)
		TRY(header_spool(state, &start));
	return header_open_file(state);
}
