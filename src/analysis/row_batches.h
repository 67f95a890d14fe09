/* A profile's rows in the order that a histogram sums them: by context, and within one by column.
 */
#pragma once

#include "analysis/histogram_options.h"

struct row_context {
	const struct task *task; /* the latest */
	uint32_t detail; /* the first */
};

/* Batch number `context * column_count + column` is rows[starts[batch]] up to the next start. */
struct row_batches {
	VECTOR(struct row_context) contexts; /* in order of first sight */
	VECTOR(uint32_t) starts;
	VECTOR(uint32_t) rows; /* indexes in the profile's rows */
};

/* Starts from all zeros, and is to be freed even after an error. */
MUST_CHECK struct error *row_batches_make(struct row_batches *batches,
					  const struct profile *profile,
					  const struct histogram_options *options);
void row_batches_free(struct row_batches *batches);
