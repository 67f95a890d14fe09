/* Tells the user of -p when the work was done by children that the attach left out. */
#pragma once

#include "base/notes.h"
#include "capture/open/target.h"

struct process_clock {
	clockid_t clock;
	uint64_t time;
	bool is_child;
};

/* All zeros is empty. */
struct busy_children {
	VECTOR(struct process_clock) clocks;
};

/* Before measuring starts. */
MUST_CHECK struct error *busy_children_start(struct busy_children *children,
					     const struct target *target);
void busy_children_describe(const struct busy_children *children, struct notes *notes);
void busy_children_free(struct busy_children *children);
