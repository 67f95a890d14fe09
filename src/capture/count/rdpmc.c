#include "capture/count/rdpmc.h"

#include "kernel/own_counter.h"

/* For a top-down event rdpmc gives the packed shares of all of them, which are no count. */
static bool suits_rdpmc(const struct planned_event *planned)
{
	return planned->event->pmu_kind == PMU_CORE && !planned->event->needs_leader &&
	       !planned->attr.inherit;
}

bool rdpmc_counters_request(struct plan *plan)
{
	const struct target *target = plan->target;

	if (target->kind != TARGET_THREADS || target->ids.numbers.count != 1 ||
	    !number_set_has(&target->ids, gettid()))
		return false;
	vector_each(planned, &plan->events) {
		if (planned->fate <= FATE_OPEN && !suits_rdpmc(planned))
			return false;
	}
	vector_each(planned, &plan->events)
		own_counter_request(&planned->attr);
	return true;
}

/* The fd slots that settled the attrs come first, and are closed. */
static const struct fd_slot *only_open_fd_slot(const struct event_fds *fds)
{
	vector_each(fd_slot, &fds->fd_slots) {
		if (fd_slot->events)
			return fd_slot == vector_last(&fds->fd_slots) ? fd_slot : NULL;
	}
	return NULL;
}

void rdpmc_counters_map(struct rdpmc_counters *own, const struct event_fds *fds)
{
	const struct fd_slot *fd_slot = only_open_fd_slot(fds);
	size_t count = fds->plan->events.count;

	if (fd_slot)
		*own = (struct rdpmc_counters){ calloc(count, sizeof(void *)), count,
						pthread_self() };
	for (size_t event = 0; fd_slot && own->pages && event < count; event++) {
		int fd = fd_slot->events[event].fd;

		if (fd >= 0 && !(own->pages[event] = own_counter_map(fd)))
			rdpmc_counters_free(own);
	}
}

bool rdpmc_counters_read(const struct rdpmc_counters *own, uint32_t event, struct count *count)
{
	struct own_count read;

	if (!pthread_equal(own->thread, pthread_self()) ||
	    !own_counter_read(own->pages[event], &read))
		return false;
	*count = (struct count){ read.value, read.enabled, read.running };
	return true;
}

void rdpmc_counters_free(struct rdpmc_counters *own)
{
	for (size_t event = 0; own->pages && event < own->count; event++)
		own_counter_unmap(own->pages[event]);
	free(TAKE(own->pages));
}
