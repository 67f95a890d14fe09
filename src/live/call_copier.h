/*
 * Gives the samples of CALL_MEMORY_EVENT their memory (wire/call_memory.h). The call readers copy
 * it, the drain judges whether that was in time, and a stage puts it into the samples, so that a
 * recording has it too.
 */
#pragma once

#include "capture/open/plan.h"
#include "capture/sample/prompt_reader.h"
#include "session/session.h"
#include "wire/call_memory.h"
#include "wire/tracepoint.h"

/* Start with all zeros but for `pointees`. */
struct call_copier {
	const struct call_pointees *pointees; /* NULL if nothing is copied */
	struct prompt_work work;
	int32_t clock;
	VECTOR(struct call_number) numbers;
};

/* Before the plan is opened. Gives the readers' work, or NULL if there is none. */
struct prompt_work *call_copier_configure(struct call_copier *copier, struct plan *plan);
/* Before sampling starts. The session's recording has its tracing data. */
MUST_CHECK struct error *call_copier_start(struct call_copier *copier, struct session *session);
void call_copier_free(struct call_copier *copier);
