/*
 * A stretch of a live capture: a session, and the report of its samples. Samples fade, but a
 * session keeps every task and location that it has seen, so one that has grown too much gives way
 * to a new era.
 */
#pragma once

#include "cli/top/settings.h"
#include "render/report/report.h"

struct era {
	const struct top_settings *settings;
	struct session *session;
	struct filter *filter;
	struct report *report;
	struct profile shown; /* what the report's sheets were built from */
	struct arena command_lines; /* of its tasks, once the capture has moved on */
	uint64_t side_records, refreshes;
	uint64_t first_size; /* in bytes, roughly, when it was first asked whether it is worn */
};

MUST_CHECK struct error *era_open(const struct top_settings *settings, struct live *live,
				  struct era **era);
/* Takes in all that the capture has collected. The samples are counted, and kept if `keeps`. */
MUST_CHECK struct error *era_read(struct era *era, bool keeps, uint64_t *samples);
/* Builds the sheets, and then forgets an eighth of the samples, or all if it `zeroes`. */
MUST_CHECK struct error *era_refresh(struct era *era, bool zeroes, uint64_t max_rows);

bool era_is_worn(struct era *era);
/* Hands the capture over to a new era. The old one's sheets can still be read. */
MUST_CHECK struct error *era_succeed(struct era *old, struct live *live, struct era **era);
void era_close(struct era *era);
DEFINE_CLEANUP(struct era, era_close)
