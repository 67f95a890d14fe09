#include "capture/sample/sampler.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/id_map.h"
#include "capture/auxtrace/aux_rings.h"
#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "capture/open/event_fds.h"
#include "capture/sample/bell.h"
#include "capture/sample/ring_sizes.h"
#include "kernel/hotplug.h"
#include "kernel/perf.h"
#include "kernel/proc.h"

enum { DEFAULT_RING_SIZE = 512 * 1024 };

struct sampler {
	struct plan *plan;
	struct event_fds fds;
	int epoll, sideband_epoll;
	struct bell bell;
	struct ring_sizes sizes;
	VECTOR(struct sampler_ring *) rings;
	struct aux_rings aux;
	struct id_map ring_by_place;
	struct id_map place_numbers;
	VECTOR(struct sampler_id) ids;
	uint64_t *lost_when_closed; /* for each event */
};

static enum ring_use ring_use_of(const struct sampler *sampler, const struct planned_event *planned)
{
	if (planned->event->trace)
		return RING_TRACE;
	if (planned->attr.write_backward)
		return RING_OVERWRITTEN;
	return sampler->sizes.sideband && planned_event_is_sideband(planned) ? RING_SIDEBAND :
									       RING_SAMPLES;
}

static uint32_t place_of(const struct fd_slot *fd_slot)
{
	return (uint32_t)(fd_slot->cpu >= 0 ? fd_slot->cpu : ~fd_slot->tid);
}

/*
 * Until April 2023 Linux kept a thread's hardware events, with their groups, apart from its other
 * events, and let neither write to a ring of the other's. So they never share a dummy's ring.
 */
static bool needs_hardware_ring(const struct plan *plan, const struct fd_slot *fd_slot,
				const struct planned_event *planned)
{
	if (fd_slot->cpu >= 0 || planned->event->trace)
		return planned->event->trace;
	vector_each(member, &plan->events) {
		if (member->leader == planned->leader && member->event->pmu_kind == PMU_CORE &&
		    member->attr.type != PERF_TYPE_SOFTWARE)
			return true;
	}
	return false;
}

/* The traces of two PMUs cannot share a ring. */
static uint64_t ring_key(const struct sampler *sampler, const struct fd_slot *fd_slot,
			 const struct planned_event *planned)
{
	uint32_t pmu = planned->event->trace ? planned->attr.type : 0;
	uint32_t use = pmu * RING_USE_COUNT + ring_use_of(sampler, planned);

	return id_pair(2 * use + needs_hardware_ring(sampler->plan, fd_slot, planned),
		       place_of(fd_slot));
}

static uint32_t ring_find(const struct sampler *sampler, const struct fd_slot *fd_slot,
			  const struct planned_event *planned)
{
	return id_map_get(&sampler->ring_by_place, ring_key(sampler, fd_slot, planned));
}

static void rings_close_from(struct sampler *sampler, size_t first)
{
	while (sampler->rings.count > first) {
		struct sampler_ring *ring = sampler->rings.items[--sampler->rings.count];

		id_map_remove(&sampler->ring_by_place, ring->key);
		aux_rings_unmap(&sampler->aux, &ring->ring);
		if (ring->on_hardware) {
			epoll_ctl(sampler->epoll, EPOLL_CTL_DEL, ring->ring.fd, NULL);
			ring_unmap(&ring->ring);
		} else {
			dummy_ring_close(&ring->ring);
		}
		free(ring);
	}
}

static size_t ring_size_for(const struct sampler *sampler, enum ring_use use)
{
	/* That ring gets only a short record each time that the trace stops. */
	if (use == RING_TRACE)
		return dummy_ring_size(sampler->sizes.samples / 4);
	return use == RING_SIDEBAND ? sampler->sizes.sideband : sampler->sizes.samples;
}

static struct error *ring_add(struct sampler *sampler, const struct fd_slot *fd_slot, size_t event)
{
	const struct planned_event *planned = &sampler->plan->events.items[event];
	AUTO_FREE struct sampler_ring *made = calloc(1, sizeof(*made));
	enum ring_use use = ring_use_of(sampler, planned);
	bool on_hardware = needs_hardware_ring(sampler->plan, fd_slot, planned);
	struct ring_request request = {
		.cpu = fd_slot->cpu,
		.tid = fd_slot->cpu < 0 ? fd_slot->tid : -1,
		.size = ring_size_for(sampler, use),
		.watermark = use == RING_SIDEBAND && !bell_is_on_cpu(&sampler->bell, fd_slot->cpu),
		.like = &planned->attr,
	};

	TRY_ALLOCATE(made);
	*made = (struct sampler_ring){
		.use = use,
		.cpu = request.cpu,
		.tid = request.tid,
		.on_hardware = on_hardware,
		.key = ring_key(sampler, fd_slot, planned),
	};
	TRY(vector_reserve(&sampler->rings, sampler->rings.count + 1));
	int failure = on_hardware ? ring_map(&made->ring, fd_slot->events[event].fd, request.size,
					     use == RING_OVERWRITTEN) :
				    dummy_ring_open(&made->ring, &request);
	if (!failure && use == RING_TRACE &&
	    (failure = aux_rings_map(&sampler->aux, &made->ring, sampler->sizes.aux, fd_slot,
				     (uint32_t)event))) {
		ring_unmap(&made->ring);
		request.size = sampler->sizes.aux;
	}
	/* New kernels map no ring on the event of a thread that has exited. */
	if (failure == ESRCH || (failure == ENODEV && on_hardware))
		return NULL;
	if (failure)
		return error_system(failure, "cannot map a ring of %zu KiB", request.size / 1024);
	sampler->rings.items[sampler->rings.count++] = made;
	const struct ring *ring = &TAKE(made)->ring;
	if (use != RING_OVERWRITTEN)
		failure = rings_watch(
			use == RING_SIDEBAND ? sampler->sideband_epoll : sampler->epoll, ring);
	if (failure)
		return error_system(failure, "cannot watch a ring");
	return id_map_set(&sampler->ring_by_place, ring_key(sampler, fd_slot, planned),
			  (uint32_t)sampler->rings.count - 1);
}

static struct error *rings_add(struct sampler *sampler, size_t first_fd_slot)
{
	for (size_t i = first_fd_slot; i < sampler->fds.fd_slots.count; i++) {
		const struct fd_slot *fd_slot = &sampler->fds.fd_slots.items[i];

		for (size_t event = 0; fd_slot->events && event < sampler->plan->events.count;
		     event++) {
			const struct planned_event *planned = &sampler->plan->events.items[event];

			if (fd_slot->events[event].fd >= 0 &&
			    ring_find(sampler, fd_slot, planned) == NO_ID)
				TRY(ring_add(sampler, fd_slot, event));
		}
	}
	return NULL;
}

/* All the new rings shrink together, so that the last CPU is not left with nothing. */
static struct error *rings_add_as_large_as_fit(struct sampler *sampler, size_t first_fd_slot)
{
	size_t first_ring = sampler->rings.count, size_before = sampler->sizes.samples;
	size_t aux_before = sampler->sizes.aux;

	for (struct error *error; (error = rings_add(sampler, first_fd_slot));) {
		rings_close_from(sampler, first_ring);
		if (error->number != EPERM && error->number != ENOMEM)
			return error;
		/* The bell only saves time, so it goes before the rings get too small. */
		if (!first_ring && sampler->bell.rings.count &&
		    sampler->sizes.samples <= sampler->sizes.enough)
			bell_close(&sampler->bell);
		else if (!ring_sizes_shrink(&sampler->sizes))
			return error_hint(error_prefix(error, "no locked memory is left"),
					  HINT_LOCK_MORE);
		error_free(error);
	}
	if (sampler->sizes.samples < MIN(size_before, sampler->sizes.enough))
		notes_add_as(sampler->plan->options.notes, NOTE_FALLBACK, HINT_LOCK_MORE,
			     "locked memory is short: each ring has %zu KiB instead of %zu",
			     sampler->sizes.samples / 1024, size_before / 1024);
	if (sampler->sizes.aux < MIN(aux_before, sampler->sizes.aux_enough))
		notes_add_as(sampler->plan->options.notes, NOTE_FALLBACK, HINT_LOCK_MORE,
			     "locked memory is short: each AUX area has %zu KiB instead of %zu",
			     sampler->sizes.aux / 1024, aux_before / 1024);
	return NULL;
}

static struct error *event_connect(struct sampler *sampler, const struct fd_slot *fd_slot,
				   uint32_t event)
{
	const struct planned_event *planned = &sampler->plan->events.items[event];
	struct sampler_id id = { .event = event, .cpu = fd_slot->cpu, .tid = fd_slot->tid };
	uint32_t ring = ring_find(sampler, fd_slot, planned);
	int fd = fd_slot->events[event].fd;

	/* A thread that has exited has no ring, and writes no more records. */
	if (fd < 0 || ring == NO_ID)
		return NULL;
	int failure = -perf_ioctl(fd, PERF_EVENT_IOC_ID, (uintptr_t)&id.id) ?:
			      dummy_ring_connect(&sampler->rings.items[ring]->ring, fd);
	if (failure && fd_slot->tid >= 0 && proc_has_exited(fd_slot->tid, true) && fd_slot->cpu < 0)
		return NULL;
	if (failure)
		return error_system(failure, "cannot connect '%s' to its ring", planned->name);
	id.ring = id_map_get(&sampler->place_numbers, place_of(fd_slot));
	if (id.ring == NO_ID) {
		id.ring = (uint32_t)sampler->place_numbers.count;
		TRY(id_map_set(&sampler->place_numbers, place_of(fd_slot), id.ring));
	}
	id.fd = fd;
	return vector_push(&sampler->ids, id);
}

static struct error *fd_slots_adopt(void *owner, size_t first)
{
	struct sampler *sampler = owner;

	TRY(rings_add_as_large_as_fit(sampler, first));
	for (size_t i = first; i < sampler->fds.fd_slots.count; i++) {
		const struct fd_slot *fd_slot = &sampler->fds.fd_slots.items[i];

		for (uint32_t event = 0; fd_slot->events && event < sampler->plan->events.count;
		     event++)
			TRY(event_connect(sampler, fd_slot, event));
	}
	return NULL;
}

/* A read gives the event's own values first, whether or not its group's follow. */
static uint64_t event_lost(const struct sampler *sampler, const struct fd_slot *fd_slot,
			   uint32_t event)
{
	const struct planned_event *planned = &sampler->plan->events.items[event];
	uint64_t format = planned->attr.read_format;
	size_t times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t each = 2 + !!(format & PERF_FORMAT_ID), at = times + each - 1;
	size_t size = (1 + times + each * sampler->plan->events.count) * sizeof(uint64_t);

	if (!fd_slot->events || fd_slot->events[event].fd < 0 || !(format & READ_FORMAT_LOST))
		return 0;
	if (format & PERF_FORMAT_GROUP) {
		at++;
		for (uint32_t earlier = planned->leader; earlier < event; earlier++)
			at += fd_slot->events[earlier].fd >= 0 ? each : 0;
	}
	AUTO_FREE uint64_t *words = malloc(size);
	ssize_t got = words ? perf_read(fd_slot->events[event].fd, words, size) : 0;
	return got > (ssize_t)(at * sizeof(*words)) ? words[at] : 0;
}

/* A trace's ring would keep its event alive, and the PMU from the one that takes its place. */
static void trace_retire(struct sampler *sampler, const struct fd_slot *fd_slot,
			 const struct planned_event *planned)
{
	uint32_t index = planned->event->trace ? ring_find(sampler, fd_slot, planned) : NO_ID;

	if (index == NO_ID)
		return;

	struct sampler_ring *ring = sampler->rings.items[index];

	perf_ioctl(ring->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	epoll_ctl(sampler->epoll, EPOLL_CTL_DEL, ring->ring.fd, NULL);
	aux_rings_unmap(&sampler->aux, &ring->ring);
	aux_ring_detach(&ring->ring);
	id_map_remove(&sampler->ring_by_place, ring->key);
}

static void fd_slot_retire(void *owner, struct fd_slot *fd_slot)
{
	struct sampler *sampler = owner;

	for (uint32_t event = 0; event < sampler->plan->events.count; event++)
		sampler->lost_when_closed[event] += event_lost(sampler, fd_slot, event);
	vector_each(planned, &sampler->plan->events)
		trace_retire(sampler, fd_slot, planned);
	vector_each(id, &sampler->ids) {
		if (id->cpu == fd_slot->cpu && id->tid == fd_slot->tid)
			id->fd = -1;
	}
}

static struct error *plan_for_sampling(struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->fate == FATE_NOT_KERNEL)
			return error_hint(
				error_new(ERROR_USAGE, "'%s' cannot be sampled", planned->name),
				"only 'tacho stat' can show it");
		if (planned->event->trace && !plan->aux.event)
			return error_hint(error_new(ERROR_USAGE,
						    "'%s' gives a hardware trace, and no samples",
						    planned->name),
					  "'tacho record' stores the trace, and perf decodes it");
		/*
		 * Threads on several CPUs would write to one ring, which the kernel does not lock.
		 */
		planned->attr.inherit &= !plan->target->per_thread;
	}
	return NULL;
}

static struct ring_sizes sizes_wanted(const struct sampler_options *options)
{
	size_t samples = dummy_ring_size(options->ring_size ?: DEFAULT_RING_SIZE);
	size_t sideband =
		options->sideband_ring_size ? dummy_ring_size(options->sideband_ring_size) : 0;

	return (struct ring_sizes){ samples, sideband, sideband,
				    dummy_ring_size(options->ring_size_enough ?: samples) };
}

struct error *sampler_open(struct plan *plan, const struct sampler_options *options,
			   struct sampler **sampler)
{
	AUTO(sampler_close) struct sampler *made = calloc(1, sizeof(*made));
	struct sampler_options chosen = options ? *options : (struct sampler_options){ 0 };

	TRY_ALLOCATE(made);
	*made = (struct sampler){
		.plan = plan,
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.sideband_epoll = chosen.sideband_ring_size ? epoll_create1(EPOLL_CLOEXEC) : -1,
		.sizes = sizes_wanted(&chosen),
	};
	made->sizes.aux = plan->aux.event ? dummy_ring_size(plan->aux.size) : 0;
	made->sizes.aux_enough = plan->aux.size_enough;
	aux_rings_init(&made->aux, &made->fds);
	if (made->epoll < 0 || (chosen.sideband_ring_size && made->sideband_epoll < 0))
		return error_system(errno, "cannot watch the rings");
	TRY_ALLOCATE(made->lost_when_closed = calloc(plan->events.count + 1, sizeof(uint64_t)));
	TRY(plan_for_sampling(plan));
	/* The kernel gives a record to the newest event first, so the bell rings once it is there.
	 */
	if (chosen.sideband_ring_size)
		bell_open(&made->bell, plan, made->sideband_epoll);
	TRY(event_fds_open(&made->fds, plan,
			   &(struct event_fds_options){ .sampling = true,
							.per_cpu = !plan->target->per_thread,
							.adopt = fd_slots_adopt,
							.retire = fd_slot_retire,
							.owner = made }));
	*sampler = TAKE(made);
	return NULL;
}

struct sampler_ids sampler_ids(const struct sampler *sampler)
{
	return (struct sampler_ids){ sampler->ids.items, sampler->ids.count };
}

struct aux_rings *sampler_aux_rings(struct sampler *sampler)
{
	return &sampler->aux;
}

size_t sampler_ring_size(const struct sampler *sampler)
{
	return sampler->sizes.samples;
}

struct error *sampler_start(struct sampler *sampler)
{
	TRY(event_fds_start(&sampler->fds));
	return sampler->plan->target->kind == TARGET_COMMAND ? NULL :
							       aux_rings_start(&sampler->aux);
}

struct error *sampler_switch(struct sampler *sampler, const char *name, bool on)
{
	return event_fds_switch(&sampler->fds, name, on);
}

struct error *sampler_switch_event(struct sampler *sampler, uint32_t event, bool on)
{
	return event_fds_switch_event(&sampler->fds, event, on);
}

struct error *sampler_stop(struct sampler *sampler)
{
	sampler->aux.is_stopped = true;
	for (uint32_t event = 0; event < sampler->plan->events.count; event++) {
		if (sampler->plan->events.items[event].leader == event)
			TRY(event_fds_switch_event(&sampler->fds, event, false));
	}
	return NULL;
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll;
}

int sampler_sideband_fd(const struct sampler *sampler)
{
	return sampler->sideband_epoll;
}

bool sampler_poll_sideband(struct sampler *sampler, bool is_polled, uint64_t time)
{
	return bell_follow_polling(&sampler->bell, is_polled, time);
}

struct sampler_rings sampler_rings(const struct sampler *sampler)
{
	return (struct sampler_rings){ sampler->rings.items, sampler->rings.count };
}

struct error *sampler_drain(struct sampler *sampler, record_visitor *visit, void *context)
{
	rings_rearm(sampler->epoll);
	vector_each(each, &sampler->rings) {
		struct ring *ring = &(*each)->ring;

		if ((*each)->use == RING_OVERWRITTEN || !ring_refresh(ring))
			continue;
		for (const struct record *record; (record = ring_next(ring));)
			TRY(visit(context, record));
	}
	return NULL;
}

struct error *sampler_snapshot(struct sampler *sampler, record_visitor *visit, void *context)
{
	AUTO_OUTPUT struct output records = { 0 };

	vector_each(each, &sampler->rings) {
		records.size = 0;
		if ((*each)->use == RING_OVERWRITTEN)
			TRY(ring_snapshot(&(*each)->ring, &records));
		for (size_t at = 0; at < records.size;) {
			const struct record *record = (const struct record *)(records.data + at);

			TRY(visit(context, record));
			at += record->size;
		}
	}
	return NULL;
}

bool sampler_lost(struct sampler *sampler, uint32_t event, uint64_t *lost)
{
	*lost = sampler->lost_when_closed[event];
	vector_each(fd_slot, &sampler->fds.fd_slots)
		*lost += event_lost(sampler, fd_slot, event);
	return sampler->plan->events.items[event].attr.read_format & READ_FORMAT_LOST;
}

struct error *sampler_follow_cpu(struct sampler *sampler, int cpu, bool online)
{
	if (online) {
		hotplug_await(cpu);
		bell_follow_cpu(&sampler->bell, cpu);
	}
	TRY(event_fds_follow_cpu(&sampler->fds, cpu, online));
	return online ? aux_rings_start(&sampler->aux) : NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	event_fds_close(&sampler->fds);
	sampler->aux.is_stopped = true;
	rings_close_from(sampler, 0);
	bell_close(&sampler->bell);
	aux_rings_free(&sampler->aux);
	cleanup_close(&sampler->epoll);
	cleanup_close(&sampler->sideband_epoll);
	vector_free(&sampler->rings);
	vector_free(&sampler->ids);
	id_map_free(&sampler->ring_by_place);
	id_map_free(&sampler->place_numbers);
	free(sampler->lost_when_closed);
	free(sampler);
}
