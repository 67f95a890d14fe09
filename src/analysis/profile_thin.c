#include "analysis/profile_thin.h"

/* Weight passes to the next rows, which should be those of the same task. */
static int row_compare(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	return COMPARE(a->event, b->event)	     ?:
		       COMPARE(a->detail, b->detail) ?:
		       COMPARE(a->task, b->task)     ?:
						       COMPARE(a->stack, b->stack);
}

static void row_keep(struct profile_row *kept, size_t *count, const struct profile_row *row)
{
	if (kept)
		kept[*count] = *row;
	++*count;
}

/* Counts the rows that are left with one for each `step` of period. `kept` may be NULL. */
static size_t rows_sample(const struct profile *profile, uint64_t step, struct profile_row *kept)
{
	struct profile_row light = { 0 };
	bool has_light = false;
	uint64_t phase = 0;
	size_t count = 0;

	for (size_t i = 0; i < profile->rows.count; i++) {
		struct profile_row row = profile->rows.items[i];
		bool ends_event = i + 1 == profile->rows.count ||
				  profile->rows.items[i + 1].event != row.event;

		if (row.weight.period >= step) {
			row_keep(kept, &count, &row);
		} else {
			phase += row.weight.period;
			if (has_light)
				weight_add(&row.weight, light.weight);
			light = row;
			has_light = true;
		}
		if (has_light && (phase >= step || ends_event)) {
			row_keep(kept, &count, &light);
			has_light = false;
			phase %= step;
		}
	}
	return count;
}

void profile_thin(struct profile *profile, size_t max)
{
	uint64_t step = 1;

	if (profile->rows.count <= max)
		return;
	vector_sort(&profile->rows, row_compare);
	while (rows_sample(profile, step, NULL) > max)
		step += step / 8 + 1;
	profile->rows.count = rows_sample(profile, step, profile->rows.items);
}
