/* One thread's short waits, summed by stack until they are stored as one sample for each. */
#pragma once

#include "base/interner.h"
#include "session/quality.h"
#include "wire/sample.h"

struct wait_sum {
	struct sample sample; /* its period is the sum */
	struct sample_quality quality;
	bool has_stack;
};

/* All zeros is empty. */
struct wait_sums {
	struct interner chains;
	VECTOR(struct wait_sum) list; /* by the id of the chain */
};

/* `quality` is NULL if the stack is not known. */
MUST_CHECK struct error *wait_sums_add(struct wait_sums *sums, const struct sample *wait,
				       const struct sample_quality *quality);
/* Leaves it empty. */
void wait_sums_free(struct wait_sums *sums);
