/*
 * A compressed series in a folder, for a profiler that has another consumer and must go on whatever
 * becomes of the disk. After the start nothing here fails: what cannot be written is counted and
 * noted, and a new file is tried soon. One thread.
 *
 *	store_open(), store_start()
 *	store_add() for each item, and store_checkpoint() after ITEM_WAIT
 *	store_end_generation() before each profiler_rotate(), and store_begin_generation() after it
 *	store_finish()
 */
#pragma once

#include "live/profiler.h"
#include "recorder/rotation.h"

/* What the pointers refer to must outlive the store. */
struct store_options {
	const char *folder; /* it is made, for its owner alone, if it is missing */
	uint64_t max_age, max_size; /* of all that is kept, from earlier runs too */
	const struct sampling_options *sampling;
	const char *tool_version;
	struct notes *notes;
};

/* All zeros is no store, which every function but the first accepts. It must not move. */
struct store {
	struct store_options options;
	char *path; /* of the file that is being written */
	struct rotation files;
	struct profiler *profiler;
	const struct plan *plan;

	bool is_writing;
	bool is_switching; /* between the two generations */
	bool is_disk_full;
	uint64_t switch_due, checkpoint_due;
	uint64_t unstored, noted_unstored; /* samples, since the start */
	struct losses earlier_losses; /* as of the last file */
};

/* Takes the folder for this run, and continues the series that is in it. */
MUST_CHECK struct error *store_open(struct store *store, const struct store_options *options);
/* Before the profiler's first item. */
MUST_CHECK struct error *store_start(struct store *store, struct profiler *profiler,
				     const struct plan *plan);
void store_add(struct store *store, const struct item *item);
/* Makes all so far readable, at most once a second, and makes room for more. */
void store_checkpoint(struct store *store);
/* Whether it is time for a new file, which needs a new generation. */
bool store_wants_switch(const struct store *store);
void store_end_generation(struct store *store, bool ends_file);
void store_begin_generation(struct store *store);
void store_finish(struct store *store);
void store_close(struct store *store);
