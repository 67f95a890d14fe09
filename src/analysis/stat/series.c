#include "analysis/stat/series.h"

static uint64_t whole(double value)
{
	return value < (double)UINT64_MAX ? (uint64_t)round(value) : UINT64_MAX;
}

static void row_set_mean(struct stat_row *row, const struct moments *values)
{
	row->state = values->count ? STAT_COUNTED : STAT_NOT_COUNTED;
	row->value = round(values->mean) * row->event->scale;
	row->spread = values->mean > 0 ? 100 * moments_error(values) / values->mean : 0;
}

static void row_fill_counted(struct stat_row *row, const struct tally_series *series)
{
	row_set_mean(row, &series->value);
	row->enabled = whole(series->enabled.mean);
	row->running = whole(series->running.mean);
	row->cpu_count = MIN(series->counters, row->cpu_count);
	row->counter_count = series->counters;
	row->partial = series->partial;
	if (row->partial)
		row->state = STAT_NOT_COUNTED;
}

static void row_fill_supplied(struct stat_row *row, const struct tally_clocks *clocks)
{
	const struct moments values[] = {
		[STAT_FROM_DURATION] = clocks->counted,
		[STAT_FROM_USER_TIME] = clocks->user,
		[STAT_FROM_SYSTEM_TIME] = clocks->system,
		[STAT_FROM_CONSTANT] = { .count = 1, .mean = (double)row->event->constant },
	};
	enum stat_origin origin = row->event->origin;

	row_set_mean(row, &values[origin]);
	row->enabled =
		whole(origin == STAT_FROM_CONSTANT ? clocks->counted.mean : values[origin].mean);
	row->running = row->enabled;
	row->cpu_count = 1;
}

static void row_fill_latency(struct stat_row *row, const struct tally_series *series,
			     const struct tally_clocks *clocks)
{
	row_set_mean(row, &series->value);
	row->value = series->value.mean;
	row->enabled = row->running = whole(clocks->counted.mean);
	if (series->value.count || isnan(row->event->default_latency))
		return;
	row->state = STAT_COUNTED;
	row->value = row->event->default_latency;
	row->is_default = true;
}

static void place_fill(struct stat_sheet *sheet, size_t place, uint32_t cpu_count,
		       const struct tally_series *series, const struct tally_clocks *clocks)
{
	for (size_t i = 0; i < sheet->event_count; i++) {
		const struct stat_event *event = &sheet->events[i];
		struct stat_row *row = stat_sheet_row(sheet, place, i);

		*row = (struct stat_row){ event, &sheet->places[place], .cpu_count = cpu_count };
		if (event->origin != STAT_FROM_COUNTERS && place == 0)
			row_fill_supplied(row, clocks);
		else if (event->is_latency && event->shown_as == i)
			row_fill_latency(row, &series[i], clocks);
		else if (series[i].counters)
			row_fill_counted(row, &series[i]);
		else if (event->shown_as == i)
			row->state = event->refusal;
	}
}

static int place_compare(const void *a, const void *b)
{
	return place_key_compare(&(*(const struct tally_place *const *)a)->key,
				 &(*(const struct tally_place *const *)b)->key);
}

static struct stat_sheet sheet_make(const struct stat_scheme *scheme,
				    const struct tally_clocks *clocks)
{
	return (struct stat_sheet){
		.grouping = scheme->grouping,
		.events = scheme->events,
		.event_count = scheme->event_count,
		.times = { whole(clocks->elapsed.mean), whole(clocks->counted.mean),
			   whole(clocks->user.mean), whole(clocks->system.mean),
			   clocks->user.count > 0, whole(clocks->command_user.mean),
			   whole(clocks->command_system.mean) },
		.elapsed = clocks->elapsed,
	};
}

struct error *series_to_sheet(const struct stat_scheme *scheme, const struct tally_place *places,
			      size_t place_count, const struct tally_series *series,
			      const struct tally_clocks *clocks, struct stat_sheet *sheet)
{
	AUTO_VECTOR VECTOR(const struct tally_place *) sorted = { 0 };

	*sheet = sheet_make(scheme, clocks);
	for (const struct tally_place *place = places; place < places + place_count; place++) {
		if (!place->retired)
			TRY(vector_push(&sorted, place));
	}
	if (!(sheet->place_count = sorted.count))
		return NULL;
	vector_sort(&sorted, place_compare);
	TRY_ALLOCATE(sheet->places =
			     arena_allocate(&sheet->arena, sorted.count, sizeof(*sheet->places)));
	TRY_ALLOCATE(sheet->rows = arena_allocate(&sheet->arena, sorted.count * sheet->event_count,
						  sizeof(*sheet->rows)));
	for (size_t i = 0; i < sorted.count; i++) {
		const struct tally_place *place = sorted.items[i];
		size_t first = (size_t)(place - places) * sheet->event_count;

		TRY(place_describe(&place->key, place->thread_name, &sheet->arena,
				   &sheet->places[i]));
		place_fill(sheet, i, place->cpu_count, &series[first], clocks);
	}
	return NULL;
}
