#include "symbols/elf/section_reader.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/mutex.h"

enum {
	BLOCK_SIZE = 4096,
	XZ_STEP = 64 * 1024,
	/* Above deflate's best, 1032 to 1: a header that claims more is not believed. */
	COMPRESSION_RATIO_LIMIT = 4096,
	USUAL_RATIO_LIMIT = 16,
};

/* Inflating is most of the cost of a distribution's debug file; zlib takes twice as long. */
static bool inflate_exactly(struct bytes packed, uint8_t *into, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool done = inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.size, into,
							   size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return done;
}

static bool decompress(struct section_reader *reader)
{
	AUTO_FREE uint8_t *packed = malloc(reader->stored_size);
	size_t size = reader->size;

	if (!packed || !file_image_read(reader->image, reader->offset, reader->stored_size, packed))
		return false;
	if (reader->compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(reader->data, size, packed, reader->stored_size) == size;
	return inflate_exactly((struct bytes){ packed, reader->stored_size }, reader->data, size);
}

static uint8_t *allocate_aligned(size_t size)
{
	size_t alignment = size > BLOCK_SIZE ? BLOCK_SIZE : sizeof(void *);
	void *memory;

	return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

/* Pages that are never read into are never touched, and so take no memory. */
static bool section_prepare(struct section_reader *reader)
{
	if (!file_image_holds(reader->image, reader->offset, reader->stored_size) ||
	    reader->size / COMPRESSION_RATIO_LIMIT > reader->stored_size)
		return false;
	reader->data = allocate_aligned(reader->size);
	__atomic_store_n(&reader->block_is_read,
			 calloc(reader->size / BLOCK_SIZE + 1, sizeof(bool)), __ATOMIC_RELEASE);
	if (!reader->data || !reader->block_is_read)
		return false;
	if (reader->compression == COMPRESSION_NONE)
		return true;
	/* A size that only a damaged header claims must not take memory. */
	if (reader->size / USUAL_RATIO_LIMIT <= reader->stored_size)
		memory_expect_filling(reader->data, reader->size);
	__atomic_store_n(&reader->whole, decompress(reader), __ATOMIC_RELEASE);
	return reader->whole;
}

static bool read_blocks(struct section_reader *reader, size_t first, size_t limit)
{
	while (first < limit) {
		size_t end = first;

		while (end < limit && !reader->block_is_read[end])
			end++;

		uint64_t from = first * BLOCK_SIZE, to = MIN(end * BLOCK_SIZE, reader->size);

		memory_expect_filling(reader->data + from, from < to ? to - from : 0);
		if (from < to && !file_image_read(reader->image, reader->offset + from, to - from,
						  reader->data + from))
			return false;
		for (; first < end; first++)
			__atomic_store_n(&reader->block_is_read[first], true, __ATOMIC_RELEASE);
		first = end + 1;
	}
	return true;
}

static bool is_whole(const struct section_reader *reader)
{
	return __atomic_load_n(&reader->whole, __ATOMIC_ACQUIRE);
}

static bool is_inside(const struct section_reader *reader, uint64_t offset, uint64_t size)
{
	return reader && size > 0 && offset <= reader->size && size <= reader->size - offset;
}

static bool range_is_read(const struct section_reader *reader, uint64_t offset, uint64_t size)
{
	if (is_whole(reader))
		return true;

	const bool *is_read = __atomic_load_n(&reader->block_is_read, __ATOMIC_ACQUIRE);

	if (!is_read || size > BLOCK_SIZE)
		return false;
	return __atomic_load_n(&is_read[offset / BLOCK_SIZE], __ATOMIC_ACQUIRE) &&
	       __atomic_load_n(&is_read[(offset + size - 1) / BLOCK_SIZE], __ATOMIC_ACQUIRE);
}

/* With the lock held. */
static bool range_read(struct section_reader *reader, uint64_t offset, uint64_t size)
{
	if (!reader->data && !reader->failed)
		reader->failed = !section_prepare(reader);
	if (reader->failed || reader->whole)
		return reader->whole;
	if (!read_blocks(reader, offset / BLOCK_SIZE, (offset + size - 1) / BLOCK_SIZE + 1))
		return false;
	if (size == reader->size)
		__atomic_store_n(&reader->whole, true, __ATOMIC_RELEASE);
	return true;
}

struct bytes section_range(struct section_reader *reader, uint64_t offset, uint64_t size)
{
	if (!is_inside(reader, offset, size))
		return (struct bytes){ 0 };

	bool is_read = range_is_read(reader, offset, size);

	if (!is_read) {
		mutex_lock_briefly(&reader->lock);
		is_read = range_read(reader, offset, size);
		pthread_mutex_unlock(&reader->lock);
	}
	return is_read ? (struct bytes){ reader->data + offset, size } : (struct bytes){ 0 };
}

bool section_peek(struct section_reader *reader, uint64_t offset, void *into, size_t size)
{
	if (!is_inside(reader, offset, size))
		return false;
	/* Without an fd of its own, an image is opened again for each read. */
	if (!range_is_read(reader, offset, size) && reader->image->fd >= 0 &&
	    reader->compression == COMPRESSION_NONE)
		return file_image_holds(reader->image, reader->offset, offset + size) &&
		       pread(reader->image->fd, into, size, (off_t)(reader->offset + offset)) ==
			       (ssize_t)size;

	const uint8_t *data = section_range(reader, offset, size).data;

	return data && memcpy(into, data, size);
}

struct bytes section_room(struct section_reader *reader)
{
	const uint8_t *start = section_range(reader, 0, 1).data;

	return (struct bytes){ start, start ? reader->size : 0 };
}

struct bytes section_whole(struct section_reader *reader)
{
	return section_range(reader, 0, reader ? reader->size : 0);
}

struct cursor section_cursor(struct section_reader *reader, uint64_t offset, uint64_t size)
{
	uint64_t left = reader && offset < reader->size ? reader->size - offset : 0;
	struct bytes bytes = section_range(reader, offset, MIN(size, left));
	struct cursor cursor = cursor_over(bytes.data, bytes.size);

	cursor.swapped = reader && reader->swapped;
	cursor.failed = !bytes.data;
	return cursor;
}

struct cursor section_borrow(struct section_reader *reader, uint64_t offset, uint64_t size,
			     struct output *scratch)
{
	if (!reader || is_whole(reader) || reader->compression != COMPRESSION_NONE ||
	    offset > reader->size || size > reader->size - offset)
		return section_cursor(reader, offset, size);
	scratch->size = 0;

	char *copy = output_claim(scratch, size);
	bool is_read = copy && file_image_read(reader->image, reader->offset + offset, size, copy);
	struct cursor cursor = cursor_over(copy, is_read ? size : 0);

	cursor.swapped = reader->swapped;
	cursor.failed = !is_read;
	return cursor;
}

const char *section_text(struct section_reader *reader, uint64_t offset)
{
	if (is_inside(reader, offset, 1) && is_whole(reader) && !reader->data[reader->size - 1])
		return (const char *)reader->data + offset;
	for (uint64_t at = offset;;) {
		struct cursor block = section_cursor(reader, at, BLOCK_SIZE - at % BLOCK_SIZE);

		if (block.failed)
			return NULL;
		if (memchr(block.at, '\0', cursor_left(&block)))
			return (const char *)reader->data + offset;
		at += cursor_left(&block);
	}
}

void section_reader_free(struct section_reader *reader)
{
	free(TAKE(reader->data));
	free(TAKE(reader->block_is_read));
	reader->whole = false;
}

uint8_t *xz_decompress(struct bytes packed, size_t limit, size_t *size)
{
	AUTO_OUTPUT struct output output = { 0 };
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	lzma_ret result = lzma_stream_decoder(&stream, limit, 0);

	while (result == LZMA_OK && output.size < limit &&
	       (stream.next_out = (uint8_t *)output_claim(&output, XZ_STEP))) {
		stream.avail_out = XZ_STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		output.size -= stream.avail_out;
	}
	lzma_end(&stream);
	*size = output.size;
	return result == LZMA_STREAM_END ? (uint8_t *)TAKE(output.data) : NULL;
}
