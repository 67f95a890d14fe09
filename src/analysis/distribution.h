/*
 * The distribution of durations, or of any other values. The count, total, min and max are exact.
 * A quantile is within 0.8%, and exact if no other value is that close to it. However many values
 * are added, it takes under 200 kB. All zeros is empty.
 */
#pragma once

#include "base/vector.h"

/* Values that agree in their first 8 significant bits. */
struct distribution_bucket {
	uint64_t first; /* the least value that belongs here */
	uint64_t count;
	double excess; /* the sum of the values' distances from `first` */
};

struct distribution {
	uint64_t count, total, min, max; /* the total stops at UINT64_MAX */
	double squares; /* the sum of the values' squares */
	VECTOR(struct distribution_bucket) buckets; /* those in use, in order */
	size_t unused_below; /* how many are not in use, below the last that was searched for */
};

/* counts[0] is for 0, and counts[i] for the values from 2^(i-1) up to 2^i, in the chosen unit. */
struct log_histogram {
	uint64_t counts[65];
	unsigned first, end; /* the range of those that are not 0 */
	uint64_t highest; /* of the counts */
};

#define AUTO_DISTRIBUTION CLEANUP(distribution_free)

MUST_CHECK struct error *distribution_add(struct distribution *distribution, uint64_t value);
/* Adds `count` values, at least 1, of which only the sum is known. Each is taken as their mean. */
MUST_CHECK struct error *distribution_add_sum(struct distribution *distribution, uint64_t sum,
					      uint64_t count);
/* Gives the same as if each value of `more` had been added. */
MUST_CHECK struct error *distribution_merge(struct distribution *distribution,
					    const struct distribution *more);
/* By nearest rank: the least value that `percent` of all do not exceed. 0 if it is empty. */
uint64_t distribution_percentile(const struct distribution *distribution, double percent);
/* The sample standard deviation. */
double distribution_stddev(const struct distribution *distribution);
/* The standard error of the mean, as a share of the mean: what perf's tables call "stddev". */
double distribution_error_percent(const struct distribution *distribution);
/* `unit` is 1, or MICROSECOND or the like. */
struct log_histogram distribution_histogram(const struct distribution *distribution, uint64_t unit);
void distribution_free(struct distribution *distribution);

static inline uint64_t distribution_mean(const struct distribution *distribution)
{
	return distribution->count ? distribution->total / distribution->count : 0;
}
