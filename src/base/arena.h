/* Memory that never moves and is freed all at once. All zeros is an empty arena. One thread. */
#pragma once

#include "base/common.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

/* Each gives NULL when memory runs out. Allocations are zeroed, and aligned to 8 bytes. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_text(struct arena *arena, const char *text);
/* Copies `length` bytes and adds a NUL. */
char *arena_text_span(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2, 3)
char *arena_format(struct arena *arena, const char *format, ...);

#define arena_new(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))

void arena_free(struct arena *arena);
