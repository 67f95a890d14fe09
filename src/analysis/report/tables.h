/* Which events share a table, and in what order its rows come. Only for the report's own files. */
#pragma once

#include "analysis/report/report.h"

/* Fails if the recording's events cannot be grouped as the plan asks. */
MUST_CHECK struct error *result_tables_check(const struct report *report);
/* Adds the tables with their events and totals, and with empty histograms. */
MUST_CHECK struct error *result_tables_divide(struct report *report);
/* Fills in the rows, once the histogram is built. */
MUST_CHECK struct error *result_table_sort(const struct report *report, struct result_table *table);
void result_tables_free(struct report *report);
