#include "cli/stat/events.h"

#include "base/text.h"
#include "cli/stat/metrics.h"
#include "kernel/sysfs.h"
#include "kernel/topology.h"

/* Each level of -d adds one. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static struct error *defaults_add(struct event_list *list, struct catalogue *catalogue,
				  const struct target *target)
{
	/* These are tried only on a CPU that advertises them. */
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	bool machine = target->kind == TARGET_CPUS || target->kind == TARGET_ALL_THREADS;

	TRY(event_list_parse(list, catalogue, machine ? "cpu-clock" : "task-clock"));
	TRY(event_list_parse(list, catalogue,
			     "context-switches,cpu-migrations,page-faults,cycles"));
	for (size_t i = 0; i < COUNT_OF(stalls); i++) {
		if (sysfs_exists(SYSFS_PMUS "/cpu/events/%s", stalls[i]))
			TRY(event_list_parse(list, catalogue, stalls[i]));
	}
	return event_list_parse(list, catalogue, "instructions,branches,branch-misses");
}

/* Only counters show which CPUs and threads there are, and what the threads are called. */
static struct error *placeholder_add(struct stat_events *events,
				     const struct stat_settings *settings,
				     struct catalogue *catalogue)
{
	bool split = settings->capture.per_thread || settings->view.by.grouping != STAT_IN_ALL;

	events->placeholder = NO_ID;
	if (!split || !settings->metrics.record_latency)
		return NULL;
	vector_each(event, &events->list.events) {
		if (event_needs_counter(event))
			return NULL;
	}
	events->placeholder = (uint32_t)events->list.events.count;
	return event_list_parse(&events->list, catalogue, "dummy:u");
}

struct error *stat_events_choose(struct stat_events *events, const struct stat_settings *settings,
				 const struct target *target, struct notes *notes)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;
	struct event_list *list = &events->list;
	bool with_metrics = stat_metrics_wanted(&settings->metrics);

	events->metric_options = settings->metrics;
	TRY(capture_options_catalogue(&settings->capture, notes, &catalogue));
	TRY(capture_options_events(&settings->capture, catalogue, list));
	TRY(event_list_check_countable(list));
	if (!list->events.count && !settings->run.no_events && !with_metrics)
		TRY(defaults_add(list, catalogue, target));
	for (size_t i = 0; i < MIN((size_t)settings->run.detail, COUNT_OF(detailed_events)); i++)
		TRY(event_list_parse(list, catalogue, detailed_events[i]));
	if (settings->run.group)
		TRY(event_list_group_all(list));
	TRY(placeholder_add(events, settings, catalogue));
	if (!with_metrics)
		return NULL;
	return stat_metrics_choose(&events->metrics, settings, target, catalogue, list);
}

static enum stat_origin event_origin(const struct event *event)
{
	switch (event->tool) {
	case TOOL_NONE:
		return STAT_FROM_COUNTERS;
	case TOOL_DURATION_TIME:
		return STAT_FROM_DURATION;
	case TOOL_USER_TIME:
		return STAT_FROM_USER_TIME;
	case TOOL_SYSTEM_TIME:
		return STAT_FROM_SYSTEM_TIME;
	default:
		return STAT_FROM_CONSTANT;
	}
}

static enum stat_state event_refusal(const struct planned_event *planned)
{
	if (planned->fate == FATE_NOT_SUPPORTED)
		return STAT_NOT_SUPPORTED;
	return planned->fate == FATE_OPEN || planned->event->tool ? 0 : STAT_NOT_COUNTED;
}

static bool event_merges(const struct event *event, const struct stat_view_options *view)
{
	return event->pmu_kind == PMU_CORE ? view->hybrid_merge : !view->no_merge;
}

/* A fallback may have added to the name, as in "cycles:u"; that part is kept. */
static const char *name_choose(struct arena *arena, const struct planned_event *planned,
			       const struct stat_view_options *view)
{
	const struct event *event = planned->event;
	const char *added = text_after(planned->name, event->name);
	const char *name = event_merges(event, view) ? event->merged_name :
			   view->no_merge	     ? event->unmerged_name :
						       event->name;

	if (!added || text_equal(name, event->name))
		return arena_text(arena, planned->name);
	bool needs_colon = *added && *added != ':' && !strpbrk(name, ":/");
	return arena_format(arena, "%s%s%s", name, needs_colon ? ":" : "", added);
}

static struct error *event_describe(struct arena *arena, const struct planned_event *planned,
				    const struct stat_view_options *view, struct stat_event *shown)
{
	const struct event *event = planned->event;

	*shown = (struct stat_event){ .unit = event->unit,
				      .scale = event->scale,
				      .attr = planned->attr,
				      .origin = event_origin(event),
				      .constant = event->tool_constant,
				      .per_package = event->per_package,
				      .per_core = event->terms.percore,
				      .snapshot = event->snapshot,
				      .refusal = event_refusal(planned) };
	/* Ratios know an event by its generic code, in tacho and in whatever reads a recording. */
	if (event->is_generic) {
		shown->attr.type = event->generic_type;
		shown->attr.config = event->generic_config;
	}
	TRY_ALLOCATE(shown->name = name_choose(arena, planned, view));
	if (planned->cgroup)
		TRY_ALLOCATE(shown->cgroup = arena_text(arena, planned->cgroup));
	if (planned->cause)
		TRY_ALLOCATE(shown->reason = arena_text(arena, planned->cause->message));
	return NULL;
}

static void latency_describe(struct stat_event *shown, const struct retire_latency *defaults,
			     const struct stat_metric_options *options)
{
	const double by_mode[] = { [LATENCY_MEAN] = defaults->mean,
				   [LATENCY_MINIMUM] = defaults->minimum,
				   [LATENCY_MAXIMUM] = defaults->maximum,
				   [LATENCY_LAST] = defaults->mean };

	shown->is_latency = true;
	shown->default_latency = defaults->known ? by_mode[options->latency_mode] : NAN;
	shown->unit = "cycles";
	shown->scale = 1;
	shown->reason = options->record_latency ? "no samples with a latency and no default" :
						  "no default: --record-tpebs measures it";
}

/* Of the events that metrics added, only those that their values are made from get rows. */
static void metrics_describe(const struct metric_set *set, struct stat_event *shown)
{
	for (uint32_t i = set->first_event; i < set->event_end; i++) {
		shown[i].for_metrics = true;
		shown[i].hidden = i != set->spare_event;
	}
	vector_each(metric, &set->metrics) {
		vector_each(operand, &metric->operands) {
			for (size_t i = 0; i < operand->event_count; i++)
				shown[operand->events[i]].hidden &=
					operand->use != OPERAND_FOR_VALUE;
		}
	}
}

/* sysfs has a CPU's topology only while the CPU is online, so it is kept. */
static struct error *cpu_locate(struct stat_events *events, int cpu)
{
	struct cpu_place place = topology_place(cpu);
	struct cpu_cache cache = { 0 };

	if (events->by.grouping == STAT_PER_CACHE &&
	    !topology_cache(cpu, events->by.cache_level, &cache))
		return error_hint(error_new(ERROR_UNSUPPORTED,
					    "--per-cache: sysfs shows no such cache for CPU %d",
					    cpu),
				  "'lscpu -C' lists the caches");
	TRY(vector_extend(&events->cpus.by_number, (size_t)cpu + 1));
	events->cpus.by_number.items[cpu] =
		(struct stat_cpu){ place.socket, place.die,   place.cluster, place.core,
				   place.node,	 cache.level, cache.id };
	return NULL;
}

static struct error *cpus_locate(struct stat_events *events)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };
	bool needed = events->by.grouping >= STAT_PER_CPU;

	vector_each(event, &events->list.events)
		needed |= event->per_package;
	if (needed)
		TRY(topology_online_cpus(&online));
	vector_each(cpu, &online.numbers)
		TRY(cpu_locate(events, *cpu));
	return NULL;
}

struct error *stat_events_add_cpu(struct stat_events *events, int cpu)
{
	return events->cpus.by_number.count ? cpu_locate(events, cpu) : NULL;
}

struct error *stat_events_describe(struct stat_events *events, const struct plan *plan,
				   const struct stat_view_options *view, struct stat_scheme *scheme)
{
	TRY(vector_extend(&events->shown, plan->events.count));
	for (uint32_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *planned = &plan->events.items[i];
		const struct event *event = planned->event;
		struct stat_event *shown = &events->shown.items[i];

		TRY(event_describe(&events->list.arena, planned, view, shown));
		if (event_is_latency(event))
			latency_describe(shown, &event->retire_latency, &events->metric_options);
		shown->hidden = planned->event_index == events->placeholder;
		shown->shown_as = i;
		if (event_merges(event, view))
			shown->shown_as -= planned->event_index - event->first_alike;
		struct stat_event *merged = &events->shown.items[shown->shown_as];
		merged->core_kinds += planned_shares_task(planned, plan->target);
		/* The merged row has a value if any of its PMUs does. */
		if (!shown->refusal)
			merged->refusal = 0;
	}
	for (size_t first = 0; first < plan->events.count; first += events->list.events.count)
		metrics_describe(&events->metrics, &events->shown.items[first]);
	events->by = view->by;
	scheme->events = events->shown.items;
	scheme->event_count = events->shown.count;
	scheme->cpus = &events->cpus;
	return cpus_locate(events);
}

void stat_events_explain(const struct stat_events *events, struct notes *notes)
{
	vector_each(event, &events->shown) {
		if (event->is_latency && !event->hidden && isnan(event->default_latency) &&
		    !events->metric_options.record_latency)
			notes_add_as(notes, NOTE_UNCOUNTED, "--record-tpebs measures it",
				     "'%s' is unavailable: no table has a default for it",
				     event->name);
	}
}

bool stat_events_have(const struct stat_events *events, enum stat_origin origin)
{
	vector_each(event, &events->list.events) {
		if (event_origin(event) == origin)
			return true;
	}
	return false;
}

void stat_events_free(struct stat_events *events)
{
	event_list_free(&events->list);
	metric_set_free(&events->metrics);
	vector_free(&events->shown);
	vector_free(&events->cpus.by_number);
}

struct stat_reading stat_reading_from(const struct reading *reading)
{
	return (struct stat_reading){ .event = reading->event,
				      .cpu = reading->cpu,
				      .tid = reading->tid,
				      .thread_name = reading->comm[0] ? reading->comm : NULL,
				      .count = reading->count };
}
