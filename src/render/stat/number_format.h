/* Numbers for people, with a locale's marks. The process's own locale is never consulted. */
#pragma once

#include "base/output.h"

/* As in struct lconv. All zeros writes 1234.5. */
struct number_format {
	const char *point;
	const char *separator;
	const char *grouping;
};

/* Padded on the left to `width` columns. Gives the columns that it took. */
int number_format_write(const struct number_format *number_format, struct output *output,
			double value, int width, int decimals);
