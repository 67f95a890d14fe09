#include "capture/count/residence.h"

#include "base/id_map.h"
#include "capture/open/dummy.h"

struct residence {
	struct plan plan;
	struct event_fds fds;
	struct id_map fd_slot_by_place;
};

DEFINE_CLEANUP(struct residence, residence_close)

static uint64_t place_key(const struct fd_slot *fd_slot)
{
	return id_pair((uint32_t)fd_slot->tid, (uint32_t)fd_slot->cpu);
}

static bool leads_hardware(const struct plan *plan, uint32_t leader)
{
	vector_each(planned, &plan->events) {
		if (planned->leader == leader && planned->fate == FATE_OPEN &&
		    planned->event->pmu_kind == PMU_CORE)
			return true;
	}
	return false;
}

static bool is_needed(const struct event_fds *counters)
{
	vector_each(fd_slot, &counters->fd_slots) {
		if (fd_slot->tid < 0 || fd_slot->cpu < 0 || !fd_slot->events)
			continue;
		for (uint32_t i = 0; i < counters->plan->events.count; i++) {
			if (fd_slot->events[i].fd >= 0 && leads_hardware(counters->plan, i))
				return true;
		}
	}
	return false;
}

static struct error *plan_copy_as_dummies(struct plan *copy, const struct plan *plan)
{
	*copy = (struct plan){ .target = plan->target, .options = plan->options };
	copy->options.notes = NULL;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct planned_event dummy = plan->events.items[i];

		dummy.attr = dummy_attr();
		dummy.attr.inherit = plan->events.items[i].attr.inherit;
		dummy.attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
		dummy.leader = i;
		dummy.cause = NULL;
		dummy.fate = leads_hardware(plan, i) ? FATE_OPEN : FATE_NOT_KERNEL;
		TRY(vector_push(&copy->events, dummy));
	}
	return NULL;
}

static struct error *fd_slots_adopt(void *owner, size_t first)
{
	struct residence *residence = owner;

	for (size_t i = first; i < residence->fds.fd_slots.count; i++)
		TRY(id_map_set(&residence->fd_slot_by_place,
			       place_key(&residence->fds.fd_slots.items[i]), (uint32_t)i));
	return NULL;
}

struct error *residence_open(const struct event_fds *counters, struct residence **residence)
{
	if (!is_needed(counters))
		return NULL;
	AUTO(residence_close) struct residence *made = calloc(1, sizeof(*made));
	TRY_ALLOCATE(made);
	TRY(plan_copy_as_dummies(&made->plan, counters->plan));
	TRY(event_fds_open(&made->fds, &made->plan,
			   &(struct event_fds_options){ .adopt = fd_slots_adopt, .owner = made }));
	*residence = TAKE(made);
	return NULL;
}

struct event_fds *residence_events(struct residence *residence)
{
	return &residence->fds;
}

uint64_t residence_read(const struct residence *residence, const struct fd_slot *fd_slot,
			uint32_t leader)
{
	uint32_t index =
		residence ? id_map_get(&residence->fd_slot_by_place, place_key(fd_slot)) : NO_ID;
	const struct fd_slot_event *dummies =
		index == NO_ID ? NULL : residence->fds.fd_slots.items[index].events;
	struct {
		uint64_t value, running;
	} count;

	if (!dummies || dummies[leader].fd < 0 ||
	    perf_read(dummies[leader].fd, &count, sizeof(count)) != sizeof(count))
		return 0;
	return count.running;
}

void residence_close(struct residence *residence)
{
	if (!residence)
		return;
	event_fds_close(&residence->fds);
	id_map_free(&residence->fd_slot_by_place);
	plan_free(&residence->plan);
	free(residence);
}
