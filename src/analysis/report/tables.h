/* Which events share a sheet, and in what order its rows come. Only for the report's own files. */
#pragma once

#include "analysis/report/report.h"

/* Fails if the recording's events cannot be grouped as the plan asks. */
MUST_CHECK struct error *sheets_check(const struct report *report);
/* Adds the sheets with their events and wholes, and with empty tables. */
MUST_CHECK struct error *sheets_divide(struct report *report);
/* Fills in the rows, once the table is built. */
MUST_CHECK struct error *sheet_sort(const struct report *report, struct result_table *sheet);
void sheets_free(struct report *report);
