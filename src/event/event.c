#include "event/event.h"

#include <stdio.h>

#include "base/text.h"
#include "kernel/transient_event.h"

static bool takes_filter(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT;
}

static struct error *filter_add(struct event_list *list, const char *filter, const char *option,
				bool may_be_addresses)
{
	bool taken = false;

	vector_each(event, &list->events) {
		if (event->source + 1 != list->source_count ||
		    !(takes_filter(event) || (event->trace && may_be_addresses)))
			continue;
		if (!event->filter)
			event->filter = arena_text(&list->arena, filter);
		else if (event->trace)
			event->filter = arena_format(&list->arena, "%s,%s", event->filter, filter);
		else
			event->filter =
				arena_format(&list->arena, "(%s) && (%s)", event->filter, filter);
		TRY_ALLOCATE(event->filter);
		taken = true;
	}
	return taken ? NULL :
		       error_new(ERROR_USAGE,
				 "%s must follow an -e that names a tracepoint or a probe%s",
				 option, may_be_addresses ? ", or intel_pt" : "");
}

struct error *event_list_add_filter(struct event_list *list, const char *filter)
{
	return filter_add(list, filter, "--filter", true);
}

struct error *event_list_exclude_process(struct event_list *list, int pid)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "common_pid != %d", pid);
	TRY(filter_add(list, filter, "--exclude-perf", false));
	vector_each(event, &list->events) {
		if (event->source + 1 == list->source_count && takes_filter(event))
			event->excluded_pid = pid;
	}
	return NULL;
}

/*
 * Swaps the event with the one before it, which must share its `first_alike` with no other event.
 */
static void event_move_up(struct event_list *list, uint32_t index)
{
	struct event *events = list->events.items, moved = events[index];

	vector_each(event, &list->events) {
		if (event->first_alike == index)
			event->first_alike = index - 1;
	}
	moved.first_alike = events[index].first_alike;
	events[index] = events[index - 1];
	events[index].first_alike = index;
	events[index - 1] = moved;
}

struct error *event_list_group_all(struct event_list *list)
{
	struct event *events = list->events.items;
	const struct event *hardware = NULL;
	uint32_t members = 0;

	vector_each(event, &list->events) {
		if (event->pmu_kind == PMU_OTHER)
			continue;
		if (hardware && !text_equal(hardware->pmu, event->pmu))
			return error_hint(error_new(ERROR_USAGE,
						    "one group cannot span the PMUs %s and %s",
						    hardware->pmu, event->pmu),
					  "write the group as -e '{a,b}', which is split by PMU");
		hardware = event;
	}
	/* A group's events are adjacent, so the tool events go to the end. */
	for (uint32_t i = 0; i < list->events.count; i++) {
		if (events[i].tool)
			continue;
		for (uint32_t at = i; at > members; at--)
			event_move_up(list, at);
		members++;
	}
	for (uint32_t i = 0; i < list->events.count; i++) {
		events[i].leader = i < members ? 0 : i;
		events[i].group_size = i >= members ? 1 : i == 0 ? members : 0;
	}
	return NULL;
}

static bool cpus_equal(const struct number_set *a, const struct number_set *b)
{
	size_t size = a->numbers.count * sizeof(*a->numbers.items);

	return a->numbers.count == b->numbers.count &&
	       (!size || memcmp(a->numbers.items, b->numbers.items, size) == 0);
}

bool events_count_alike(const struct event *a, const struct event *b)
{
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): an attr has no padding. */
	return memcmp(&a->attr, &b->attr, sizeof(a->attr)) == 0 && cpus_equal(&a->cpus, &b->cpus) &&
	       a->modifiers.retire_latency == b->modifiers.retire_latency &&
	       a->terms.percore == b->terms.percore;
}

struct error *event_list_check_countable(const struct event_list *list)
{
	vector_each(event, &list->events) {
		/* A retire latency is measured by sampling. */
		if (event->terms.for_sampling && !event_is_latency(event))
			return error_hint(
				error_new(ERROR_USAGE,
					  "'%s': the term '%s' is for sampling, not counting",
					  event->name, event->terms.for_sampling),
				"leave it out, or use 'tacho record'");
	}
	return NULL;
}

void event_release(struct event *event)
{
	number_set_free(&event->cpus);
	if (event->probe)
		transient_event_release(event->probe);
}

void event_list_free(struct event_list *list)
{
	vector_each(event, &list->events)
		event_release(event);
	vector_free(&list->events);
	arena_free(&list->arena);
	list->source_count = 0;
}

bool event_is_kernel_only(const struct event *event)
{
	const char *system = event->tracepoint_system;

	/* System calls and probes in programs are reported with the user's registers. */
	if (system)
		return !text_equal(system, "syscalls") && !text_equal(system, "uprobes") &&
		       !text_after(system, "probe_") && !text_after(system, "sdt_");
	return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       event_is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}
