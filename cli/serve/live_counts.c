#include "cli/serve/live_counts.h"

#include "analysis/stat/metrics.h"
#include "base/clock.h"
#include "kernel/topology.h"

/* Every event and metric is counted in each cgroup, and only the samples are of the whole. */
static struct error *target_choose(struct live_counts *counts,
				   const struct serve_settings *settings,
				   const struct capture_run *run)
{
	counts->target = run->target;
	counts->target.each_cgroup = run->target.cgroups.count > 0;
	if (!settings->each_cgroup)
		return NULL;
	if (run->target.kind != TARGET_CPUS || run->target.cgroups.count)
		return error_new(ERROR_USAGE, "--for-each-cgroup goes only with -a");
	counts->cgroup_options =
		(struct capture_options){ .all_cpus = true, .each_cgroup = settings->each_cgroup };
	TRY(capture_options_target(&counts->cgroup_options, false, &counts->cgroup_target));
	counts->target = counts->cgroup_target;
	return NULL;
}

/* A CPU that is offline now may come, so it counts too. */
static struct error *series_check(const struct live_counts *counts)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	size_t cgroups = MAX(counts->target.cgroups.count, 1);
	size_t series = counts->plan.events.count + cgroups * counts->events.metrics.metrics.count;

	if (counts->scheme.grouping == STAT_PER_CPU)
		TRY(topology_possible_cpus(&cpus));
	series *= MAX(cpus.numbers.count, 1);
	if (series <= MAX_SERIES)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "that makes %zu series, and the limit is %d",
				    series, MAX_SERIES),
			  "choose fewer events, metrics or cgroups");
}

static struct error *counting_begin(struct live_counts *counts, const struct stat_settings *stat)
{
	TRY(counters_open(&counts->plan, &counts->counters));
	TRY(stat_events_describe(&counts->events, &counts->plan, &stat->view, &counts->scheme));
	counts->for_totals.scheme = counts->for_metrics.scheme = &counts->scheme;
	counts->totals_time = counts->metrics_time = clock_now();
	return counters_start(counts->counters);
}

struct error *live_counts_open(struct live_counts *counts, const struct serve_settings *settings,
			       struct capture_run *run)
{
	struct stat_settings stat = { .capture = settings->capture, .metrics = settings->metrics };

	if (!stat.capture.events.list.count && !stat_metrics_wanted(&stat.metrics))
		return settings->each_cgroup ?
			       error_new(ERROR_USAGE, "--for-each-cgroup needs -e or -M") :
			       NULL;
	TRY(target_choose(counts, settings, run));
	if (counts->target.kind == TARGET_CPUS && !counts->target.cgroups.count)
		counts->scheme.grouping = stat.view.by.grouping = STAT_PER_CPU;
	TRY(stat_events_choose(&counts->events, &stat, &counts->target, &run->notes));
	TRY(plan_make(&counts->plan, &counts->events.list, &counts->target,
		      &(struct plan_options){ .notes = &run->notes }));
	TRY(series_check(counts));
	return counting_begin(counts, &stat);
}

struct error *live_counts_follow_cpu(struct live_counts *counts, int cpu, bool online)
{
	if (!counts->counters)
		return NULL;
	TRY(online ? stat_events_add_cpu(&counts->events, cpu) : NULL);
	return counters_follow_cpu(counts->counters, cpu, online);
}

/* A task that has slept throughout has counted 0, but an event that never got a counter has not. */
static struct error *total_add(struct live_counts *counts, const struct stat_row *row)
{
	const struct stat_event *event = row->event;
	struct count_total total = { (uint32_t)(event - counts->scheme.events),
				     row->place->number };
	uint64_t key = id_pair(total.event, (uint32_t)total.cpu);
	uint32_t id;
	bool was_idle = row->state == STAT_NOT_COUNTED && !event->refusal && !row->enabled &&
			event->origin == STAT_FROM_COUNTERS;

	if (event->hidden || event->is_latency || event->origin == STAT_FROM_CONSTANT ||
	    (row->state != STAT_COUNTED && !was_idle))
		return NULL;
	TRY(id_map_index(&counts->total_by_key, key, &counts->totals, &id, total));
	double *value = &counts->totals.items[id].value;

	if (row->state == STAT_COUNTED)
		*value = row->value + (event->snapshot ? 0 : *value);
	return NULL;
}

static struct error *lap_take(struct stat_tally *tally, uint64_t *since, uint64_t now,
			      struct stat_sheet *sheet)
{
	struct stat_times times = { now - *since, now - *since };

	*since = now;
	return stat_tally_interval(tally, now, &times, sheet);
}

/* Each lap is scaled on its own: an estimate for the whole time could fall. */
struct error *live_counts_read(struct live_counts *counts)
{
	AUTO_STAT_SHEET struct stat_sheet lap = { 0 };
	uint64_t now = clock_now();
	struct readings readings;

	if (!counts->counters)
		return NULL;
	TRY(counters_read(counts->counters, &readings));
	for (size_t i = 0; i < readings.count; i++) {
		struct stat_reading reading = stat_reading_from(&readings.items[i]);

		TRY(stat_tally_update(&counts->for_totals, &reading));
		TRY(stat_tally_update(&counts->for_metrics, &reading));
	}
	TRY(lap_take(&counts->for_totals, &counts->totals_time, now, &lap));
	for (size_t i = 0; i < lap.place_count * lap.event_count; i++)
		TRY(total_add(counts, &lap.rows[i]));
	if (counts->has_metrics && now - counts->metrics_time < SECOND)
		return NULL;
	counts->has_metrics = true;
	stat_sheet_free(&counts->metrics);
	counts->metrics = (struct stat_sheet){ 0 };
	TRY(lap_take(&counts->for_metrics, &counts->metrics_time, now, &counts->metrics));
	return stat_add_metrics(&counts->metrics, &counts->events.metrics);
}

void live_counts_close(struct live_counts *counts)
{
	counters_close(counts->counters);
	plan_free(&counts->plan);
	stat_sheet_free(&counts->metrics);
	stat_tally_free(&counts->for_totals);
	stat_tally_free(&counts->for_metrics);
	stat_events_free(&counts->events);
	vector_free(&counts->totals);
	id_map_free(&counts->total_by_key);
	target_free(&counts->cgroup_target);
	capture_options_free(&counts->cgroup_options);
}
