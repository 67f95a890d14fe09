#include "capture/sample/timer_copy.h"

#include "capture/open/dummy.h"
#include "kernel/permissions.h"

enum { MAX_FDS = 256 }; /* of all copies together, unless the first needs more */

struct copied_event {
	int fd;
	uint64_t id, main_id;
	int cpu;
	uint32_t index; /* of the main timer, in the plan */
};

struct opening {
	struct timer_copies *copies;
	struct timer_copy *copy;
	timer_configure *configure;
	void *context;
};

static bool event_add(const struct opening *opening, const struct sampler_id *main,
		      const struct ring *ring)
{
	struct timer_copies *copies = opening->copies;
	struct timer_copy *copy = opening->copy;
	struct event_attr attr = copies->plan->events.items[main->event].attr;
	uint32_t place = (uint32_t)(copy->events.count * MAX_TIMER_COPIES + (copy - copies->list));
	struct copied_event event = { .main_id = main->id, .cpu = main->cpu, .index = main->event };

	attr.disabled = attr.enable_on_exec = attr.freq = attr.inherit_stat = false;
	opening->configure(opening->context, &attr, ring->size);
	if (error_discard(vector_reserve(&copy->events, copy->events.count + 1)))
		return false;
	event.fd = perf_open(&attr, copy->owner, main->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (event.fd < 0)
		return false;
	bool is_open = perf_ioctl(event.fd, PERF_EVENT_IOC_ID, (uintptr_t)&event.id) == 0;
	copy->events.items[copy->events.count++] = event;
	prompt_follow_copy(copies->prompt, event.cpu, event.fd, event.id, event.index, true);
	return is_open && !error_discard(id_map_set(&copies->by_kernel_id, event.id, place)) &&
	       dummy_ring_connect(ring, event.fd) == 0;
}

static bool events_add(const struct opening *opening)
{
	const struct planned_event *events = opening->copies->plan->events.items;
	struct sampler_rings rings = sampler_rings(opening->copies->sampler);
	struct sampler_ids ids = sampler_ids(opening->copies->sampler);

	fds_make_room(rings.count + MAX_TIMER_COPIES);
	for (size_t i = 0; i < rings.count; i++) {
		const struct sampler_ring *ring = rings.items[i];
		const struct sampler_id *main = ids.items, *end = ids.items + ids.count;

		if (ring->use != RING_SAMPLES)
			continue;
		while (main < end &&
		       (main->cpu != ring->cpu || !events[main->event].covers_cpu_time))
			main++;
		if (main < end && !event_add(opening, main, &ring->ring))
			return false;
	}
	return true;
}

/* The one that was opened longest ago, whose records have surely left the rings. */
static struct timer_copy *copy_unused(struct timer_copies *copies)
{
	struct timer_copy *oldest = NULL;
	size_t fds = 0;

	for (struct timer_copy *copy = copies->list; copy < copies->list + MAX_TIMER_COPIES;
	     copy++) {
		if (copy->serial)
			fds += copy->events.count;
		else if (!oldest || copy->opened_at < oldest->opened_at)
			oldest = copy;
	}
	return fds < MAX_FDS ? oldest : NULL;
}

struct timer_copy *timer_copy_open(struct timer_copies *copies, int32_t tid,
				   timer_configure *configure, void *context)
{
	struct timer_copy *copy = copy_unused(copies);

	if (!copy)
		return NULL;
	vector_each(event, &copy->events) {
		id_map_remove(&copies->by_kernel_id, event->id);
		prompt_follow_copy(copies->prompt, event->cpu, -1, event->id, event->index, false);
	}
	copy->events.count = 0;
	copy->serial = ++copies->serials;
	copy->owner = tid;
	copy->is_slow = false;
	if (!events_add(&(struct opening){ copies, copy, configure, context }))
		timer_copy_close(copy);
	copy->opened_at = plan_now(copies->plan);
	return copy->serial ? copy : NULL;
}

void timer_copy_set_period(struct timer_copy *copy, uint64_t (*draw)(void *context), void *context)
{
	vector_each(event, &copy->events) {
		uint64_t period = draw(context);

		perf_ioctl(event->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
	}
}

void timer_copy_close(struct timer_copy *copy)
{
	if (!copy->serial)
		return;
	vector_each(event, &copy->events)
		perf_close(event->fd);
	copy->serial = 0;
}

struct timer_copy *timer_copies_translate(struct timer_copies *copies, uint64_t *kernel_id)
{
	uint32_t place = id_map_get(&copies->by_kernel_id, *kernel_id);

	if (LIKELY(place == NO_ID))
		return NULL;
	struct timer_copy *copy = &copies->list[place % MAX_TIMER_COPIES];
	*kernel_id = copy->events.items[place / MAX_TIMER_COPIES].main_id;
	return copy;
}

void timer_copies_follow_prompt(struct timer_copies *copies)
{
	for (size_t i = 0; i < MAX_TIMER_COPIES; i++) {
		if (!copies->list[i].serial)
			continue;
		vector_each(event, &copies->list[i].events)
			prompt_follow_copy(copies->prompt, event->cpu, event->fd, event->id,
					   event->index, true);
	}
}

void timer_copies_free(struct timer_copies *copies)
{
	for (size_t i = 0; i < MAX_TIMER_COPIES; i++) {
		timer_copy_close(&copies->list[i]);
		vector_free(&copies->list[i].events);
	}
	id_map_free(&copies->by_kernel_id);
}
