/* The query behind `tacho why`. It takes the items of any session, live or read from a file. */
#pragma once

#include "analysis/time_spans.h"
#include "analysis/why/answer.h"
#include "session/session.h"

#define WHY_ALL_TIME ((struct time_span){ 0, UINT64_MAX })

struct why;

/* Only time within the span counts, and a wait that crosses its edge is cut there. */
MUST_CHECK struct error *why_open(struct session *session, struct time_span span, struct why **why);
/* Takes the session's current item. Records are not needed, but tell a reused tid from the old. */
MUST_CHECK struct error *why_add(struct why *why, const struct item *item);
/* Call it once, after the last item. The answer is the query's. */
MUST_CHECK struct error *why_finish(struct why *why, const struct why_answer **answer);
void why_close(struct why *why);
DEFINE_CLEANUP(struct why, why_close)
