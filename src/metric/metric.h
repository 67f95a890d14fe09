/*
 * The metrics that were asked for, each linked into one expression over events:
 *
 *     library.h -> metric_set_add() -> metric_set_schedule() -> counts -> metric_evaluate()
 *
 * The library is needed only until the set has been scheduled. One thread.
 */
#pragma once

#include "metric/set.h"

/*
 * Adding one twice changes nothing. An event that this machine lacks is no error: it leaves the
 * metric without a value.
 */
MUST_CHECK struct error *metric_set_add(struct metric_set *set,
					const struct metric_library *library,
					const struct metric_definition *definition);
/* Adds the metrics of that name or in that group, and says whether there were any. */
MUST_CHECK struct error *metric_set_add_named(struct metric_set *set,
					      const struct metric_library *library,
					      const char *name, bool *found);
/* Appends the events that the metrics need. It opens some on trial, to see which fit together. */
MUST_CHECK struct error *metric_set_schedule(struct metric_set *set, struct catalogue *catalogue,
					     struct event_list *list);
void metric_set_free(struct metric_set *set);

struct metric_result {
	struct value value; /* in the metric's unit */
	struct value exceeded; /* the threshold; missing if there is none */
};

/* `operands` has a value for each of the metric's. */
MUST_CHECK struct error *metric_evaluate(const struct metric *metric, const struct value *operands,
					 struct metric_result *result);
