/* The running mean and spread of a series, by Welford's method. All zeros is the empty series. */
#pragma once

#include <math.h>

#include "base/common.h"

struct moments {
	uint64_t count;
	double mean;
	double squares; /* the sum of squared distances from the mean */
};

static inline void moments_add(struct moments *moments, double value)
{
	double distance = value - moments->mean;

	moments->mean += distance / (double)++moments->count;
	moments->squares += distance * (value - moments->mean);
}

/* The standard deviation of the sample; 0 until there are two values. */
static inline double moments_deviation(const struct moments *moments)
{
	return moments->count > 1 ? sqrt(moments->squares / (double)(moments->count - 1)) : 0;
}

/* The standard error of the mean. */
static inline double moments_error(const struct moments *moments)
{
	return moments->count > 1 ? moments_deviation(moments) / sqrt((double)moments->count) : 0;
}
