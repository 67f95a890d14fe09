/*
 * Wakes the reader at each record of the sideband, and can be muted. A wake costs the measured
 * program an interrupt, even if nobody waits, and a ring's watermark cannot be changed. So the
 * sideband's rings have a high one, and a second event gets the same records into a ring that
 * nobody reads and that wakes at each. One thread at a time.
 */
#pragma once

#include "capture/open/plan.h"
#include "kernel/ring.h"

/* All zeros has no bell on any CPU. */
struct bell {
	VECTOR(struct bell_ring) rings;
	struct event_attr attr;
	int pid, epoll;
	uint64_t mute_at; /* if the reader is still polling by then; or 0 */
	int unmutings_due;
};

/*
 * Wakes `epoll`. Call it before the plan is opened. A target for which a bell would cost more than
 * it saves gets none, and nor does a CPU where it cannot be opened.
 */
void bell_open(struct bell *bell, const struct plan *plan, int epoll);
bool bell_is_on_cpu(const struct bell *bell, int cpu);
/* For a CPU that has come online. */
void bell_follow_cpu(struct bell *bell, int cpu);
/* Mutes it while the reader polls. Call it after each pass; it says whether the next is due soon.
 */
bool bell_follow_polling(struct bell *bell, bool is_polled, uint64_t time);
void bell_close(struct bell *bell);
