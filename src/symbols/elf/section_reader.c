#include "symbols/elf/section_reader.h"

#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
	BLOCK_SIZE = 4096,
	HUGE_PAGE_SIZE = 2 * 1024 * 1024,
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

static bool decompress(struct section_reader *contents)
{
	AUTO_FREE uint8_t *packed = malloc(contents->stored_size);
	size_t size = contents->size;

	if (!packed ||
	    !file_image_read(contents->image, contents->offset, contents->stored_size, packed))
		return false;
	if (contents->compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(contents->data, size, packed, contents->stored_size) == size;
	return inflate_exactly((struct bytes){ packed, contents->stored_size }, contents->data,
			       size);
}

/* For memory that is about to be filled: its page faults would cost more than the reading does. */
static void expect_filling(uint8_t *start, size_t size)
{
	if (size >= HUGE_PAGE_SIZE)
		madvise(start, size - size % BLOCK_SIZE, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
	if (size >= 8 * (size_t)BLOCK_SIZE)
		madvise(start, size - size % BLOCK_SIZE, MADV_POPULATE_WRITE);
#endif
}

static uint8_t *allocate_aligned(size_t size)
{
	size_t alignment = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE :
			   size > BLOCK_SIZE	  ? BLOCK_SIZE :
						    sizeof(void *);
	void *memory;

	return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

/* Pages that are never read into are never touched, and so take no memory. */
static bool section_prepare(struct section_reader *contents)
{
	if (!file_image_holds(contents->image, contents->offset, contents->stored_size) ||
	    contents->size / COMPRESSION_RATIO_LIMIT > contents->stored_size)
		return false;
	contents->data = allocate_aligned(contents->size);
	contents->block_is_read = calloc(contents->size / BLOCK_SIZE + 1, sizeof(bool));
	if (!contents->data || !contents->block_is_read)
		return false;
	if (contents->compression == COMPRESSION_NONE)
		return true;
	/* A size that only a damaged header claims must not take memory. */
	if (contents->size / USUAL_RATIO_LIMIT <= contents->stored_size)
		expect_filling(contents->data, contents->size);
	contents->whole = decompress(contents);
	return contents->whole;
}

static bool read_blocks(struct section_reader *contents, size_t first, size_t limit)
{
	while (first < limit) {
		size_t end = first;

		while (end < limit && !contents->block_is_read[end])
			end++;

		uint64_t from = first * BLOCK_SIZE, to = MIN(end * BLOCK_SIZE, contents->size);

		expect_filling(contents->data + from, from < to ? to - from : 0);
		if (from < to && !file_image_read(contents->image, contents->offset + from,
						  to - from, contents->data + from))
			return false;
		memset(contents->block_is_read + first, true, end - first);
		first = end + 1;
	}
	return true;
}

struct bytes section_range(struct section_reader *contents, uint64_t offset, uint64_t size)
{
	if (!contents || size == 0 || offset > contents->size || size > contents->size - offset)
		return (struct bytes){ 0 };
	if (!contents->data && !contents->failed)
		contents->failed = !section_prepare(contents);
	if (contents->failed)
		return (struct bytes){ 0 };
	if (!contents->whole) {
		if (!read_blocks(contents, offset / BLOCK_SIZE,
				 (offset + size - 1) / BLOCK_SIZE + 1))
			return (struct bytes){ 0 };
		contents->whole = size == contents->size;
	}
	return (struct bytes){ contents->data + offset, size };
}

struct bytes section_whole(struct section_reader *contents)
{
	return section_range(contents, 0, contents ? contents->size : 0);
}

struct cursor section_cursor(struct section_reader *contents, uint64_t offset, uint64_t size)
{
	uint64_t left = contents && offset < contents->size ? contents->size - offset : 0;
	struct bytes bytes = section_range(contents, offset, MIN(size, left));
	struct cursor cursor = cursor_over(bytes.data, bytes.size);

	cursor.swapped = contents && contents->swapped;
	cursor.failed = !bytes.data;
	return cursor;
}

struct cursor section_borrow(struct section_reader *contents, uint64_t offset, uint64_t size,
			     struct output *scratch)
{
	if (!contents || contents->whole || contents->compression != COMPRESSION_NONE ||
	    offset > contents->size || size > contents->size - offset)
		return section_cursor(contents, offset, size);
	scratch->size = 0;

	char *copy = output_claim(scratch, size);
	bool is_read =
		copy && file_image_read(contents->image, contents->offset + offset, size, copy);
	struct cursor cursor = cursor_over(copy, is_read ? size : 0);

	cursor.swapped = contents->swapped;
	cursor.failed = !is_read;
	return cursor;
}

const char *section_text(struct section_reader *contents, uint64_t offset)
{
	for (uint64_t at = offset;;) {
		struct cursor block = section_cursor(contents, at, BLOCK_SIZE - at % BLOCK_SIZE);

		if (block.failed)
			return NULL;
		if (memchr(block.at, '\0', cursor_left(&block)))
			return (const char *)contents->data + offset;
		at += cursor_left(&block);
	}
}

void section_reader_free(struct section_reader *contents)
{
	free(TAKE(contents->data));
	free(TAKE(contents->block_is_read));
	contents->whole = false;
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
