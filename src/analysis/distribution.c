#include "analysis/distribution.h"

#include <math.h>
#include <string.h>

enum { SIGNIFICANT_BITS = 8 };

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t sum_saturated(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Counts the buckets that can exist below the one that begins at `first`. */
static size_t bucket_rank(uint64_t first)
{
	unsigned shift = MAX(bit_length(first), SIGNIFICANT_BITS) - SIGNIFICANT_BITS;

	return ((size_t)shift << (SIGNIFICANT_BITS - 1)) + (first >> shift);
}

/* Where the bucket is, or belongs. Among frequent values no bucket is missing, so a guess hits. */
static inline size_t bucket_find(struct distribution *distribution, uint64_t first)
{
	size_t rank = bucket_rank(first), at = rank - distribution->unused_below;

	if (LIKELY(at < distribution->buckets.count &&
		   distribution->buckets.items[at].first == first))
		return at;
	at = 0;
	for (size_t end = distribution->buckets.count; at < end;) {
		size_t middle = (at + end) / 2;
		bool is_before = distribution->buckets.items[middle].first < first;

		at = is_before ? middle + 1 : at;
		end = is_before ? end : middle;
	}
	distribution->unused_below = rank - at;
	return at;
}

static struct error *bucket_add(struct distribution *distribution, struct distribution_bucket more)
{
	size_t at = bucket_find(distribution, more.first), count = distribution->buckets.count;

	if (at < count && distribution->buckets.items[at].first == more.first) {
		distribution->buckets.items[at].count += more.count;
		distribution->buckets.items[at].excess += more.excess;
		return NULL;
	}
	TRY(vector_push(&distribution->buckets, more));
	struct distribution_bucket *place = &distribution->buckets.items[at];
	memmove(place + 1, place, (count - at) * sizeof(*place));
	*place = more;
	return NULL;
}

static void sums_add(struct distribution *sum, const struct distribution *more)
{
	sum->min = sum->count ? MIN(sum->min, more->min) : more->min;
	sum->max = MAX(sum->max, more->max);
	sum->count += more->count;
	sum->total = sum_saturated(sum->total, more->total);
	sum->squares += more->squares;
}

struct error *distribution_add_sum(struct distribution *distribution, uint64_t sum, uint64_t count)
{
	uint64_t value = sum / count;
	unsigned shift = MAX(bit_length(value), SIGNIFICANT_BITS) - SIGNIFICANT_BITS;
	uint64_t first = value >> shift << shift;

	TRY(bucket_add(distribution, (struct distribution_bucket){
					     first, count, (double)((value - first) * count) }));
	sums_add(distribution,
		 &(struct distribution){ count, sum, value, value, (double)value * (double)sum });
	return NULL;
}

/* Inlined, the division by 1 goes. */
__attribute__((flatten)) struct error *distribution_add(struct distribution *distribution,
							uint64_t value)
{
	return distribution_add_sum(distribution, value, 1);
}

struct error *distribution_merge(struct distribution *distribution, const struct distribution *more)
{
	vector_each(bucket, &more->buckets)
		TRY(bucket_add(distribution, *bucket));
	if (more->count)
		sums_add(distribution, more);
	return NULL;
}

static uint64_t bucket_mean(const struct distribution_bucket *bucket)
{
	return sum_saturated(bucket->first, (uint64_t)(bucket->excess / (double)bucket->count));
}

uint64_t distribution_percentile(const struct distribution *distribution, double percent)
{
	uint64_t rank = (uint64_t)ceil(percent * (double)distribution->count / 100), seen = 0;

	if (rank <= 1)
		return distribution->min;
	vector_each(bucket, &distribution->buckets) {
		seen += bucket->count;
		if (seen >= rank && rank < distribution->count)
			return bucket_mean(bucket);
	}
	return distribution->max;
}

double distribution_stddev(const struct distribution *distribution)
{
	double count = (double)distribution->count, total = (double)distribution->total;

	if (distribution->min == distribution->max)
		return 0;
	return sqrt(fmax(distribution->squares - total * total / count, 0) / (count - 1));
}

double distribution_error_percent(const struct distribution *distribution)
{
	return 100 * distribution_stddev(distribution) * sqrt((double)distribution->count) /
	       (double)MAX(distribution->total, 1);
}

struct log_histogram distribution_histogram(const struct distribution *distribution, uint64_t unit)
{
	struct log_histogram histogram = { 0 };

	vector_each(bucket, &distribution->buckets) {
		unsigned row = bit_length(bucket_mean(bucket) / unit);

		histogram.first = histogram.end ? histogram.first : row;
		histogram.end = row + 1;
		histogram.counts[row] += bucket->count;
		histogram.highest = MAX(histogram.highest, histogram.counts[row]);
	}
	return histogram;
}

void distribution_free(struct distribution *distribution)
{
	vector_free(&distribution->buckets);
	*distribution = (struct distribution){ 0 };
}
