#include "base/arena.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 256 * 1024 };

struct arena_block {
	struct arena_block *older;
	size_t size;
	char data[];
};

/* Blocks double in size, so that the many small arenas stay small. */
static bool arena_add_block(struct arena *arena, size_t needed)
{
	size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
	size_t size = MAX(usual, needed);
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return false;
	if (size == LARGEST_BLOCK)
		memory_expect_filling(block->data, size);
	block->older = arena->blocks;
	block->size = size;
	*arena = (struct arena){ .blocks = block, .next = block->data, .left = size };
	return true;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
		return NULL;
	total = ALIGN_UP(MAX(total, 1), 8);
	if (total > arena->left && !arena_add_block(arena, total))
		return NULL;
	void *memory = arena->next;
	arena->next += total;
	arena->left -= total;
	return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_allocate(arena, 1, size);

	return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_text(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_text_span(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_allocate(arena, 1, length + 1);

	return copy && length ? memcpy(copy, text, length) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_format_list(format, arguments);
	va_end(arguments);
	return text ? arena_text(arena, text) : NULL;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
