/* One refresh of `top` as text. */
#pragma once

#include "analysis/report/report.h"

MUST_CHECK struct error *top_print(const struct report *report, const char *status,
				   const struct notes *notes, struct output *output);
