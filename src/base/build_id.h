/* The GNU build id that identifies one build of a binary. */
#pragma once

#include <string.h>

#include "base/common.h"

/* All zeros means none. A longer id is cut to 20 bytes, as perf.data has room for no more. */
struct build_id {
	uint8_t bytes[20]; /* zeros after `size` */
	uint8_t size;
};

static inline struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, sizeof(id.bytes)) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/* Sizes are not compared: old files do not record them, and pad with zeros. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct build_id_text {
	char text[41];
};

static inline struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text hex = { 0 };

	for (size_t i = 0; i < MIN(id->size, sizeof(id->bytes)); i++) {
		hex.text[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		hex.text[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return hex;
}
