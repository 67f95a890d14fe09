/* What this user can measure here, found by trying it. No check changes anything. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum verdict { VERDICT_OK, VERDICT_LIMITED, VERDICT_BLOCKED };

struct finding {
	const char *subject;
	enum verdict verdict;
	const char *found;
	const char *blocks; /* NULL if nothing */
	const char *fix; /* or NULL */
};

/* All zeros is empty. */
struct checkup {
	VECTOR(struct finding) findings;
	struct arena arena;
};

#define AUTO_CHECKUP CLEANUP(checkup_free)

/* `tables` is as for --event-tables, or NULL. */
MUST_CHECK struct error *checkup_run(struct checkup *checkup, const char *tables);
void checkup_free(struct checkup *checkup);
