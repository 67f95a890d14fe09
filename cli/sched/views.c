#include "cli/sched/views.h"

#include "cli/common/pager.h"

/* A recording's header is not trusted with the width of every line. */
enum { USUAL_MAX_STACK = 5, MAX_CPU_COLUMNS = 8192 };

struct query {
	struct sched_settings *settings;
	struct feed *feed;
	struct schedule schedule;
	struct output *output;
	struct json_writer json; /* with --json, inside the result's object */
};

static struct error *set_parse(struct number_set *set, const char *text, const char *option)
{
	struct error *error = text ? number_set_parse(set, text) : NULL;

	return error ? error_prefix(error, "%s", option) : NULL;
}

/* The feed must not filter: a thread's times come from the switches of the others too. */
static struct error *filter_parse(const struct sched_settings *settings,
				  struct schedule_filter *filter)
{
	TRY(set_parse(&filter->cpus, settings->cpus, "--cpu"));
	TRY(set_parse(&filter->pids, settings->pids, "--pid"));
	TRY(set_parse(&filter->tids, settings->tids, "--tid"));
	if (time_spans_are_relative(settings->time))
		return error_new(ERROR_USAGE, "--time takes START,STOP here");
	return NULL;
}

static struct error *times_parse(const char *text, struct schedule_filter *filter)
{
	return time_spans_parse(&filter->times, text ?: "", (struct time_span){ 0 });
}

static struct error *query_show(struct query *query, struct error *(*view)(struct query *query))
{
	if (query->settings->json)
		json_open(&query->json, NULL, '{');
	TRY(view(query));
	schedule_describe(&query->schedule, &query->feed->notes);
	return query->settings->json ? feed_end_json(query->feed, &query->json) : NULL;
}

static struct error *query_run(struct sched_settings *settings, struct feed_needs needs,
			       struct invocation *invocation,
			       struct error *(*view)(struct query *query))
{
	CLEANUP(schedule_filter_free) struct schedule_filter filter = { 0 };
	AUTO(feed_close) struct feed *feed = NULL;

	needs.events = SCHEDULE_EVENTS;
	needs.reads_by_default = needs.whole_machine = needs.shallow_stacks = true;
	needs.skip_names = !needs.stacks;
	needs.stdout_is_taken = settings->json;
	/* Without it the kernel takes each nanosecond of sched_stat_runtime for an event. */
	settings->feed.sampling.with_period = true;
	TRY(filter_parse(settings, &filter));
	needs.keeps_all_times = true;
	settings->feed.input.filter.time = settings->time;
	TRY(feed_is_live(&settings->feed, &needs, invocation) ?
		    times_parse(settings->time, &filter) :
		    NULL);
	TRY(feed_open(&settings->feed, &needs, invocation, &feed));
	TRY(times_parse(feed->time, &filter));
	struct query query = { settings, feed, { feed->recording, &filter } };
	struct error *error = schedule_open(&query.schedule);
	if (!error) {
		/* A launched command shares the terminal, so no pager may take it. */
		struct pager pager = feed->is_live ?
					     (struct pager){ output_to(STDOUT_FILENO, "stdout") } :
					     pager_open();

		query.output = query.json.output = &pager.output;
		error = pager_close(&pager, query_show(&query, view));
	}
	schedule_free(&query.schedule);
	return error ?: feed_finish(feed);
}

/* The next chosen event and its item. The item is NULL after the last, or if nobody reads on. */
static struct error *query_next(struct query *query, const struct item **item,
				struct sched_event *event)
{
	while (!query->output->failure) {
		TRY(feed_next(query->feed, item));
		if (!*item)
			return NULL;
		if ((*item)->kind == ITEM_WAIT)
			error_free(output_flush(query->output));
		TRY(schedule_add(&query->schedule, *item, event));
		if (event->kind != SCHED_EVENT_NONE)
			return NULL;
	}
	*item = NULL;
	return NULL;
}

static uint32_t query_cpu_count(const struct query *query)
{
	if (query->feed->is_live)
		return (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
	return MIN(query->feed->recording->cpus_available, MAX_CPU_COLUMNS);
}

static struct error *latency_view(struct query *query)
{
	CLEANUP(latency_table_free) struct latency_table table = { 0 };
	const struct item *item;
	struct sched_event event;

	query->schedule.needs =
		query->settings->by_thread ? SCHEDULE_DELAYS : SCHEDULE_DELAYS_BY_NAME;
	do
		TRY(query_next(query, &item, &event));
	while (item);
	TRY(latency_table_make(&query->schedule, query->settings->by_thread, query->settings->order,
			       &table));
	if (query->settings->json)
		sched_latency_write_json(&table, &query->json);
	else
		sched_latency_write(&table, query->output);
	return NULL;
}

struct error *sched_latency_run(void *settings, struct invocation *invocation)
{
	return query_run(settings, (struct feed_needs){ "sched latency" }, invocation,
			 latency_view);
}

static bool event_is_listed(const struct sched_settings *settings, const struct sched_event *event)
{
	if (event->kind == SCHED_EVENT_SWITCH)
		return !settings->only_summary;
	return event->kind == SCHED_EVENT_WAKEUP ? settings->wakeups : settings->migrations;
}

static struct error *timehist_view(struct query *query)
{
	struct sched_settings *settings = query->settings;
	struct timehist *timehist = &settings->timehist;
	struct json_writer *json = settings->json ? &query->json : NULL;
	struct sched_event event;

	if (!settings->only_summary && !settings->with_summary)
		query->schedule.needs = SCHEDULE_EVENTS_ONLY;
	timehist->cpu_count = query_cpu_count(query);
	if (json)
		json_open(json, "events", '[');
	else if (!settings->only_summary)
		timehist_write_header(timehist, query->output);
	for (const struct item *item;;) {
		TRY(query_next(query, &item, &event));
		if (!item)
			break;
		struct session *session = query->feed->session;
		if (event_is_listed(settings, &event))
			TRY(json ? timehist_write_json(timehist, session, item, &event, json) :
				   timehist_write(timehist, session, item, &event, query->output));
	}
	if (json)
		json_close(json, ']');
	if (!settings->only_summary && !settings->with_summary)
		return NULL;
	if (!json)
		return sched_summary_write(&query->schedule, timehist->shows_state, query->output);
	sched_summary_write_json(&query->schedule, json);
	return NULL;
}

struct error *sched_timehist_run(void *data, struct invocation *invocation)
{
	struct sched_settings *settings = data;
	/* Live, stacks cost something at each switch, so they must be asked for. */
	bool is_live = feed_is_live(&settings->feed,
				    &(struct feed_needs){ .reads_by_default = true }, invocation);
	struct feed_needs needs = { "sched timehist",
				    .stacks = choice_or(settings->stacks, !is_live) &&
					      !settings->only_summary,
				    .streams = !settings->only_summary };

	if (settings->only_summary &&
	    (settings->wakeups || settings->migrations || settings->timehist.shows_next))
		return error_hint(
			error_new(ERROR_USAGE,
				  "--summary leaves out the lines that -w, -M and -n are for"),
			"use --with-summary");
	settings->timehist.max_stack =
		needs.stacks ? (uint32_t)settings->max_stack ?: USUAL_MAX_STACK : 0;
	return query_run(settings, needs, invocation, timehist_view);
}

static struct error *map_view(struct query *query)
{
	const struct number_set *chosen = &query->schedule.filter->cpus;
	CLEANUP(sched_map_free) struct sched_map map = { 0 };
	struct sched_event event;

	if (query->settings->json)
		return timehist_view(query);
	query->schedule.needs = SCHEDULE_EVENTS_ONLY;
	for (uint32_t cpu = 0; cpu < query_cpu_count(query) && !query->settings->compact; cpu++) {
		if (number_set_allows(chosen, (int)cpu))
			TRY(sched_map_add_cpu(&map, cpu));
	}
	for (const struct item *item;;) {
		TRY(query_next(query, &item, &event));
		if (!item)
			return NULL;
		if (event.kind == SCHED_EVENT_SWITCH)
			TRY(sched_map_write(&map, &event, query->output));
	}
}

struct error *sched_map_run(void *settings, struct invocation *invocation)
{
	return query_run(settings, (struct feed_needs){ "sched map", .streams = true }, invocation,
			 map_view);
}
