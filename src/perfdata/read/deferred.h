/*
 * Merges deferred call chains into their samples. The kernel walks the user's stack when the thread
 * leaves it, so a sample waits for a later record of its thread, and all that follows waits too,
 * in a second order. A sample whose frames never come is marked as cut (wire/chain.h).
 */
#pragma once

#include "perfdata/read/order.h"

struct deferred;

/* The merged records go to `merged`, which stays the caller's. */
MUST_CHECK struct error *deferred_create(struct order *merged, struct deferred **deferred);
/* Takes records in the order of their times, and readies those that wait for nothing. */
MUST_CHECK struct error *deferred_add(struct deferred *deferred,
				      const struct source_record *records, size_t count);
/* There are no more records. */
MUST_CHECK struct error *deferred_finish(struct deferred *deferred);
void deferred_free(struct deferred *deferred);
