#include "perfdata/read/order_spill.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "perfdata/disk.h"

/* A short recording needs only these, and does not fill them. */
enum { FEW_BLOCKS = 3 };

static struct error *store_give_memory(struct store *store, struct block *block)
{
	if (store->blocks_in_memory >= MAX_STORE_BYTES / BLOCK_SIZE)
		return error_hint(error_new(ERROR_FAILED,
					    "putting the records in order takes more than %zu MiB",
					    MAX_STORE_BYTES >> 20),
				  "set TMPDIR to a folder with free space");
	if (store->spare) {
		block->data = store->spare;
		memcpy(&store->spare, block->data, sizeof(store->spare));
	} else {
		TRY_ALLOCATE(block->data = malloc(BLOCK_SIZE));
		if (store->blocks_in_memory >= FEW_BLOCKS)
			memory_expect_filling(block->data, BLOCK_SIZE);
	}
	store->blocks_in_memory++;
	return NULL;
}

static void store_take_memory(struct store *store, struct block *block)
{
	if (!block->data)
		return;
	memcpy(block->data, &store->spare, sizeof(store->spare));
	store->spare = TAKE(block->data);
	store->blocks_in_memory--;
}

struct error *store_new_block(struct store *store, struct block **block)
{
	AUTO_FREE struct block *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	TRY(store_give_memory(store, made));
	made->users = 1;
	*block = TAKE(made);
	return NULL;
}

/* Without room on disk, the records stay in memory. */
static bool store_spill(struct store *store, struct block *block)
{
	if (!store->has_scratch && !store->scratch_failed) {
		store->scratch_failed = error_discard(disk_open_scratch(&store->scratch));
		store->has_scratch = !store->scratch_failed;
	}
	if (store->scratch_failed ||
	    disk_write(store->scratch, store->scratch_size, block->data, block->size)) {
		store->scratch_failed = true;
		return false;
	}
	block->home = (struct record_home){ store->scratch, store->scratch_size };
	store->scratch_size += BLOCK_SIZE;
	return true;
}

void store_seal(struct store *store, struct block *block)
{
	if (block->in_use || store->blocks_in_memory <= ORDER_MEMORY / BLOCK_SIZE)
		return;
	if (block->home.fd >= 0 || store_spill(store, block))
		store_take_memory(store, block);
}

struct error *store_load(struct store *store, struct block *block)
{
	struct record_home home = block->home;

	TRY(store_give_memory(store, block));
	ssize_t size = disk_read(home.fd, home.offset, block->data, block->size, block->size);
	if (size != (ssize_t)block->size) {
		store_take_memory(store, block);
		return size < 0 ? error_system(errno, "cannot read the recording again") :
				  error_new(ERROR_DAMAGED, "the file shrank while it was read");
	}
	if (store->has_scratch && home.fd == store->scratch)
		fallocate(store->scratch, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)home.offset, BLOCK_SIZE);
	return NULL;
}

void store_drop(struct store *store, struct block *block)
{
	if (!block || --block->users)
		return;
	store_take_memory(store, block);
	free(block);
}

void store_free(struct store *store)
{
	while (store->spare) {
		void *buffer = store->spare;

		memcpy(&store->spare, buffer, sizeof(store->spare));
		free(buffer);
	}
	if (store->has_scratch)
		close(store->scratch);
}
