/* Which samples a view is about. A name is compared once, however many samples bear it. */
#pragma once

#include "analysis/time_spans.h"
#include "session/session.h"

/* As the user wrote them; NULL selects everything. The strings must outlast the filter. */
struct filter_options {
	/* Names with commas between; "file://PATH" stands for the lines of that file. */
	const char *comms, *dsos, *symbols;
	const char *symbol_part; /* text that the function's name must contain */
	bool named_only; /* leave out samples whose function has no name */
	const char *cpus, *pids, *tids; /* as in base/number_set.h */
	const char *time; /* as in time_spans.h */
};

enum filter_verdict {
	FILTER_KEPT,
	/* In another task or other code: not shown, but part of the whole that shares are of. */
	FILTER_HIDDEN,
	/* At another time or on another CPU: as if it had not been recorded. */
	FILTER_OUTSIDE,
};

struct filter;

/* `extent` is the time that the samples and their waits cover; only relative spans need it. */
MUST_CHECK struct error *filter_open(const struct filter_options *options, struct session *session,
				     struct time_span extent, struct filter **filter);
/* For a sample or any other record. Code is judged only in samples, by their ip. */
MUST_CHECK struct error *filter_judge(struct filter *filter, const struct item *item,
				      enum filter_verdict *verdict);
/*
 * For an item that is not FILTER_OUTSIDE: the item itself, or if it is a wait that --time cuts, its
 * first part inside. filter_next_part() then gives the other parts, and NULL after the last. A part
 * is valid until the next call of either, and no longer than the item.
 */
const struct item *filter_first_part(struct filter *filter, const struct item *item);
const struct item *filter_next_part(struct filter *filter);
/* What --time selects, with shares of the recording turned into times. */
const struct time_spans *filter_times(const struct filter *filter);
void filter_close(struct filter *filter);
DEFINE_CLEANUP(struct filter, filter_close)
