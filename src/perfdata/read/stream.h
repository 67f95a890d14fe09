/* Cuts the data of a recording into records, and those of its zstd stream too. */
#pragma once

#include <zstd.h>

#include "perfdata/format.h"
#include "perfdata/read/order_spill.h"

#define STREAM_UNBOUNDED UINT64_MAX

/* Bytes on their way to becoming records. */
struct stream_buffer {
	uint8_t *data;
	size_t at, end;
	uint64_t skip; /* bytes to pass over before the next record */
};

/* All zeros is a stream that can be freed. With `store` set, it can be opened. */
struct stream {
	const char *name; /* for messages */
	int fd;
	bool seekable, swapped;
	uint64_t read_to; /* the offset of the byte after those in `outer` */
	uint64_t limit; /* where the data ends, or STREAM_UNBOUNDED for where the file does */
	struct stream_buffer outer, inner;
	struct store *store;
	struct block *block; /* that `outer` is in, so that the order need not copy its records */
	bool has_payloads; /* its records may be few and far between */
	ZSTD_DCtx *decoder;
	ZSTD_inBuffer piece;
	bool decoder_has_more;
	uint64_t inflated_bytes;

	/* About the last record. */
	uint64_t offset; /* its own, or that of the compressed record around it */
	bool inflated;

	bool exhausted; /* there are no more bytes */
	uint64_t trailing_text; /* bytes of text where the next record would have been */
};

/* Starts over on an fd that stays the caller's. One that cannot seek is at `offset`. */
MUST_CHECK struct error *stream_open(struct stream *stream, int fd, bool seekable, uint64_t offset,
				     uint64_t limit);
/*
 * The next record, or NULL after the last. It is aligned and its header is in the host's byte
 * order. The caller may change it, and it lasts until the next call on the stream.
 */
MUST_CHECK struct error *stream_next(struct stream *stream, struct record **record);
/* Of the last record. */
static inline struct record_home stream_home(const struct stream *stream,
					     const struct record *record)
{
	if (!stream->seekable || stream->swapped || stream->inflated)
		return (struct record_home){ .fd = -1 };

	struct block *block = stream->block;
	uint64_t at = (uint64_t)((const uint8_t *)record - block->data);
	/* A block is not worth keeping for a few records among other bytes. */
	bool stays = block->home.offset + at == stream->offset && !stream->decoder &&
		     !stream->has_payloads;

	return (struct record_home){ stream->fd, stream->offset, stays ? block : NULL };
}
/* The records inside this compressed one come next. */
MUST_CHECK struct error *stream_inflate(struct stream *stream, const struct record *record);
/* For the bytes that follow some records, outside their size: appends them, or skips for NULL. */
MUST_CHECK struct error *stream_take(struct stream *stream, uint64_t size, struct output *into);
/* The error for what is wrong with the last record; `what` completes "the record at offset N". */
RETURNS_ERROR struct error *stream_damaged(const struct stream *stream, const char *what);
void stream_free(struct stream *stream);
