#include "capture/sample/slow_timer.h"

#include "base/clock.h"

/* How long the threads that have no copy get to exit, and the pause before another try. */
#define PATIENCE (100 * MILLISECOND)

/* Of any other target, the ledger may not know every thread. */
uint32_t slow_timers_suit(const struct plan *plan, const struct planned_event *main)
{
	uint32_t index = (uint32_t)(main - plan->events.items);
	bool is_alone = main->leader == index && main->event->group_size <= 1;

	return plan->target->kind == TARGET_COMMAND && attr_is_clock(&main->attr) && is_alone &&
			       !main->keeps_switches &&
			       main->attr.sample_freq > 2 * SECOND / SLOW_PERIOD ?
		       index :
		       NO_ID;
}

static bool is_resting(const struct slow_timers *slow)
{
	return slow->rests_until == UINT64_MAX;
}

bool slow_timers_cover(const struct slow_timers *slow, uint64_t time)
{
	return time >= slow->rests_from && time < slow->rests_until;
}

/* A thread's first fork after the opening may have begun before it. */
void slow_timers_see_fork(struct slow_timers *slow, struct thread_account *child, uint64_t time)
{
	struct thread_account *parent = ledger_find(slow->ledger, child->parent);

	if (!parent || parent->slow_timer == SLOW_TIMER_NONE || time < slow->opened_at)
		return;
	if (parent->slow_timer == SLOW_TIMER_PASSED_ON)
		child->slow_timer = SLOW_TIMER_PASSED_ON;
	parent->slow_timer = SLOW_TIMER_PASSED_ON;
}

static void attr_configure(void *context, struct event_attr *attr, UNUSED size_t ring_size)
{
	attr->sample_period = dither_draw(context, SLOW_PERIOD);
}

/* The short tasks get none: they exit soon, and their successors inherit one. */
static bool copies_open(struct slow_timers *slow)
{
	vector_each(thread, &slow->ledger->threads) {
		if (thread->cpu_time < thread->young_until)
			continue;
		struct timer_copy *copy = slow->count < MAX_SLOW_TIMERS ?
						  timer_copy_open(slow->copies, thread->tid,
								  attr_configure, &slow->dice) :
						  NULL;

		if (!copy)
			return false;
		copy->is_slow = true;
		slow->open[slow->count++] = copy;
		slow->opened_at = copy->opened_at;
		thread->slow_timer = SLOW_TIMER_OPENED;
	}
	return true;
}

static bool all_have_one(const struct slow_timers *slow)
{
	vector_each(thread, &slow->ledger->threads) {
		if (thread->slow_timer == SLOW_TIMER_NONE)
			return false;
	}
	return true;
}

static bool main_switch(const struct slow_timers *slow, bool on)
{
	return !error_discard(sampler_switch_event(slow->copies->sampler, slow->main, on));
}

void slow_timers_close(struct slow_timers *slow, uint64_t time)
{
	if (is_resting(slow))
		slow->rests_until = time;
	slow->is_enabling_due = false;
	if (!slow->count)
		return;
	while (slow->count)
		timer_copy_close(slow->open[--slow->count]);
	vector_each(thread, &slow->ledger->threads)
		thread->slow_timer = SLOW_TIMER_NONE;
}

/* A task that is being created may keep the old state, so the main timer is enabled twice. */
static void rest_end(struct slow_timers *slow, uint64_t now)
{
	bool was_resting = is_resting(slow);

	if (was_resting)
		main_switch(slow, true);
	slow_timers_close(slow, plan_now(slow->copies->plan));
	slow->is_enabling_due = was_resting;
	slow->retry_at = now + PATIENCE;
}

bool slow_timers_adapt(struct slow_timers *slow, bool is_wanted, uint64_t now)
{
	if (slow->is_enabling_due)
		main_switch(slow, true);
	slow->is_enabling_due = false;
	is_wanted &= slow->main != NO_ID && !slow->ledger->has_lost_threads;
	if (!slow->count) {
		if (is_wanted && now >= slow->retry_at && !copies_open(slow))
			rest_end(slow, now);
		return false;
	}
	bool is_covered = all_have_one(slow);

	if (!is_wanted || (!is_covered && (is_resting(slow) || now > slow->opened_at + PATIENCE))) {
		rest_end(slow, now);
	} else if (is_covered && !is_resting(slow) && now > slow->opened_at) {
		slow->rests_from = plan_now(slow->copies->plan);
		slow->rests_until = UINT64_MAX;
		if (!main_switch(slow, false))
			rest_end(slow, now);
	}
	return slow->is_enabling_due;
}
