#include "capture/auxtrace/aux_rings.h"

#include <errno.h>

#include "base/clock.h"
#include "capture/auxtrace/spe_records.h"
#include "capture/open/event_fds.h"
#include "kernel/perf.h"
#include "kernel/perf_clock.h"

/* A little trace waits this long for more, since each chunk costs a record and an index entry. */
#define GATHER_PERIOD (50 * MILLISECOND)

/* Past this backlog the trace stays in its areas, and the kernel reports what does not fit. */
enum { MAX_BACKLOG = 256 << 20, ENOUGH_FOR_A_CHUNK = 8 /* as a part of the area */ };

struct aux_ring {
	struct aux_area area;
	uint32_t event;
	int cpu, tid;
	uint64_t offset; /* of the next chunk */
	uint64_t read_at;
	bool may_be_stopped;
};

void aux_rings_init(struct aux_rings *rings, struct event_fds *fds)
{
	*rings = (struct aux_rings){ .fds = fds, .lock = PTHREAD_MUTEX_INITIALIZER };
}

static bool ring_serves(const struct aux_ring *ring, const struct fd_slot *fd_slot)
{
	return ring->cpu == fd_slot->cpu && (ring->cpu >= 0 || ring->tid == fd_slot->tid);
}

static struct aux_ring *ring_for(struct aux_rings *rings, const struct fd_slot *fd_slot,
				 uint32_t event)
{
	struct aux_ring added = { .event = event, .cpu = fd_slot->cpu, .tid = fd_slot->tid };

	vector_each(ring, &rings->list) {
		if (ring->event == event && ring_serves(ring, fd_slot))
			return ring;
	}
	return error_discard(vector_push(&rings->list, added)) ? NULL : vector_last(&rings->list);
}

int aux_rings_map(struct aux_rings *rings, const struct ring *ring, size_t size,
		  const struct fd_slot *fd_slot, uint32_t event)
{
	if (!rings->list.count)
		rings->conversion = perf_clock_conversion(ring->control);

	struct aux_ring *made = ring_for(rings, fd_slot, event);

	return made ? aux_area_map(&made->area, ring, size, rings->fds->plan->aux.snapshots) :
		      ENOMEM;
}

/* The hardware's clock now, by the conversion in reverse. */
static uint64_t reference_now(const struct aux_rings *rings)
{
	const struct time_conversion *conversion = &rings->conversion;

	if (!conversion->is_known)
		return 0;
	uint64_t time = plan_now(rings->fds->plan) - conversion->zero;
	uint64_t whole = time / conversion->multiplier, rest = time % conversion->multiplier;
	return (whole << conversion->shift) + (rest << conversion->shift) / conversion->multiplier;
}

static void chunk_add(struct aux_rings *rings, struct aux_chunk *chunk)
{
	pthread_mutex_lock(&rings->lock);
	*(rings->oldest ? &rings->newest->next : &rings->oldest) = chunk;
	rings->newest = chunk;
	rings->backlog += chunk->record.size;
	pthread_mutex_unlock(&rings->lock);
}

/* How much of the start of a snapshot to leave out. A decoder of Intel PT finds its own start. */
static size_t snapshot_excess(const struct plan *plan, const struct aux_ring *ring,
			      struct aux_span span, const uint8_t *trace)
{
	size_t excess = span.size - MIN(span.size, plan->aux.snapshot_size ?: SIZE_MAX);

	if (plan->events.items[ring->event].event->trace != TRACE_ARM_SPE)
		return excess;
	/* The driver begins a record at the start of each half, and the head cut through one. */
	size_t known = span.has_gap ? -span.head & (ring->area.size / 2 - 1) : 0;
	return spe_record_from((struct bytes){ trace, span.size }, known, excess);
}

/* False if memory is short; the trace then stays in the area. */
static bool ring_read(struct aux_rings *rings, struct aux_ring *ring, struct aux_span span)
{
	const struct plan *plan = rings->fds->plan;

	if (!span.size)
		return true;
	struct aux_chunk *chunk = malloc(sizeof(*chunk) + ALIGN_UP(span.size, 8));
	if (!chunk)
		return false;
	aux_area_copy(&ring->area, span, chunk->trace);
	aux_area_pass(&ring->area, span.head);
	size_t excess = plan->aux.snapshots ? snapshot_excess(plan, ring, span, chunk->trace) : 0;
	size_t size = span.size - excess;
	if (excess)
		memmove(chunk->trace, chunk->trace + excess, size);
	/* In both kinds of trace, 0 is padding. */
	memset(chunk->trace + size, 0, -size % 8);
	chunk->next = NULL;
	chunk->record = (struct auxtrace_record){
		.header = { RECORD_AUXTRACE, 0, sizeof(chunk->record) },
		.size = ALIGN_UP(size, 8),
		.offset = ring->offset + excess,
		.reference = reference_now(rings),
		.index = (uint32_t)(ring - rings->list.items),
		.tid = ring->tid,
		.cpu = ring->cpu,
	};
	ring->offset += span.size;
	ring->read_at = clock_now();
	if (size)
		chunk_add(rings, chunk);
	else
		free(chunk);
	return true;
}

/* The kernel switches an event off when its area is full, and leaves it to the reader to resume. */
static void ring_resume(const struct event_fds *fds, const struct aux_ring *ring)
{
	if (!fds->on[ring->event])
		return;
	vector_each(fd_slot, &fds->fd_slots) {
		if (fd_slot->events && fd_slot->events[ring->event].fd >= 0 &&
		    ring_serves(ring, fd_slot))
			perf_ioctl(fd_slot->events[ring->event].fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static bool has_room(struct aux_rings *rings)
{
	pthread_mutex_lock(&rings->lock);
	bool is_below = rings->backlog < MAX_BACKLOG;
	pthread_mutex_unlock(&rings->lock);
	return is_below;
}

static bool ring_pass(struct aux_rings *rings, struct aux_ring *ring)
{
	struct aux_span span = aux_area_unread(&ring->area);
	bool has_waited = clock_now() - ring->read_at >= GATHER_PERIOD;
	bool is_due =
		span.size && (has_waited || span.size >= ring->area.size / ENOUGH_FOR_A_CHUNK);
	bool was_read = is_due && has_room(rings) && ring_read(rings, ring, span);

	/* The kernel switches off a moment after it has found no room, so once is not enough. */
	if (was_read || (has_waited && ring->may_be_stopped)) {
		ring_resume(rings->fds, ring);
		ring->may_be_stopped = was_read;
	}
	return was_read;
}

bool aux_rings_pass(struct aux_rings *rings)
{
	bool has_more = false;

	vector_each(ring, &rings->list) {
		if (ring->area.control && !rings->fds->plan->aux.snapshots)
			has_more |= ring_pass(rings, ring);
	}
	return has_more;
}

/* Until aux_rings_start(). */
static struct error *events_pause(struct event_fds *fds)
{
	struct error *error = NULL;

	for (uint32_t i = 0; i < fds->plan->events.count; i++) {
		if (!fds->plan->events.items[i].event->trace || !fds->on[i])
			continue;
		error = error_first(error, event_fds_switch_event(fds, i, false));
		fds->on[i] = true;
	}
	return error;
}

struct error *aux_rings_start(struct aux_rings *rings)
{
	vector_each(planned, &rings->fds->plan->events) {
		if (planned->event->trace &&
		    rings->fds->on[planned - rings->fds->plan->events.items])
			TRY(event_fds_switch(rings->fds, planned->name, true));
	}
	return NULL;
}

static bool wants_last_read(const struct aux_rings *rings)
{
	const struct aux_plan *aux = &rings->fds->plan->aux;

	return !aux->snapshots || aux->snapshot_at_end || !rings->has_snapshot;
}

/* Hardware holds its latest trace back, and the head with it, until its event goes off. */
struct error *aux_rings_flush(struct aux_rings *rings)
{
	if (!rings->list.count || (rings->is_stopped && !wants_last_read(rings)))
		return NULL;

	struct error *error = events_pause(rings->fds);

	vector_each(ring, &rings->list) {
		if (ring->area.control && !ring_read(rings, ring, aux_area_unread(&ring->area)))
			error = error_first(error, error_no_memory());
	}
	rings->has_snapshot = true;
	return rings->is_stopped ? error : error_first(error, aux_rings_start(rings));
}

void aux_rings_unmap(struct aux_rings *rings, const struct ring *first)
{
	vector_each(ring, &rings->list) {
		if (!first->control || ring->area.control != first->control)
			continue;
		if (!rings->is_stopped)
			ring_read(rings, ring, aux_area_unread(&ring->area));
		aux_area_unmap(&ring->area);
	}
}

struct aux_chunk *aux_rings_take(struct aux_rings *rings)
{
	pthread_mutex_lock(&rings->lock);
	struct aux_chunk *chunks = TAKE(rings->oldest);
	rings->backlog = 0;
	pthread_mutex_unlock(&rings->lock);
	return chunks;
}

void aux_rings_free(struct aux_rings *rings)
{
	for (struct aux_chunk *chunk; (chunk = rings->oldest);) {
		rings->oldest = chunk->next;
		free(chunk);
	}
	vector_free(&rings->list);
}
