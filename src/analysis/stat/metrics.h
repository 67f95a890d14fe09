/* Works out the metrics that were asked for at each place of a sheet, and adds them as figures. */
#pragma once

#include "analysis/stat/sheet.h"
#include "metric/metric.h"

/* The sheet's events are the list that the set was scheduled into, once or for each cgroup. */
MUST_CHECK struct error *stat_add_metrics(struct stat_sheet *sheet, const struct metric_set *set);
/* For layouts of bare figures, which have no room to say what is missing or rests on a default. */
void stat_explain_metrics(const struct stat_sheet *sheet, struct notes *notes);
