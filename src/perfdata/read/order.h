/*
 * Puts records in the order of their times. Each ring gives a sorted run, so the work is a merge of
 * runs, and records with equal times keep the order in which they were added. A record without a
 * time is ready at once. Past ORDER_MEMORY, waiting records are kept on disk. One thread.
 *
 * order_read() and order_release() are what a source needs (wire/source.h).
 */
#pragma once

#include "perfdata/read/order_spill.h"
#include "wire/source.h"

struct order;

/* The recording gives the records' layouts; it may gain events and ids meanwhile. */
MUST_CHECK struct error *order_create(const struct recording *recording, struct order **order);
/* For blocks that the caller reads records into. They must be dropped before the order is freed. */
struct store *order_store(struct order *order);
/* Copies the record, unless it can stay in the home's block. The home's fd must outlast the order.
 */
MUST_CHECK struct error *order_add(struct order *order, const struct record *record,
				   const struct recorded_event *event, struct record_home home);
/*
 * Ends a round, in which every ring was drained: readies records up to the previous round's newest.
 */
void order_end_round(struct order *order);
/* Readies all that waits up to and including `time`; UINT64_MAX at the end. */
void order_allow(struct order *order, uint64_t time);
/* Hands out ready records, valid until they are released; none if none is ready. */
MUST_CHECK struct error *order_read(struct order *order, struct source_record *records,
				    size_t capacity, size_t *count);
/* The oldest `count` records that are still out are no longer needed. */
void order_release(struct order *order, size_t count);
/* Bytes of the records that have not been handed out. */
uint64_t order_waiting(const struct order *order);
void order_free(struct order *order);
DEFINE_CLEANUP(struct order, order_free)
