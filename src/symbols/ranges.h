/* Address ranges that may nest or overlap, each with a number. All zeros is empty. One thread. */
#pragma once

#include "base/vector.h"

struct range {
	uint64_t start, end;
	uint32_t value;
	uint32_t outer; /* the nearest earlier range that ends later than this one, or NO_ID */
};

struct ranges {
	VECTOR(struct range) list;
};

/* A range that would wrap round ends at the last address. */
MUST_CHECK static inline struct error *ranges_add(struct ranges *ranges, uint64_t start,
						  uint64_t size, uint32_t value)
{
	uint64_t end = start + MIN(size, UINT64_MAX - start);

	return vector_push(&ranges->list, (struct range){ start, end, value, NO_ID });
}

/* By start; ranges that start together stay in the order in which they were added. */
MUST_CHECK struct error *ranges_sort(struct ranges *ranges);
/* Sorts the ranges and makes them ready for the lookups below. After a failure they are empty. */
MUST_CHECK struct error *ranges_index(struct ranges *ranges);

/* The last range that holds the address, which is the innermost if they nest; or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
/* The next range before `range` that holds the address too, or NULL. */
const struct range *ranges_find_earlier(const struct ranges *ranges, const struct range *range,
					uint64_t address);

/* Declares `range` as each range that holds the address, from the last to the first. */
#define ranges_each_at(range_, ranges, address)                                     \
	for (const struct range *(range_) = ranges_find(ranges, address); (range_); \
	     (range_) = ranges_find_earlier(ranges, range_, address))

static inline void ranges_free(struct ranges *ranges)
{
	vector_free(&ranges->list);
}
