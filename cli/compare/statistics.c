#include "cli/compare/statistics.h"

#include <string.h>

#include "base/moments.h"

static int value_compare(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double quantile(const double *sorted, size_t count, double share)
{
	double position = share * (double)(count - 1);
	size_t below = (size_t)position, above = MIN(below + 1, count - 1);

	return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

static struct moments moments_of(const double *values, size_t count)
{
	struct moments moments = { 0 };

	for (size_t i = 0; i < count; i++)
		moments_add(&moments, values[i]);
	return moments;
}

struct error *summary_make(const double *values, size_t count, struct summary *summary)
{
	AUTO_FREE double *sorted = calloc(count, sizeof(*sorted));
	struct moments moments = moments_of(values, count);

	TRY_ALLOCATE(sorted);
	memcpy(sorted, values, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), value_compare);
	*summary = (struct summary){ moments.mean, count > 1 ? moments_deviation(&moments) : NAN,
				     sorted[0], sorted[count - 1] };
	double lower = quantile(sorted, count, 0.25), upper = quantile(sorted, count, 0.75);
	double reach = 1.5 * (upper - lower);
	for (size_t i = 0; i < count; i++)
		summary->outliers += sorted[i] < lower - reach || sorted[i] > upper + reach;
	return NULL;
}

/* Closed forms for one and two; then Fisher's expansion about the normal, good to 0.2%. */
double student_critical(size_t freedom)
{
	const double z = 1.959963984540054, q = z * z, n = (double)freedom;
	const double terms[] = {
		(q + 1) / 4,
		((5 * q + 16) * q + 3) / 96,
		(((3 * q + 19) * q + 17) * q - 15) / 384,
		((((79 * q + 776) * q + 1482) * q - 1920) * q - 945) / 92160,
	};

	if (freedom == 1)
		return tan(0.475 * M_PI);
	if (freedom == 2)
		return 0.95 * sqrt(2 / (1 - 0.95 * 0.95));
	return z * (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / n) / n) / n) / n);
}

/* Of other - factor * base, which has a mean of zero if the factor is the true ratio. */
static struct moments residuals(struct pairs pairs, double factor)
{
	struct moments moments = { 0 };

	for (size_t i = 0; i < pairs.count; i++)
		moments_add(&moments, pairs.other[i] - factor * pairs.base[i]);
	return moments;
}

bool ratio_exceeds(struct pairs pairs, double limit)
{
	struct moments excess = residuals(pairs, limit);

	return pairs.count > 1 &&
	       excess.mean > student_critical(pairs.count - 1) * moments_error(&excess);
}

/*
 * The interval holds every factor whose residuals pass a t-test for a mean of zero. That is a
 * quadratic in the factor's distance from the estimate; solving for the distance keeps its digits.
 */
struct ratio ratio_estimate(struct pairs pairs)
{
	struct moments base = moments_of(pairs.base, pairs.count);
	struct ratio ratio = { NAN, NAN, NAN };
	double products = 0;

	if (base.mean == 0)
		return ratio;
	ratio.value = moments_of(pairs.other, pairs.count).mean / base.mean;
	if (pairs.count < 2)
		return ratio;
	for (size_t i = 0; i < pairs.count; i++)
		products += (pairs.base[i] - base.mean) *
			    (pairs.other[i] - ratio.value * pairs.base[i]);
	double t = student_critical(pairs.count - 1);
	double weight = t * t / ((double)pairs.count * (double)(pairs.count - 1));
	double a = base.mean * base.mean - weight * base.squares, half_b = weight * products;
	double c = -weight * residuals(pairs, ratio.value).squares;
	if (a <= 0)
		return ratio;
	double root = sqrt(half_b * half_b - a * c);
	ratio.low = fmax(ratio.value + (-half_b - root) / a, 0);
	ratio.high = ratio.value + (-half_b + root) / a;
	return ratio;
}
