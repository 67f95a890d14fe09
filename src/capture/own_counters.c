#include "capture/own_counters.h"

#include "kernel/own_counter.h"

/* For a top-down event rdpmc gives the packed shares of all of them, which are no count. */
static bool suits_rdpmc(const struct planned_event *planned)
{
	return planned->event->pmu_kind == PMU_CORE && !planned->event->needs_leader &&
	       !planned->attr.inherit;
}

bool own_counters_request(struct plan *plan)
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

/* The sites that settled the attrs come first, and are closed. */
static const struct site *only_open_site(const struct open_set *set)
{
	vector_each(site, &set->sites) {
		if (site->events)
			return site == vector_last(&set->sites) ? site : NULL;
	}
	return NULL;
}

void own_counters_map(struct own_counters *own, const struct open_set *set)
{
	const struct site *site = only_open_site(set);
	size_t count = set->plan->events.count;

	if (site)
		*own = (struct own_counters){ calloc(count, sizeof(void *)), count,
					      pthread_self() };
	for (size_t event = 0; site && own->pages && event < count; event++) {
		int descriptor = site->events[event].descriptor;

		if (descriptor >= 0 && !(own->pages[event] = own_counter_map(descriptor)))
			own_counters_free(own);
	}
}

bool own_counters_read(const struct own_counters *own, uint32_t event, struct count *count)
{
	struct own_count read;

	if (!pthread_equal(own->thread, pthread_self()) ||
	    !own_counter_read(own->pages[event], &read))
		return false;
	*count = (struct count){ read.value, read.enabled, read.running };
	return true;
}

void own_counters_free(struct own_counters *own)
{
	for (size_t event = 0; own->pages && event < own->count; event++)
		own_counter_unmap(own->pages[event]);
	free(TAKE(own->pages));
}
