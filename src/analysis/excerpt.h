/*
 * The part of a recording that a filter keeps: the samples, and only as much of the sideband, the
 * header and the saved names as it takes to name them. Which sideband that is shows only at the
 * end, so all of it and the kept samples wait in memory.
 */
#pragma once

#include "analysis/filter.h"

struct excerpt;

/* Takes one record. `chain` is a sample's unwound stack (wire/chain.h), if it had a stack copy. */
typedef struct error *excerpt_sink(void *context, const struct record *record,
				   const struct recorded_event *event, struct bytes chain);

/* The session has `whole_groups`. It and the filter must outlast the excerpt. */
MUST_CHECK struct error *excerpt_open(struct session *session, struct filter *filter,
				      struct excerpt **excerpt);
/* Takes every item of the session in turn, with the filter's verdict on it. */
MUST_CHECK struct error *excerpt_add(struct excerpt *excerpt, const struct item *item,
				     enum filter_verdict verdict);
/*
 * Once, after the last item: gives the header that goes with the records, which lasts as long as
 * the excerpt. `notes` take the place of the recording's own, and `duration` is its start and end.
 */
MUST_CHECK struct error *excerpt_finish(struct excerpt *excerpt, const struct notes *notes,
					struct time_span duration,
					const struct recording **recording);
/* After that: gives the records to the sink, in order. */
MUST_CHECK struct error *excerpt_replay(struct excerpt *excerpt, excerpt_sink *sink, void *context);
void excerpt_close(struct excerpt *excerpt);
DEFINE_CLEANUP(struct excerpt, excerpt_close)
