/* Deflate blocks that end on a byte boundary can be made apart and laid end to end (RFC 1951). */
#include "render/export/gzip.h"

#include <endian.h>

#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_SIZE = 256 << 10, FLUSH_MARK_SIZE = 16, MEMORY_LEVEL = 8 };

struct piece {
	struct bytes plain;
	bool is_last;
	uint32_t checksum;
	struct output packed;
};

static struct error *piece_pack(void *context, size_t index)
{
	struct piece *piece = (struct piece *)context + index;
	z_stream stream = { .next_in = piece->plain.data, .avail_in = (uInt)piece->plain.size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_no_memory();
	stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_MARK_SIZE;
	stream.next_out = (Bytef *)output_claim(&piece->packed, stream.avail_out);
	int status = deflate(&stream, piece->is_last ? Z_FINISH : Z_SYNC_FLUSH);
	piece->packed.size = stream.total_out;
	deflateEnd(&stream);
	piece->checksum = (uint32_t)crc32_z(0, piece->plain.data, piece->plain.size);
	/* With room for the worst case, it fails only if the room could not be had. */
	return status == (piece->is_last ? Z_STREAM_END : Z_OK) ? NULL : error_no_memory();
}

static void member_write(const struct piece *pieces, size_t count, struct output *output)
{
	/* The magic, deflate, no flags, no time, the fastest level, Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 3 };
	uint32_t checksum = 0, size = 0;

	output_bytes(output, header, sizeof(header));
	for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
		output_bytes(output, piece->packed.data, piece->packed.size);
		checksum = (uint32_t)crc32_combine(checksum, piece->checksum,
						   (z_off_t)piece->plain.size);
		size += (uint32_t)piece->plain.size;
	}
	output_u32(output, htole32(checksum));
	output_u32(output, htole32(size));
}

struct error *gzip_write(struct bytes plain, struct pool *pool, struct output *output)
{
	size_t count = plain.size / PIECE_SIZE + 1;
	AUTO_FREE struct piece *pieces = calloc(count, sizeof(*pieces));

	TRY_ALLOCATE(pieces);
	for (size_t i = 0; i < count; i++) {
		pieces[i].is_last = i + 1 == count;
		pieces[i].plain =
			(struct bytes){ plain.data + i * PIECE_SIZE,
					MINIMUM(plain.size - i * PIECE_SIZE, PIECE_SIZE) };
	}
	struct error *error = pool_for_each(pool, count, piece_pack, pieces);
	if (!error)
		member_write(pieces, count, output);
	for (size_t i = 0; i < count; i++)
		output_free(&pieces[i].packed);
	return error;
}
