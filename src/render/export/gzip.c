/* Deflate blocks that end on a byte boundary can be made apart and laid end to end (RFC 1951). */
#include "render/export/gzip.h"

#include <endian.h>

#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_SIZE = 256 << 10, FLUSH_MARK_SIZE = 16, MEMORY_LEVEL = 8 };

struct gzip_piece {
	struct job job;
	struct bytes plain;
	bool is_last, is_packed;
	uint32_t checksum;
	struct output packed;
};

/* With room for the worst case, it fails only for want of memory. */
static void piece_pack(struct job *job, UNUSED unsigned worker)
{
	struct gzip_piece *piece = CONTAINER_OF(job, struct gzip_piece, job);
	z_stream stream = { .next_in = piece->plain.data, .avail_in = (uInt)piece->plain.size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return;
	stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_MARK_SIZE;
	stream.next_out = (Bytef *)output_claim(&piece->packed, stream.avail_out);
	piece->is_packed = piece->is_last ? deflate(&stream, Z_FINISH) == Z_STREAM_END :
					    deflate(&stream, Z_SYNC_FLUSH) == Z_OK;
	piece->packed.size = stream.total_out;
	deflateEnd(&stream);
	piece->checksum = (uint32_t)crc32_z(0, piece->plain.data, piece->plain.size);
}

static struct error *pieces_submit(struct gzip *gzip, struct bytes plain, bool ends_member)
{
	for (size_t at = 0; at == 0 || at < plain.size; at += PIECE_SIZE) {
		AUTO_FREE struct gzip_piece *piece = calloc(1, sizeof(*piece));

		TRY_ALLOCATE(piece);
		piece->job.run = piece_pack;
		piece->plain = (struct bytes){ plain.data + at, MIN(plain.size - at, PIECE_SIZE) };
		piece->is_last = ends_member && at + PIECE_SIZE >= plain.size;
		TRY(vector_push(&gzip->pieces, piece));
		(ends_member ? pool_submit : pool_submit_aside)(gzip->pool, &TAKE(piece)->job);
	}
	return NULL;
}

struct error *gzip_add(struct gzip *gzip, struct bytes plain)
{
	return pieces_submit(gzip, plain, false);
}

struct error *gzip_finish(struct gzip *gzip, struct bytes plain, struct output *output)
{
	/* The magic, deflate, no flags, no time, the fastest level, Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 3 };
	uint32_t checksum = 0, size = 0;

	TRY(pieces_submit(gzip, plain, true));
	output_bytes(output, header, sizeof(header));
	vector_each(each, &gzip->pieces) {
		struct gzip_piece *piece = *each;

		pool_wait(gzip->pool, &piece->job);
		if (!piece->is_packed)
			return error_no_memory();
		output_bytes(output, piece->packed.data, piece->packed.size);
		checksum = (uint32_t)crc32_combine(checksum, piece->checksum,
						   (z_off_t)piece->plain.size);
		size += (uint32_t)piece->plain.size;
	}
	output_u32(output, htole32(checksum));
	output_u32(output, htole32(size));
	return NULL;
}

void gzip_free(struct gzip *gzip)
{
	vector_each(piece, &gzip->pieces) {
		pool_wait(gzip->pool, &(*piece)->job);
		output_free(&(*piece)->packed);
		free(*piece);
	}
	vector_free(&gzip->pieces);
}
