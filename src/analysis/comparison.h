/* What changed between two recordings, in the events' own units and not as shares of a whole. */
#pragma once

#include "analysis/diff_match.h"
#include "analysis/frame_keys.h"

/* A field that the group keys leave out is NULL, and so is a dso never sampled. */
struct change {
	const char *comm, *command_line, *name;
	const struct dso *dsos[SIDE_COUNT];
	struct weight weights[SIDE_COUNT];
	double variance; /* of the difference: from sampling, or from the spread of waits */
	uint32_t id; /* in order of first sight */
};

struct event_changes {
	const struct recorded_event *events[SIDE_COUNT];
	struct change total;
	VECTOR(struct change) changes; /* the largest difference first */
};

struct comparison {
	unsigned group_keys;
	struct diff_match diff_match;
	VECTOR(struct event_changes) events;
};

/* Waits are judged by the spread of those with the same stack. Samples need no stacks. */
bool comparison_needs_stacks(const struct recording *recording);
/* Adds the session's current sample to a profile that is to be compared. */
MUST_CHECK struct error *comparison_sample_add(struct profile *profile, const struct item *item);

/*
 * `group_keys` may have GROUP_KEY_COMM, GROUP_KEY_COMMAND_LINE, GROUP_KEY_DSO and
 * GROUP_KEY_FUNCTION. An event that only one side has gets a note. The profiles must outlast the
 * comparison, which is to be freed in any case.
 */
MUST_CHECK struct error *comparison_make(struct comparison *comparison,
					 const struct profile profiles[SIDE_COUNT],
					 unsigned group_keys, struct notes *notes);
void comparison_free(struct comparison *comparison);

/*
 * Finds the events that count the same thing. `partners` starts as zeros, and gets for each event
 * of each side the index of the other side's plus one.
 */
void events_pair(const struct recording *recordings[SIDE_COUNT], uint32_t *partners[SIDE_COUNT]);

/* Periods of one class differ so little that their mean can stand for each. */
uint32_t comparison_period_class(const struct item *item);
/* The sum of the squares of periods of one class. For samples, it is the variance of their sum. */
double weight_squares(struct weight weight);
/* Of the sum of the waits with one stack and one thread name, in one recording. */
double waits_variance(struct weight weight, double squares);

double change_difference(const struct change *change);
/* A difference up to this size could well come from chance alone. */
double change_noise(const struct change *change);
bool change_is_noise(const struct change *change);
