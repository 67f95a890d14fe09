/* What holds of every list of events, whatever text it came from. The fuzz target uses it too. */
#pragma once

#include "base/text.h"
#include "event/event.h"

static inline bool event_is_sound(const struct event_list *list, uint32_t index)
{
	const struct event *events = list->events.items, *event = &events[index];

	if (event->leader > index || event->first_alike > index || !*event->name ||
	    !event->merged_name || !event->unmerged_name || !event->unit || !event->pmu)
		return false;

	const struct event *leader = &events[event->leader];

	if (event != leader && (event->group_size || event->attr.pinned || event->attr.exclusive ||
				event->tool || leader->tool))
		return false;
	if (event->needs_leader && !event->modifiers.no_regroup && leader->attr.config != 0x400)
		return false;
	if (event->pmu_kind != PMU_OTHER && leader->pmu_kind != PMU_OTHER &&
	    !event->modifiers.no_regroup && !leader->modifiers.no_regroup &&
	    !text_equal(event->pmu, leader->pmu))
		return false;
	return index < event->leader + leader->group_size &&
	       event->modifiers.weak == leader->modifiers.weak &&
	       text_equal(event->merged_name, events[event->first_alike].merged_name);
}

static inline bool event_list_is_sound(const struct event_list *list)
{
	size_t members = 0;

	for (uint32_t i = 0; i < list->events.count; i++) {
		if (!event_is_sound(list, i))
			return false;
		members += list->events.items[i].group_size;
	}
	return members == list->events.count;
}
