#include "capture/sample/wait_sparing.h"

#include "base/clock.h"

#define WINDOW (20 * MILLISECOND)
/* The samples cost about a seventh of a run of this length. */
#define SHORT_RUN (50 * MICROSECOND)
/* At a lower rate of switches, or of futex wake-ups, they do not matter. */
#define SWITCH_GAP (200 * MICROSECOND)
#define RELEASE_GAP (5 * MILLISECOND)

enum { MAX_WINDOWS_SPARED = 9 };

void wait_sparing_see_switch(struct wait_sparing *sparing, int32_t tid, uint64_t time, bool is_in)
{
	uint64_t *in_at =
		&sparing->switched_in_at[(uint32_t)tid % COUNT_OF(sparing->switched_in_at)];

	if (!is_in && *in_at && time > *in_at) {
		sparing->runs++;
		sparing->run_time += time - *in_at;
	}
	*in_at = is_in ? time : 0;
}

void wait_sparing_advance(struct wait_sparing *sparing, uint64_t time)
{
	static const enum event_role spared[] = { ROLE_OFF_CPU, ROLE_RUNNABLE };
	uint64_t length = time - sparing->window_start;

	/* That event carries the switch records. */
	if (length < WINDOW || plan_find(sparing->plan, ROLE_LOCK_HELD) == NO_ID)
		return;
	bool spares = sparing->runs > length / SWITCH_GAP &&
		      sparing->run_time < sparing->runs * SHORT_RUN &&
		      sparing->releases < length / RELEASE_GAP &&
		      sparing->windows_spared < MAX_WINDOWS_SPARED;

	sparing->window_start = time;
	sparing->runs = sparing->run_time = sparing->releases = 0;
	if (sparing->is_paused)
		return;
	for (size_t i = 0; i < COUNT_OF(spared) && spares != (sparing->windows_spared > 0); i++)
		error_discard(sampler_switch_event(sparing->sampler,
						   plan_find(sparing->plan, spared[i]), !spares));
	sparing->windows_spared = spares ? sparing->windows_spared + 1 : 0;
}

void wait_sparing_follow(struct wait_sparing *sparing, const char *name, bool on)
{
	const struct plan *plan = sparing->plan;

	if (!planned_event_is_named(&plan->events.items[plan_find(plan, ROLE_OFF_CPU)], name))
		return;
	sparing->is_paused = !on;
	sparing->windows_spared = 0;
}
