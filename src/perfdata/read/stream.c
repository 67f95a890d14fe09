#include "perfdata/read/stream.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zstd_errors.h>

#include "perfdata/disk.h"

/* It holds any record, and stays in the processor's cache. */
enum { BUFFER_SIZE = BLOCK_SIZE };

#define KEPT_HINT "the whole records before that were read"

struct error *stream_open(struct stream *stream, int fd, bool seekable, uint64_t offset,
			  uint64_t limit)
{
	ZSTD_freeDCtx(stream->decoder);
	*stream = (struct stream){
		.name = stream->name,
		.fd = fd,
		.seekable = seekable,
		.swapped = stream->swapped,
		.read_to = offset,
		.limit = limit,
		.outer.data = stream->outer.data,
		.store = stream->store,
		.block = stream->block,
		.inner.data = stream->inner.data,
		.offset = offset,
	};
	if (!stream->block)
		TRY(store_new_block(stream->store, &stream->block));
	stream->outer.data = stream->block->data;
	return NULL;
}

struct error *stream_damaged(const struct stream *stream, const char *what)
{
	return error_hint(error_new(ERROR_DAMAGED,
				    "%s is damaged: the record at offset %" PRIu64 " %s",
				    stream->name, stream->offset, what),
			  KEPT_HINT);
}

static struct error *stream_cut(const struct stream *stream)
{
	if (stream->read_to == stream->limit)
		return stream_damaged(stream, "runs past the end of the data");
	return error_hint(error_new(ERROR_DAMAGED,
				    "%s is cut short: its records end at offset %" PRIu64,
				    stream->name, stream->offset),
			  KEPT_HINT "; if this is a copy, copy it again");
}

static size_t buffer_left(const struct stream_buffer *buffer)
{
	return buffer->end - buffer->at;
}

static void buffer_compact(struct stream_buffer *buffer)
{
	memmove(buffer->data, buffer->data + buffer->at, buffer_left(buffer));
	buffer->end -= buffer->at;
	buffer->at = 0;
}

static struct record buffer_peek(const struct stream_buffer *buffer, bool swapped)
{
	struct record header;

	memcpy(&header, buffer->data + buffer->at, sizeof(header));
	if (UNLIKELY(swapped))
		header = (struct record){ __builtin_bswap32(header.type),
					  __builtin_bswap16(header.misc),
					  __builtin_bswap16(header.size) };
	return header;
}

/* False if no record can begin like this. `record` stays NULL until the whole of one is there. */
static inline bool buffer_frame(struct stream_buffer *buffer, bool swapped, struct record **record)
{
	size_t skipped = MIN(buffer->skip, buffer_left(buffer));

	buffer->at += skipped;
	buffer->skip -= skipped;
	if (buffer_left(buffer) < sizeof(struct record))
		return true;
	struct record header = buffer_peek(buffer, swapped);
	uint64_t beyond = 0;
	if (UNLIKELY(header.type > SIMPLEPERF_FIRST && header.type < SIMPLEPERF_LIMIT &&
		     header.misc)) {
		beyond = ((uint64_t)header.misc << 16 | header.size) - sizeof(header);
		header.size = sizeof(header);
	}
	if (UNLIKELY(header.size < sizeof(header) || header.type > UINT16_MAX))
		return false;
	if (header.size > buffer_left(buffer))
		return true;
	/* The bytes before the record have been used, so it can move back to be aligned. */
	uint8_t *aligned = buffer->data + buffer->at / 8 * 8;
	if (UNLIKELY(buffer->at % 8))
		memmove(aligned, buffer->data + buffer->at, header.size);
	*record = memcpy(aligned, &header, sizeof(header));
	buffer->at += header.size;
	buffer->skip = beyond;
	return true;
}

/* A payload that is far longer than the buffer need not be read. */
static void stream_seek_over(struct stream *stream)
{
	uint64_t leap = stream->outer.skip - 1;
	struct stat status;

	if (stream->seekable && stream->outer.skip > BUFFER_SIZE &&
	    leap < stream->limit - stream->read_to && fstat(stream->fd, &status) == 0 &&
	    stream->read_to + leap < (uint64_t)status.st_size) {
		stream->read_to += leap;
		stream->outer.skip = 1;
	}
}

/* Moves what is left to the start of the block, or of a new one if the order has records in it. */
static struct error *stream_make_room(struct stream *stream)
{
	struct stream_buffer *outer = &stream->outer;
	struct block *old = stream->block;

	if (old->users == 1) {
		old->in_use = false;
		buffer_compact(outer);
		return NULL;
	}
	TRY(store_new_block(stream->store, &stream->block));
	memcpy(stream->block->data, outer->data + outer->at, buffer_left(outer));
	*outer = (struct stream_buffer){ stream->block->data, 0, buffer_left(outer), outer->skip };
	store_seal(stream->store, old);
	store_drop(stream->store, old);
	return NULL;
}

static struct error *stream_fill(struct stream *stream)
{
	struct stream_buffer *outer = &stream->outer;

	TRY(stream_make_room(stream));
	stream_seek_over(stream);
	stream->block->home = (struct record_home){ stream->fd, stream->read_to - outer->end };
	size_t room = MIN(BUFFER_SIZE - outer->end, stream->limit - stream->read_to);
	ssize_t count = disk_read(stream->fd, stream->seekable ? stream->read_to : DISK_STREAM,
				  outer->data + outer->end, room != 0, room);
	if (count < 0)
		return error_system(errno, "cannot read %s at offset %" PRIu64, stream->name,
				    stream->read_to);
	outer->end += (size_t)count;
	stream->read_to += (uint64_t)count;
	stream->block->size = (uint32_t)outer->end;
	stream->exhausted = count == 0;
	return NULL;
}

/* Passes over the text that the buffer holds; false if it holds something else. */
static bool buffer_pass_text(struct stream_buffer *buffer)
{
	for (; buffer->at < buffer->end; buffer->at++) {
		uint8_t byte = buffer->data[buffer->at];

		/* UTF-8 never has the highest bytes, which erased storage is full of. */
		if (byte < ' ' ? !isspace(byte) : byte >= 0xf8)
			return false;
	}
	return true;
}

/* perf's summary message follows the last record if stdout and stderr went to the same file. */
static struct error *stream_end_in_text(struct stream *stream)
{
	while (stream->limit == STREAM_UNBOUNDED && buffer_pass_text(&stream->outer)) {
		if (stream->exhausted) {
			stream->trailing_text = stream->read_to - stream->offset;
			return NULL;
		}
		TRY(stream_fill(stream));
	}
	return stream_damaged(stream, "has an impossible type or size");
}

static struct error *stream_check_end(const struct stream *stream)
{
	if (buffer_left(&stream->outer) || stream->outer.skip ||
	    (stream->limit != STREAM_UNBOUNDED && stream->read_to < stream->limit))
		return stream_cut(stream);
	if (buffer_left(&stream->inner) || stream->inner.skip)
		return stream_damaged(stream,
				      "is missing: the compressed data ends inside a record");
	return NULL;
}

static struct error *stream_next_outer(struct stream *stream, struct record **record)
{
	struct stream_buffer *outer = &stream->outer;

	stream->inflated = false;
	while (!stream->exhausted) {
		if (outer->skip <= buffer_left(outer))
			stream->offset = stream->read_to - buffer_left(outer) + outer->skip;
		if (!buffer_frame(outer, stream->swapped, record))
			return stream_end_in_text(stream);
		if (*record)
			return NULL;
		TRY(stream_fill(stream));
	}
	return stream_check_end(stream);
}

static struct error *stream_decompress(struct stream *stream)
{
	buffer_compact(&stream->inner);
	ZSTD_outBuffer plain = { stream->inner.data, BUFFER_SIZE, stream->inner.end };
	size_t result = ZSTD_decompressStream(stream->decoder, &plain, &stream->piece);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_no_memory();
	if (ZSTD_isError(result))
		return stream_damaged(stream, "cannot be decompressed");
	stream->inflated_bytes += plain.pos - stream->inner.end;
	if (stream->inflated_bytes > FREE_INFLATION &&
	    (stream->inflated_bytes - FREE_INFLATION) / MAX_INFLATION > stream->read_to)
		return stream_damaged(stream, "unpacks to far more than any recording does");
	stream->inner.end = plain.pos;
	stream->decoder_has_more =
		stream->piece.pos < stream->piece.size || plain.pos == plain.size;
	return NULL;
}

struct error *stream_next(struct stream *stream, struct record **record)
{
	*record = NULL;
	while (stream->inflated) {
		if (!buffer_frame(&stream->inner, stream->swapped, record))
			return stream_damaged(stream, "holds one with an impossible type or size");
		if (*record)
			return NULL;
		if (!stream->decoder_has_more)
			break;
		TRY(stream_decompress(stream));
	}
	return stream_next_outer(stream, record);
}

struct error *stream_inflate(struct stream *stream, const struct record *record)
{
	struct cursor cursor = record_cursor(record);

	cursor.swapped = stream->swapped;
	if (record->type == RECORD_COMPRESSED2)
		cursor = cursor_part(&cursor, cursor_u64(&cursor));
	if (cursor.failed || stream->inflated)
		return stream_damaged(stream, "cannot be decompressed");
	if (!stream->inner.data)
		TRY_ALLOCATE(stream->inner.data = malloc(BUFFER_SIZE));
	if (!stream->decoder)
		TRY_ALLOCATE(stream->decoder = ZSTD_createDCtx());
	stream->piece = (ZSTD_inBuffer){ cursor.at, cursor_left(&cursor), 0 };
	stream->decoder_has_more = stream->piece.size != 0;
	stream->inflated = true;
	return NULL;
}

struct error *stream_take(struct stream *stream, uint64_t size, struct output *into)
{
	struct stream_buffer *buffer = stream->inflated ? &stream->inner : &stream->outer;

	stream->has_payloads = true;
	if (!into || stream->inflated) {
		buffer->skip = size;
		return NULL;
	}
	while (!stream->exhausted) {
		size_t taken = MIN(size, buffer_left(buffer));

		output_bytes(into, buffer->data + buffer->at, taken);
		buffer->at += taken;
		size -= taken;
		if (!size || into->failure)
			return output_flush(into);
		TRY(stream_fill(stream));
	}
	return stream_cut(stream);
}

void stream_free(struct stream *stream)
{
	ZSTD_freeDCtx(stream->decoder);
	store_drop(stream->store, stream->block);
	free(stream->inner.data);
}
