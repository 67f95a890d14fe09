/*
 * Sampling: a plan, opened on its target, with one ring for each CPU (or thread) that all its
 * events share. Events with attr.write_backward share a second one, which is overwritten. The
 * caller sets what the attrs sample, and which one carries the mmap, comm and task records; the
 * clock must be the same in all. One thread at a time; the one that opens it must outlive it.
 */
#pragma once

#include "capture/open/plan.h"
#include "kernel/ring.h"

/* One fd that was opened. Its records, and those of the tasks that inherit it, bear `id`. */
struct sampler_id {
	uint64_t id;
	uint32_t event; /* in the plan */
	int cpu, tid; /* either may be -1 */
	int fd; /* the sampler's; -1 once it is closed */
	uint32_t ring; /* numbers the CPU or thread, as an id index wants */
};

/* Ids are only ever appended: at the opening, and by sampler_follow_cpu(). */
struct sampler_ids {
	const struct sampler_id *items;
	size_t count;
};

struct sampler_options {
	/* In bytes, rounded up to a power of two; 0 for 512 KiB. Halved until it can be locked. */
	size_t ring_size;
	/* The size was only a wish: no note is added unless the rings end up smaller than this. */
	size_t ring_size_enough;
	/* If not 0, the sideband gets rings of its own: see sampler_sideband_fd(). */
	size_t sideband_ring_size;
};

/* A tracing event's ring is its own, since the kernel hangs an AUX area only on such a one. */
enum ring_use { RING_SAMPLES, RING_OVERWRITTEN, RING_SIDEBAND, RING_TRACE, RING_USE_COUNT };

struct sampler_ring {
	struct ring ring;
	enum ring_use use;
	int cpu, tid; /* one of them is -1 */
	bool on_hardware; /* mapped on one of a thread's hardware events, and not on a dummy */
	uint64_t key; /* the sampler's */
};

/* Rings are only ever appended, like ids. A ring never moves, and stays until the close. */
struct sampler_rings {
	struct sampler_ring *const *items;
	size_t count;
};

/* The record is valid for the call only. An error ends the drain, and is its result. */
typedef struct error *record_visitor(void *context, const struct record *record);

struct sampler;

/*
 * Opens every event or none. The plan's attrs are then as the kernel took them. PERF_FORMAT_LOST is
 * used if the caller sets it and the kernel has it. `options` may be NULL.
 */
MUST_CHECK struct error *sampler_open(struct plan *plan, const struct sampler_options *options,
				      struct sampler **sampler);
struct sampler_ids sampler_ids(const struct sampler *sampler);
/* Never NULL: see capture/auxtrace/aux_rings.h. */
struct aux_rings *sampler_aux_rings(struct sampler *sampler);
size_t sampler_ring_size(const struct sampler *sampler);

/*
 * As for counters. A dummy event, which is there for its mmap, comm and task records, is on from
 * the start call (or a command's exec) to sampler_stop(), whatever is switched in between.
 */
MUST_CHECK struct error *sampler_start(struct sampler *sampler);
MUST_CHECK struct error *sampler_switch(struct sampler *sampler, const char *name, bool on);
MUST_CHECK struct error *sampler_switch_event(struct sampler *sampler, uint32_t event, bool on);
/* Turns everything off, so that one more drain reaches the last record. */
MUST_CHECK struct error *sampler_stop(struct sampler *sampler);

/* Readable when a ring has filled by half. Drain on a timer as well. */
int sampler_fd(const struct sampler *sampler);
/* Readable when a ring of the sideband's own has a new record; -1 if there are no such rings. */
int sampler_sideband_fd(const struct sampler *sampler);
/* For a caller that at times polls instead: see bell_follow_polling(). */
bool sampler_poll_sideband(struct sampler *sampler, bool is_polled, uint64_t time);
/* For a caller that reads the rings itself: rings_rearm() on the fd that woke it, then the rings.
 */
struct sampler_rings sampler_rings(const struct sampler *sampler);
/* One round: every forward ring in turn, up to where it stood when its turn came. Never blocks. */
MUST_CHECK struct error *sampler_drain(struct sampler *sampler, record_visitor *visit,
				       void *context);
/* What the overwritten rings hold that no earlier snapshot gave, each ring oldest first. */
MUST_CHECK struct error *sampler_snapshot(struct sampler *sampler, record_visitor *visit,
					  void *context);

/* The records of an event that found no room, by PERF_FORMAT_LOST. False if it is not in use. */
bool sampler_lost(struct sampler *sampler, uint32_t event, uint64_t *lost);

/*
 * For each WAKE_CPU of the loop. It adds a note if the CPU matters, and may add ids: take them
 * before the next drain. A ring outlives its CPU, so nothing that it holds is lost.
 */
MUST_CHECK struct error *sampler_follow_cpu(struct sampler *sampler, int cpu, bool online);

void sampler_close(struct sampler *sampler);
DEFINE_CLEANUP(struct sampler, sampler_close)
