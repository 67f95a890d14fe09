/*
 * One dso's locations, by offset. Any thread may look while another adds, with no lock: workers
 * meet here whenever their own caches miss. All zeros is an empty table.
 */
#pragma once

#include "base/error.h"

struct location;

struct location_table {
	struct location_slots *slots;
	size_t count;
};

/* NULL if it is absent. */
struct location *location_table_find(const struct location_table *table, uint64_t offset,
				     bool is_return);
void location_table_prefetch(const struct location_table *table, uint64_t offset);
/* One thread at a time. The location must be absent, complete, and outlast the table. */
MUST_CHECK struct error *location_table_add(struct location_table *table,
					    struct location *location);
void location_table_free(struct location_table *table);
