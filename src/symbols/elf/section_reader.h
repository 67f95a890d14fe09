/*
 * A stretch of an image, such as a section. Only the blocks that are asked for are read, so a look
 * at one unit of a gigabyte of DWARF costs that unit. What is handed out never moves. Any
 * thread may read, while nothing changes the image.
 */
#pragma once

#include <pthread.h>

#include "base/cursor.h"
#include "base/output.h"
#include "symbols/elf/file_image.h"

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_ZSTD };

/* All zeros is empty. */
struct section_reader {
	struct file_image *image;
	uint64_t offset, stored_size; /* in the image */
	uint64_t size; /* once it is decompressed */
	enum compression compression;
	bool swapped; /* for the cursors */

	pthread_mutex_t lock; /* to change the rest; what has been read is found without it */
	uint8_t *data;
	bool *block_is_read;
	bool whole, failed;
};

/* Each accepts NULL for `reader`, and gives nothing if the range is not all there. */
struct bytes section_range(struct section_reader *reader, uint64_t offset, uint64_t size);
struct bytes section_whole(struct section_reader *reader);
/* Where the whole will be. A part is there only once section_range() has given it. */
struct bytes section_room(struct section_reader *reader);
/* Over `size` bytes, or up to the end if that is nearer. The cursor has failed if they cannot be
 * read. */
struct cursor section_cursor(struct section_reader *reader, uint64_t offset, uint64_t size);
/* The same for bytes that are read once: they may be in `scratch`, and then are not kept. */
struct cursor section_borrow(struct section_reader *reader, uint64_t offset, uint64_t size,
			     struct output *scratch);
/* Copies a few bytes out, keeps no block for them, and does not check the file's version. */
bool section_peek(struct section_reader *reader, uint64_t offset, void *into, size_t size);
/* The string at the offset, or NULL. */
const char *section_text(struct section_reader *reader, uint64_t offset);
void section_reader_free(struct section_reader *reader);

/* An .xz stream, in memory for the caller to free; NULL if it is damaged or over the limit. */
uint8_t *xz_decompress(struct bytes packed, size_t limit, size_t *size);
