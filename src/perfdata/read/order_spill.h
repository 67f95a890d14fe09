/*
 * The blocks in which records wait to be ordered. Past ORDER_MEMORY a full block gives up its
 * memory, and is read again when its turn comes: from the recording if that holds the very same
 * bytes, and otherwise from a temporary file.
 */
#pragma once

#include <string.h>

#include "base/vector.h"

#define ORDER_MEMORY ((size_t)16 << 20)
#define BLOCK_SIZE ((size_t)128 << 10)
#define MAX_STORE_BYTES ((size_t)2 << 30)

/* Where a file holds the very bytes of a record. The fd is -1 if none does. */
struct record_home {
	int fd;
	uint64_t offset;
	struct block *block; /* of the same store, if the record lies in one; or NULL */
};

struct block {
	uint8_t *data; /* NULL while it is on disk */
	uint32_t size;
	uint32_t users;
	bool in_use; /* records have been handed out of it, so it stays in memory */
	struct record_home home;
};

/* All zeros is an empty store. */
struct store {
	size_t blocks_in_memory;
	void *spare; /* a list of free buffers, linked through their first word */
	bool has_scratch, scratch_failed;
	int scratch;
	uint64_t scratch_size;
};

/* The new block has one user. */
MUST_CHECK struct error *store_new_block(struct store *store, struct block **block);
/* No more will be added to the block. */
void store_seal(struct store *store, struct block *block);
MUST_CHECK struct error *store_load(struct store *store, struct block *block);
/* Takes one user from the block, and frees it with the last. Accepts NULL. */
void store_drop(struct store *store, struct block *block);
void store_free(struct store *store);
