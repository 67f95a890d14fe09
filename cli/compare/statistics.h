/* The statistics of compare. Plain arithmetic on series of at least one value. */
#pragma once

#include "base/error.h"

struct summary {
	double mean;
	double deviation; /* NAN for a single value */
	double minimum, maximum;
	size_t outliers; /* beyond Tukey's fences, 1.5 interquartile ranges from the quartiles */
};

MUST_CHECK struct error *summary_make(const double *values, size_t count, struct summary *summary);

/* Two series whose values were taken in the same rounds, so that they may share a drift. */
struct pairs {
	const double *base, *other;
	size_t count;
};

/* A value that the data does not determine is NAN: a ratio to zero, or an interval without bounds.
 */
struct ratio {
	double value; /* of the other mean to the base mean */
	double low, high; /* its 95% confidence interval, by Fieller's theorem */
};

struct ratio ratio_estimate(struct pairs pairs);
/* Whether the ratio is above `limit` with that same confidence. The base may be zero. */
bool ratio_exceeds(struct pairs pairs, double limit);

/* The point of Student's t distribution that has 2.5% above it. `freedom` is at least 1. */
double student_critical(size_t freedom);
