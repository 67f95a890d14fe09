/* Standard output, through the user's pager if it is a terminal. One at a time. */
#pragma once

#include <sys/types.h>

#include "base/output.h"

struct pager {
	/* Long work should stop once `output.failure` is set: nobody is reading any more. */
	struct output output;
	bool colour; /* what is written may be coloured */
	pid_t process; /* 0 if there is no pager */
};

/*
 * Runs $TACHO_PAGER, $PERF_PAGER, $PAGER or less, whichever comes first; an empty one, or "cat",
 * means none. If it cannot be started, the output goes straight to stdout.
 */
struct pager pager_open(void);
/*
 * Flushes, and waits until the user leaves the pager. Takes the outcome of the writing and gives it
 * back, or else the output's own failure. A reader that went away early is no failure.
 */
MUST_CHECK struct error *pager_close(struct pager *pager, struct error *error);
