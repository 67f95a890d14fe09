/*
 * Gives each distinct string or run of bytes a dense id, in order of first sight, and one copy that
 * never moves. All zeros is an empty interner. One thread.
 */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/id_map.h"
#include "base/vector.h"

struct interner {
	VECTOR(struct bytes) entries; /* by id; each is 8-byte aligned and followed by a NUL */
	struct id_map index;
	struct arena arena;
};

/* A struct used as a key must have its padding zeroed. */
MUST_CHECK struct error *interner_add(struct interner *interner, const void *data, size_t size,
				      uint32_t *id);
/* NO_ID if it was never added. */
uint32_t interner_find(const struct interner *interner, const void *data, size_t size);
void interner_free(struct interner *interner);

MUST_CHECK static inline struct error *interner_add_text(struct interner *interner,
							 const char *text, uint32_t *id)
{
	return interner_add(interner, text, strlen(text), id);
}

static inline const void *interner_get(const struct interner *interner, uint32_t id)
{
	return interner->entries.items[id].data;
}
