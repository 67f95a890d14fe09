#include "base/vector.h"

#include <string.h>

#include "base/memory.h"

/* `items` points to the vector's typed pointer, which is copied as bytes to keep aliasing rules. */
struct error *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t doubled = MAX(*capacity * 2, 8);
	size_t larger = MAX(doubled, wanted);
	void *memory;

	memcpy(&memory, items, sizeof(memory));
	TRY_ALLOCATE(memory = reallocarray(memory, larger, item_size));
	memcpy(items, &memory, sizeof(memory));
	*capacity = larger;
	return NULL;
}

struct error *vector_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted,
				 size_t item_size)
{
	char *memory;

	if (wanted > *capacity)
		TRY(vector_grow(items, capacity, wanted, item_size));
	memcpy(&memory, items, sizeof(memory));
	memory_expect_filling(memory + *count * item_size, (wanted - *count) * item_size);
	memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return NULL;
}
