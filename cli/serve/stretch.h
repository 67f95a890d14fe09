/* The stretches of the history that a request's `time` and `base` choose. */
#pragma once

#include "analysis/diff_match.h"
#include "cli/serve/request.h"

struct stretches {
	bool compares; /* otherwise there is only SIDE_AFTER */
	struct time_span of[SIDE_COUNT]; /* within the request's history, and not empty */
};

/* After the request's snapshot. A note tells where the history is too short. */
MUST_CHECK struct error *stretches_choose(const struct request *request, struct notes *notes,
					  struct stretches *stretches);
/* As local times. */
void stretch_write_times(const struct history_snapshot *history, struct time_span span,
			 struct output *output);
/* As an argument that chooses the same stretch at any later time. */
void stretch_write_exactly(struct time_span span, struct output *output);
