/*
 * A growing array of any type. All zeros is the empty vector. Growth moves the items, so a pointer
 * to one lasts only until the next addition. The macros evaluate `vector` more than once.
 */
#pragma once

#include "base/error.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* For a local vector whose items own nothing: AUTO_VECTOR VECTOR(int) numbers = { 0 }; */
#define AUTO_VECTOR CLEANUP(cleanup_free)

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items may well be pointers. */
#define VECTOR_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* These give a struct error *. */
#define vector_reserve(vector, wanted)                                        \
	(LIKELY((wanted) <= (vector)->capacity) ?                             \
		 NULL :                                                       \
		 vector_grow(&(vector)->items, &(vector)->capacity, (wanted), \
			     VECTOR_ITEM_SIZE(vector)))

#define vector_push(vector, ...)                                                          \
	(UNLIKELY((vector)->count == (vector)->capacity &&                                \
		  vector_grow(&(vector)->items, &(vector)->capacity, (vector)->count + 1, \
			      VECTOR_ITEM_SIZE(vector))) ?                                \
		 error_no_memory() :                                                      \
		 ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++,    \
		  (struct error *)NULL))

/* Adds zeroed items until there are at least `wanted`. */
#define vector_extend(vector, wanted)                                                        \
	(LIKELY((wanted) <= (vector)->count) ?                                               \
		 NULL :                                                                      \
		 vector_grow_zeroed(&(vector)->items, &(vector)->count, &(vector)->capacity, \
				    (wanted), VECTOR_ITEM_SIZE(vector)))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define vector_each(item, vector)                                    \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                          \
	((vector)->count > 1 ?                                                                \
		 qsort((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), compare) : \
		 (void)0)

#define vector_free(vector)                                     \
	(free((void *)(vector)->items), (vector)->items = NULL, \
	 (vector)->count = (vector)->capacity = 0)

MUST_CHECK struct error *vector_grow(void *items, size_t *capacity, size_t wanted,
				     size_t item_size);
MUST_CHECK struct error *vector_grow_zeroed(void *items, size_t *count, size_t *capacity,
					    size_t wanted, size_t item_size);
