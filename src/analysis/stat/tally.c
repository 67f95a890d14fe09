#include "analysis/stat/tally.h"

#include "base/text.h"

struct counter_key {
	uint32_t event;
	int32_t cpu, tid;
};

struct tally_counter {
	struct counter_key key;
	uint32_t place;
	struct count now, shown; /* the latter at the end of the last interval */
	struct latency_summary run_latency, interval_latency;
	bool run_partial, interval_partial, exited;
};

/* The counters of one event at one place, over one interval or run. */
struct tally_sum {
	struct count_sum counts;
	uint32_t counters;
	bool partial;
	struct latency_summary latency;
};

static struct error *place_intern(struct stat_tally *tally, struct place_key key, uint32_t *place)
{
	TRY(interner_add(&tally->place_keys, &key, sizeof(key), place));
	TRY(vector_extend(&tally->places, *place + 1));
	tally->places.items[*place].key = key;
	return NULL;
}

static struct error *counter_place(struct stat_tally *tally, struct tally_counter *counter)
{
	const struct stat_scheme *scheme = tally->scheme;
	enum stat_grouping grouping = scheme->grouping;

	if (grouping == STAT_PER_CPU && scheme->events[counter->key.event].per_core &&
	    !scheme->core_on_each_thread)
		grouping = STAT_PER_CORE;
	struct place_key key =
		place_key_make(grouping, scheme->cpus, counter->key.cpu, counter->key.tid);
	TRY(place_intern(tally, key, &counter->place));
	uint64_t member = id_pair(counter->place, (uint32_t)counter->key.cpu);
	tally->places.items[counter->place].cpu_count +=
		id_map_get(&tally->place_cpus, member) == NO_ID;
	return id_map_set(&tally->place_cpus, member, 0);
}

static struct error *place_rename(struct stat_tally *tally, uint32_t index, const char *name)
{
	struct tally_place *place = &tally->places.items[index];

	if (name && place->key.grouping == STAT_PER_THREAD &&
	    !(place->thread_name && text_equal(place->thread_name, name)))
		TRY_ALLOCATE(place->thread_name = arena_text(&tally->names, name));
	return NULL;
}

static struct error *counter_find(struct stat_tally *tally, const struct stat_reading *reading,
				  struct tally_counter **counter)
{
	struct counter_key key = { reading->event, reading->cpu, reading->tid };
	uint32_t index;

	TRY(interner_add(&tally->counter_keys, &key, sizeof(key), &index));
	if (index >= tally->counters.count) {
		struct tally_counter added = { .key = key };

		TRY(counter_place(tally, &added));
		TRY(vector_push(&tally->counters, added));
	}
	*counter = &tally->counters.items[index];
	return place_rename(tally, (*counter)->place, reading->thread_name);
}

struct error *stat_tally_update(struct stat_tally *tally, const struct stat_reading *reading)
{
	struct tally_counter *counter;

	TRY(counter_find(tally, reading, &counter));
	counter->now = reading->count;
	counter->run_partial |= reading->partial;
	counter->interval_partial |= reading->partial;
	counter->exited = reading->exited;
	return NULL;
}

struct error *stat_tally_add_latency(struct stat_tally *tally, const struct stat_reading *where,
				     struct latency_summary samples)
{
	struct tally_counter *counter;

	TRY(counter_find(tally, where, &counter));
	latency_summary_add(&counter->run_latency, samples);
	latency_summary_add(&counter->interval_latency, samples);
	if (number_set_has(&tally->timing_cpus, where->cpu))
		return NULL;
	number_set_remove(&tally->silent_cpus, where->cpu);
	return number_set_add(samples.maximum ? &tally->timing_cpus : &tally->silent_cpus,
			      where->cpu);
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static struct count counter_since_shown(const struct tally_counter *counter, bool snapshot)
{
	return (struct count){
		.value = growth(counter->now.value, snapshot ? 0 : counter->shown.value),
		.enabled = growth(counter->now.enabled, counter->shown.enabled),
		.running = growth(counter->now.running, counter->shown.running),
	};
}

static void sum_add(struct tally_sum *sum, struct count count)
{
	sum->counters++;
	count_sum_add(&sum->counts, count);
}

/* Adds to every CPU of the counter's core. */
static void sums_add_to_core(const struct stat_tally *tally, struct tally_sum *sums,
			     const struct tally_counter *counter, struct count count)
{
	const struct stat_scheme *scheme = tally->scheme;
	struct place_key core = place_key_make(STAT_PER_CORE, scheme->cpus, counter->key.cpu, -1);
	uint32_t event = scheme->events[counter->key.event].shown_as;

	for (size_t place = 0; place < tally->places.count; place++) {
		int cpu = tally->places.items[place].key.ids[0];
		struct place_key other = place_key_make(STAT_PER_CORE, scheme->cpus, cpu, -1);

		if (place_key_compare(&core, &other) == 0)
			sum_add(&sums[place * scheme->event_count + event], count);
	}
}

/* Every CPU of a package reads the same count of such an event: only the first that ran is added.
 */
static struct error *package_claim(const struct stat_tally *tally, struct id_map *claimed,
				   const struct tally_counter *counter, bool *first)
{
	struct stat_cpu cpu = stat_cpu_find(tally->scheme->cpus, counter->key.cpu);
	uint64_t key = id_pair(counter->key.event, (uint32_t)cpu.socket << 16 | (uint16_t)cpu.die);

	*first = id_map_get(claimed, key) == NO_ID;
	return id_map_set(claimed, key, 0);
}

static struct error *sums_fill(const struct stat_tally *tally, bool interval,
			       struct tally_sum *sums)
{
	const struct stat_scheme *scheme = tally->scheme;
	CLEANUP(id_map_free) struct id_map packages = { 0 };

	vector_each(counter, &tally->counters) {
		const struct stat_event *event = &scheme->events[counter->key.event];
		struct count count =
			interval ? counter_since_shown(counter, event->snapshot) : counter->now;
		struct tally_sum *sum =
			&sums[counter->place * scheme->event_count + event->shown_as];
		bool wanted = !event->is_latency;

		sum->partial |= interval ? counter->interval_partial : counter->run_partial;
		if (event->is_latency && number_set_has(&tally->timing_cpus, counter->key.cpu))
			latency_summary_add(&sum->latency, interval ? counter->interval_latency :
								      counter->run_latency);
		if (event->per_package && count.running && counter->key.cpu >= 0)
			TRY(package_claim(tally, &packages, counter, &wanted));
		if (!wanted)
			continue;
		if (event->per_core && scheme->core_on_each_thread &&
		    scheme->grouping == STAT_PER_CPU)
			sums_add_to_core(tally, sums, counter, count);
		else
			sum_add(sum, count);
	}
	return NULL;
}

static void series_add(struct tally_series *series, const struct tally_sum *sum,
		       const struct stat_event *event, const struct stat_scheme *scheme)
{
	const struct count *total = &sum->counts.total;
	uint64_t value = scheme->unscaled || event->snapshot ?
				 total->value :
				 count_sum_scaled(&sum->counts, event->core_kinds);

	if (sum->latency.count)
		moments_add(&series->value,
			    latency_summary_figure(&sum->latency, scheme->latency_mode));
	if (!sum->counters)
		return;
	series->counters = MAX(series->counters, sum->counters);
	series->partial |= sum->partial;
	moments_add(&series->enabled, (double)count_sum_enabled(&sum->counts, event->core_kinds));
	moments_add(&series->running, (double)total->running);
	if (total->running)
		moments_add(&series->value, (double)value);
}

/* `series` has an item for each place and event. */
static struct error *series_extend(const struct stat_tally *tally, bool interval,
				   struct tally_series *series)
{
	const struct stat_scheme *scheme = tally->scheme;
	size_t count = tally->places.count * scheme->event_count;
	AUTO_FREE struct tally_sum *sums = calloc(count + 1, sizeof(*sums));

	TRY_ALLOCATE(sums);
	TRY(sums_fill(tally, interval, sums));
	for (size_t i = 0; i < count; i++)
		series_add(&series[i], &sums[i], &scheme->events[i % scheme->event_count], scheme);
	return NULL;
}

/* Events without counters, such as duration_time, need somewhere to be shown. */
static struct error *place_ensure(struct stat_tally *tally)
{
	struct tally_counter nowhere = { 0 };

	return tally->places.count || !tally->scheme->event_count ? NULL :
								    counter_place(tally, &nowhere);
}

static void clocks_add(struct tally_clocks *clocks, const struct stat_times *times)
{
	moments_add(&clocks->elapsed, (double)times->elapsed);
	moments_add(&clocks->counted, (double)times->counted);
	if (!times->has_usage)
		return;
	moments_add(&clocks->user, (double)times->user);
	moments_add(&clocks->system, (double)times->system);
	moments_add(&clocks->command_user, (double)times->command_user);
	moments_add(&clocks->command_system, (double)times->command_system);
}

static void places_retire(struct stat_tally *tally, bool interval)
{
	vector_each(place, &tally->places)
		place->retired = interval && tally->counters.count;
	vector_each(counter, &tally->counters) {
		if (!counter->exited || counter->interval_partial ||
		    memcmp(&counter->now, &counter->shown, sizeof(counter->now)) != 0)
			tally->places.items[counter->place].retired = false;
	}
}

struct error *stat_tally_interval(struct stat_tally *tally, uint64_t time,
				  const struct stat_times *times, struct stat_sheet *sheet)
{
	struct tally_clocks clocks = { 0 };

	TRY(place_ensure(tally));
	AUTO_FREE struct tally_series *series =
		calloc(tally->places.count * tally->scheme->event_count + 1, sizeof(*series));
	TRY_ALLOCATE(series);
	TRY(series_extend(tally, true, series));
	places_retire(tally, true);
	vector_each(counter, &tally->counters) {
		counter->shown = counter->now;
		counter->interval_partial = false;
		counter->interval_latency = (struct latency_summary){ 0 };
	}
	clocks_add(&clocks, times);
	TRY(series_to_sheet(tally->scheme, tally->places.items, tally->places.count, series,
			    &clocks, sheet));
	sheet->is_interval = true;
	sheet->time = time;
	return NULL;
}

void stat_tally_drop_run(struct stat_tally *tally)
{
	interner_free(&tally->counter_keys);
	vector_free(&tally->counters);
}

struct error *stat_tally_end_run(struct stat_tally *tally, const struct stat_times *times)
{
	TRY(place_ensure(tally));
	TRY(vector_extend(&tally->series, tally->places.count * tally->scheme->event_count));
	TRY(vector_push(&tally->run_times, times->elapsed));
	TRY(series_extend(tally, false, tally->series.items));
	clocks_add(&tally->clocks, times);
	stat_tally_drop_run(tally);
	return NULL;
}

void stat_tally_drop_means(struct stat_tally *tally)
{
	vector_free(&tally->series);
	vector_free(&tally->run_times);
	tally->clocks = (struct tally_clocks){ 0 };
}

struct error *stat_tally_summary(struct stat_tally *tally, struct stat_sheet *sheet)
{
	TRY(vector_extend(&tally->series, tally->places.count * tally->scheme->event_count));
	places_retire(tally, false);
	TRY(series_to_sheet(tally->scheme, tally->places.items, tally->places.count,
			    tally->series.items, &tally->clocks, sheet));
	sheet->run_times = tally->run_times.items;
	return NULL;
}

void stat_tally_free(struct stat_tally *tally)
{
	stat_tally_drop_run(tally);
	interner_free(&tally->place_keys);
	id_map_free(&tally->place_cpus);
	vector_free(&tally->places);
	vector_free(&tally->series);
	vector_free(&tally->run_times);
	number_set_free(&tally->timing_cpus);
	number_set_free(&tally->silent_cpus);
	arena_free(&tally->names);
	*tally = (struct stat_tally){ .scheme = tally->scheme };
}
