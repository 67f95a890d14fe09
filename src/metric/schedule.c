/*
 * Chooses the groups in which metrics' events are counted. Each event starts alone, and two groups
 * are joined when a metric has an event in each and the PMU can count them all at once.
 */
#include "base/text.h"
#include "event/parse.h"
#include "event/probe_open.h"
#include "kernel/permissions.h"
#include "metric/metric.h"

struct member {
	const struct metric_source *source;
	uint32_t group; /* the index of its first member */
	uint32_t *events; /* in the list, one for each of the source's */
};

/* The events of the metrics that share them. */
struct batch {
	struct metric_set *set;
	struct catalogue *catalogue;
	bool watchdog; /* it keeps a counter of every core for itself */
	VECTOR(struct member) members;
	struct id_map by_source;
};

static void batch_free(struct batch *batch)
{
	vector_free(&batch->members);
	id_map_free(&batch->by_source);
}

static uint32_t member_find(const struct batch *batch, const struct operand *operand)
{
	return operand->use ? id_map_get(&batch->by_source, (uintptr_t)operand->source) : NO_ID;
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

static struct error *member_add(struct batch *batch, const struct metric_source *source)
{
	uint32_t index = (uint32_t)batch->members.count;
	struct member member = { source, index };

	vector_each(other, &batch->members) {
		if (share_slots(other->source, source))
			member.group = other->group;
	}
	TRY_ALLOCATE(member.events =
			     arena_allocate(&batch->set->arena, source->count, sizeof(uint32_t)));
	TRY(vector_push(&batch->members, member));
	return id_map_set(&batch->by_source, (uintptr_t)source, index);
}

static bool group_has_slots(const struct batch *batch, uint32_t group)
{
	vector_each(member, &batch->members) {
		if (member->group == group && member->source->with_slots)
			return true;
	}
	return false;
}

/* Top-down events are left out of the trial, since they take no general counter. */
static struct error *groups_fit(struct batch *batch, uint32_t first, uint32_t second, bool *fit)
{
	AUTO_VECTOR VECTOR(const struct event *) events = { 0 };
	const struct event *leader = batch->members.items[first].source->events;
	struct metric_source *cycles;

	vector_each(member, &batch->members) {
		if ((member->group == first || member->group == second) &&
		    !member->source->with_slots)
			TRY(vector_push(&events, member->source->events));
	}
	if (batch->watchdog && leader->pmu_kind == PMU_CORE) {
		TRY(metric_sources_find(&batch->set->sources, batch->catalogue, "cycles",
					leader->pmu, &cycles));
		if (cycles->count)
			TRY(vector_push(&events, cycles->events));
	}
	*fit = leader->pmu_kind == PMU_OTHER || trial_group_fits(events.items, events.count);
	return NULL;
}

static struct error *groups_join(struct batch *batch, uint32_t a, uint32_t b)
{
	uint32_t first = MIN(a, b), second = MAX(a, b);
	bool fit = false;

	if (first != second && !(group_has_slots(batch, first) && group_has_slots(batch, second)))
		TRY(groups_fit(batch, first, second, &fit));
	vector_each(member, &batch->members) {
		if (fit && member->group == second)
			member->group = first;
	}
	return NULL;
}

/* Tries to join each of the metric's members from `first` on to the last before it on its PMU. */
static struct error *members_gather(struct batch *batch, const struct metric *metric,
				    enum operand_purpose use, uint32_t first)
{
	AUTO_VECTOR VECTOR(const struct member *) earlier = { 0 };

	vector_each(operand, &metric->operands) {
		uint32_t index = operand->use == use ? member_find(batch, operand) : NO_ID;
		size_t before = earlier.count;

		if (index == NO_ID || index < first)
			continue;
		const struct member *member = &batch->members.items[index];
		while (before && !share_pmus(earlier.items[before - 1]->source, member->source))
			before--;
		if (before)
			TRY(groups_join(batch, earlier.items[before - 1]->group, member->group));
		TRY(vector_push(&earlier, member));
	}
	return NULL;
}

static struct error *metric_place(struct batch *batch, const struct metric *metric,
				  enum operand_purpose use)
{
	uint32_t first_new = (uint32_t)batch->members.count;
	uint64_t smt_on = false;

	vector_each(operand, &metric->operands) {
		if (operand->use == use && member_find(batch, operand) == NO_ID)
			TRY(member_add(batch, operand->source));
	}
	if (metric->constraint == CONSTRAINT_NO_GROUP_WITH_SMT)
		TRY(catalogue_constant(batch->catalogue, TOOL_SMT_ON, &smt_on));
	if (batch->set->options.no_group || metric->constraint == CONSTRAINT_NO_GROUP || smt_on)
		return NULL;
	/* The new ones first, so that they stay together if the shared ones have no room left. */
	TRY(members_gather(batch, metric, use, first_new));
	return first_new ? members_gather(batch, metric, use, 0) : NULL;
}

/* Parsing may reorder a group, split it by PMU and add `slots`, so events are found afresh. */
static struct error *member_bind(struct member *member, const struct event_list *list, size_t first)
{
	for (size_t i = 0; i < member->source->count; i++) {
		size_t at = first;

		while (at < list->events.count &&
		       !events_count_alike(&list->events.items[at], &member->source->events[i]))
			at++;
		if (at == list->events.count)
			return error_new(ERROR_FAILED, "'%s' cannot be counted in a group",
					 member->source->text);
		member->events[i] = (uint32_t)at;
	}
	return NULL;
}

static struct error *group_emit(struct batch *batch, uint32_t group, struct event_list *list)
{
	AUTO_OUTPUT struct output text = { 0 };
	size_t first = list->events.count, size = 0;

	vector_each(member, &batch->members) {
		if (member->group == group)
			output_format(&text, "%c%s", size++ ? ',' : '{', member->source->text);
	}
	output_text(&text, size > 1 ? "}:W" : "");
	TRY(output_flush(&text));
	TRY(event_list_parse(list, batch->catalogue, output_string(&text) + (size == 1)));
	vector_each(member, &batch->members) {
		if (member->group == group)
			TRY(member_bind(member, list, first));
	}
	return NULL;
}

static void operands_bind(const struct batch *batch, struct metric *metric)
{
	vector_each(operand, &metric->operands) {
		uint32_t index = member_find(batch, operand);

		if (index == NO_ID && operand->use)
			operand->missing = "only a threshold needs it";
		if (index == NO_ID)
			continue;
		operand->events = batch->members.items[index].events;
		operand->event_count = operand->source->count;
	}
}

static struct error *batch_schedule(struct batch *batch, struct metric *metrics, size_t count,
				    struct event_list *list)
{
	for (size_t i = 0; i < count; i++)
		TRY(metric_place(batch, &metrics[i], OPERAND_FOR_VALUE));
	for (size_t i = 0; i < count && !batch->set->options.no_threshold; i++) {
		if (!batch->watchdog ||
		    metrics[i].constraint != CONSTRAINT_NO_THRESHOLD_WITH_WATCHDOG)
			TRY(metric_place(batch, &metrics[i], OPERAND_FOR_THRESHOLD));
	}
	for (uint32_t i = 0; i < batch->members.count; i++) {
		if (batch->members.items[i].group == i)
			TRY(group_emit(batch, i, list));
	}
	for (size_t i = 0; i < count; i++)
		operands_bind(batch, &metrics[i]);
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
		CLEANUP(batch_free) struct batch batch = { set, catalogue, watchdog };

		TRY(batch_schedule(&batch, &set->metrics.items[i], batch_size, list));
	}
	TRY(spare_choose(set, catalogue, list));
	set->event_end = (uint32_t)list->events.count;
	return NULL;
}
