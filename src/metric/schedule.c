/*
 * Chooses the groups in which metrics' events are counted. Each event starts alone, and two groups
 * are joined when a metric has an event in each and the PMU can count them all at once.
 */
#include "base/text.h"
#include "event/parse.h"
#include "event/trial_open.h"
#include "kernel/permissions.h"
#include "metric/metric.h"

struct member {
	const struct metric_source *source;
	uint32_t group; /* the index of its first member */
	uint32_t *events; /* in the list, one for each of the source's */
};

/* The events of the metrics that share them. */
struct schedule {
	struct metric_set *set;
	struct catalogue *catalogue;
	bool watchdog; /* it keeps a counter of every core for itself */
	VECTOR(struct member) members;
	struct id_map by_source;
};

static void schedule_free(struct schedule *schedule)
{
	vector_free(&schedule->members);
	id_map_free(&schedule->by_source);
}

static uint32_t member_find(const struct schedule *schedule, const struct operand *operand)
{
	return operand->use ? id_map_get(&schedule->by_source, (uintptr_t)operand->source) : NO_ID;
}

/* An event stays alone if it is never opened, or would impose its terms on a whole group. */
static bool can_be_grouped(const struct event *event)
{
	return event_needs_counter(event) && !event->attr.pinned && !event->attr.exclusive &&
	       (event->pmu_kind != PMU_OTHER || !event->cpus.numbers.count);
}

static bool share_pmus(const struct metric_source *a, const struct metric_source *b)
{
	return can_be_grouped(a->events) && can_be_grouped(b->events) && a->count == b->count &&
	       text_equal(a->events->pmu, b->events->pmu);
}

/* Top-down events are shares of what their leader counts, at its privilege levels. */
static bool share_slots(const struct metric_source *a, const struct metric_source *b)
{
	return a->with_slots && b->with_slots && share_pmus(a, b) &&
	       a->events->attr.flags == b->events->attr.flags;
}

static struct error *member_add(struct schedule *schedule, const struct metric_source *source)
{
	uint32_t index = (uint32_t)schedule->members.count;
	struct member member = { source, index };

	vector_each(other, &schedule->members) {
		if (share_slots(other->source, source))
			member.group = other->group;
	}
	TRY_ALLOCATE(member.events = arena_allocate(&schedule->set->arena, source->count,
						    sizeof(uint32_t)));
	TRY(vector_push(&schedule->members, member));
	return id_map_set(&schedule->by_source, (uintptr_t)source, index);
}

static bool group_has_slots(const struct schedule *schedule, uint32_t group)
{
	vector_each(member, &schedule->members) {
		if (member->group == group && member->source->with_slots)
			return true;
	}
	return false;
}

/* Top-down events are left out of the trial, since they take no general counter. */
static struct error *groups_fit(struct schedule *schedule, uint32_t first, uint32_t second,
				bool *fit)
{
	AUTO_VECTOR VECTOR(const struct event *) events = { 0 };
	const struct event *leader = schedule->members.items[first].source->events;
	struct metric_source *cycles;

	vector_each(member, &schedule->members) {
		if ((member->group == first || member->group == second) &&
		    !member->source->with_slots)
			TRY(vector_push(&events, member->source->events));
	}
	if (schedule->watchdog && leader->pmu_kind == PMU_CORE) {
		TRY(metric_sources_find(&schedule->set->sources, schedule->catalogue, "cycles",
					leader->pmu, &cycles));
		if (cycles->count)
			TRY(vector_push(&events, cycles->events));
	}
	*fit = leader->pmu_kind == PMU_OTHER || trial_group_fits(events.items, events.count);
	return NULL;
}

static struct error *groups_join(struct schedule *schedule, uint32_t a, uint32_t b)
{
	uint32_t first = MIN(a, b), second = MAX(a, b);
	bool fit = false;

	if (first != second &&
	    !(group_has_slots(schedule, first) && group_has_slots(schedule, second)))
		TRY(groups_fit(schedule, first, second, &fit));
	vector_each(member, &schedule->members) {
		if (fit && member->group == second)
			member->group = first;
	}
	return NULL;
}

/* Tries to group each of the metric's members from `first` on with the previous one on its PMU. */
static struct error *members_gather(struct schedule *schedule, const struct metric *metric,
				    enum operand_purpose use, uint32_t first)
{
	AUTO_VECTOR VECTOR(const struct member *) earlier = { 0 };

	vector_each(operand, &metric->operands) {
		uint32_t index = operand->use == use ? member_find(schedule, operand) : NO_ID;
		size_t before = earlier.count;

		if (index == NO_ID || index < first)
			continue;
		const struct member *member = &schedule->members.items[index];
		while (before && !share_pmus(earlier.items[before - 1]->source, member->source))
			before--;
		if (before)
			TRY(groups_join(schedule, earlier.items[before - 1]->group, member->group));
		TRY(vector_push(&earlier, member));
	}
	return NULL;
}

static struct error *metric_place(struct schedule *schedule, const struct metric *metric,
				  enum operand_purpose use)
{
	uint32_t first_new = (uint32_t)schedule->members.count;
	uint64_t smt_on = false;

	vector_each(operand, &metric->operands) {
		if (operand->use == use && member_find(schedule, operand) == NO_ID)
			TRY(member_add(schedule, operand->source));
	}
	if (metric->constraint == CONSTRAINT_NO_GROUP_WITH_SMT)
		TRY(catalogue_constant(schedule->catalogue, TOOL_SMT_ON, &smt_on));
	if (schedule->set->options.no_group || metric->constraint == CONSTRAINT_NO_GROUP || smt_on)
		return NULL;
	/*
	 * New members first, so that they stay together if the groups of shared members are full.
	 */
	TRY(members_gather(schedule, metric, use, first_new));
	return first_new ? members_gather(schedule, metric, use, 0) : NULL;
}

static struct error *group_emit(struct schedule *schedule, uint32_t group, struct event_list *list)
{
	AUTO_VECTOR VECTOR(const char *) names = { 0 };
	size_t first = list->events.count;
	uint32_t position = 0;

	vector_each(member, &schedule->members) {
		if (member->group == group)
			TRY(vector_push(&names, member->source->text));
	}
	TRY(event_list_add_group(list, schedule->catalogue, names.items, names.count));
	vector_each(member, &schedule->members) {
		size_t bound = 0;

		if (member->group != group)
			continue;
		position++;
		for (size_t i = first; i < list->events.count && bound < member->source->count;
		     i++) {
			if (list->events.items[i].group_member == position)
				member->events[bound++] = (uint32_t)i;
		}
		if (bound < member->source->count)
			return error_new(ERROR_FAILED, "'%s' cannot be counted in a group",
					 member->source->text);
	}
	return NULL;
}

static void operands_bind(const struct schedule *schedule, struct metric *metric)
{
	vector_each(operand, &metric->operands) {
		uint32_t index = member_find(schedule, operand);

		if (index == NO_ID && operand->use)
			operand->missing = "only a threshold needs it";
		if (index == NO_ID)
			continue;
		operand->events = schedule->members.items[index].events;
		operand->event_count = operand->source->count;
	}
}

static struct error *schedule_make(struct schedule *schedule, struct metric *metrics, size_t count,
				   struct event_list *list)
{
	for (size_t i = 0; i < count; i++)
		TRY(metric_place(schedule, &metrics[i], OPERAND_FOR_VALUE));
	for (size_t i = 0; i < count && !schedule->set->options.no_threshold; i++) {
		if (!schedule->watchdog ||
		    metrics[i].constraint != CONSTRAINT_NO_THRESHOLD_WITH_WATCHDOG)
			TRY(metric_place(schedule, &metrics[i], OPERAND_FOR_THRESHOLD));
	}
	for (uint32_t i = 0; i < schedule->members.count; i++) {
		if (schedule->members.items[i].group == i)
			TRY(group_emit(schedule, i, list));
	}
	for (size_t i = 0; i < count; i++)
		operands_bind(schedule, &metrics[i]);
	return NULL;
}

static bool needs_events(const struct metric *metric)
{
	vector_each(operand, &metric->operands) {
		if (operand->use == OPERAND_FOR_VALUE)
			return true;
	}
	return false;
}

static struct error *spare_choose(struct metric_set *set, struct catalogue *catalogue,
				  struct event_list *list)
{
	bool wanted = false;

	vector_each(metric, &set->metrics)
		wanted |= !needs_events(metric);
	set->spare_event = wanted ? set->first_event : NO_ID;
	while (set->spare_event < list->events.count &&
	       list->events.items[set->spare_event].tool != TOOL_DURATION_TIME)
		set->spare_event++;
	if (set->spare_event != list->events.count)
		return NULL;
	return event_list_parse(list, catalogue, "duration_time");
}

struct error *metric_set_schedule(struct metric_set *set, struct catalogue *catalogue,
				  struct event_list *list)
{
	size_t batch_size = set->options.no_merge ? 1 : set->metrics.count;
	bool watchdog = kernel_setting("nmi_watchdog", 0) > 0;

	set->first_event = (uint32_t)list->events.count;
	for (size_t i = 0; i < set->metrics.count; i += batch_size) {
		CLEANUP(schedule_free) struct schedule schedule = { set, catalogue, watchdog };

		TRY(schedule_make(&schedule, &set->metrics.items[i], batch_size, list));
	}
	TRY(spare_choose(set, catalogue, list));
	set->event_end = (uint32_t)list->events.count;
	return NULL;
}
