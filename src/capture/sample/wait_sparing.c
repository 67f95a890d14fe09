#include "capture/sample/wait_sparing.h"

#include <linux/futex.h>

#include "base/clock.h"
#include "base/hash.h"
#include "wire/wait.h"

#define WINDOW (20 * MILLISECOND)
/* The samples cost about a tenth of a run of this length. */
#define SHORT_RUN (100 * MICROSECOND)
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

static uint64_t *condition_place(struct wait_sparing *sparing, uint64_t address)
{
	return &sparing->conditions[hash_word(0, address) % COUNT_OF(sparing->conditions)];
}

/* The registers do not say which call it is, but only a futex's address is ever released. */
void wait_sparing_see_wait(struct wait_sparing *sparing, const struct sample *sample)
{
	uint64_t arguments[3];

	wait_arguments_take(sample, arguments);
	uint32_t operation = (uint32_t)arguments[1] & (uint32_t)FUTEX_CMD_MASK;
	if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
		*condition_place(sparing, arguments[0]) =
			wait_facts_of_futex(arguments).kind == WAIT_LOCK ? 0 : arguments[0];
}

void wait_sparing_see_release(struct wait_sparing *sparing, const struct sample *sample)
{
	uint64_t arguments[3];

	wait_arguments_take(sample, arguments);
	sparing->releases += *condition_place(sparing, arguments[0]) != arguments[0];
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
