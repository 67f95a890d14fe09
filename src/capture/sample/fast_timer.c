#include "capture/sample/fast_timer.h"

#include "base/clock.h"
#include "capture/open/dummy.h"
#include "capture/sample/sampling.h"

#define MIN_PERIOD (40 * MICROSECOND)
/* On average, thinned tasks are sampled this often. */
#define THINNED_PERIOD (1500 * MICROSECOND)
#define IDLE_PERIOD SECOND
/* A ring must hold the samples of this much time. */
#define RING_TIME (4 * MILLISECOND)
/* Shares are judged over this much CPU time. */
#define WINDOW (100 * MILLISECOND)
/* Redrawing takes a system call for each CPU, and waits this long for each. */
#define REDRAW_PAUSE (200 * MICROSECOND)

enum {
	SHORT_TASK_PERIODS = 8,
	SAMPLES_A_TASK = 5,
	/* A task that lives long must owe little of its total to being chosen or not. */
	THINNED_TASK_LENGTHS = 3,
	/* Tasks that do the same work must not all be sampled at the same ages. */
	SPREAD_PERCENT = 40,
	CHILDREN_TO_OPEN = 4,
	LOST_PERCENT_TO_OPEN = 4,
	SHORT_PERCENT_TO_STAY = 3,
	MIN_STACK_COPY = 8192,
};

struct draw {
	struct fast_timers *fast;
	const struct fast_timer *timer;
};

static struct fast_timer *timer_of_serial(struct fast_timers *fast, uint32_t serial)
{
	for (size_t i = 0; serial && i < MAX_FAST_TIMERS; i++) {
		if (fast->timers[i].copy && fast->timers[i].copy->serial == serial)
			return &fast->timers[i];
	}
	return NULL;
}

static struct fast_timer *timer_of_owner(struct fast_timers *fast, int32_t tid)
{
	for (size_t i = 0; i < MAX_FAST_TIMERS; i++) {
		if (fast->timers[i].copy && fast->timers[i].copy->owner == tid)
			return &fast->timers[i];
	}
	return NULL;
}

static bool is_short(const struct fast_timers *fast, const struct thread_account *thread)
{
	return thread->parent && thread->cpu_time < SHORT_TASK_PERIODS * fast->main_period;
}

bool fast_timers_pool(struct fast_timers *fast, struct thread_account *thread)
{
	struct fast_timer *timer = timer_of_serial(fast, thread->fast_timer);
	uint64_t young = MIN(thread->cpu_time, thread->young_until);

	if (!timer)
		return false;
	thinning_charge(&timer->thinning, young - thread->pooled);
	ledger_cover(fast->ledger, thread, young - thread->pooled);
	thread->pooled = young;
	return young < thread->young_until;
}

static uint64_t young_weigh(struct fast_timers *fast, const struct timer_copy *copy,
			    struct thread_account *thread, uint64_t period)
{
	struct fast_timer *timer = timer_of_serial(fast, copy->serial);
	double time = (double)period / fast->units_a_nanosecond, times = thread->stands_for;
	uint64_t cpu = UINT64_C(1) << (thread->cpu & 63);

	if (!timer || copy->serial != thread->fast_timer)
		return 0;
	/*
	 * A sample stands for the half period on either side of it. The half before that of a
	 * timer's first may have been other work, so that sample takes half of it, and the
	 * correction spreads the rest. The first that is seen may have had others in the kernel
	 * before it.
	 */
	if (!(thread->fast_cpus & cpu) &&
	    (fast->sees_kernel || (double)thread->cpu_time < 1.5 * time))
		times *= 1.25;
	thread->fast_cpus |= cpu;
	times *= thinning_correct(&timer->thinning, thread->name, (uint64_t)(time * times));
	thread->stood_for += (uint64_t)(time * times);
	return (uint64_t)((double)period * times);
}

uint64_t fast_timers_weigh(struct fast_timers *fast, const struct timer_copy *copy,
			   struct thread_account *thread, uint64_t period)
{
	if (fast_timers_pool(fast, thread))
		return copy ? young_weigh(fast, copy, thread, period) : 0;
	if (copy || !thread->pooled)
		return copy ? 0 : period;
	/* The main timer also ran while the thread was young. */
	return MIN(period, (uint64_t)((double)(thread->cpu_time - thread->pooled) *
				      fast->units_a_nanosecond));
}

bool fast_timers_is_of_crowd(const struct thread_account *thread)
{
	return thread->stands_for > 1 && thread->cpu_time < SHORT_TASK_PERIODS * THINNED_PERIOD;
}

static uint64_t thinned_until(const struct fast_timers *fast, const struct fast_timer *timer)
{
	return MIN(SHORT_TASK_PERIODS * fast->main_period,
		   THINNED_TASK_LENGTHS * timer->thinning.task_length);
}

void fast_timers_see_fork(struct fast_timers *fast, struct thread_account *child, uint64_t time)
{
	const struct thread_account *parent = ledger_find(fast->ledger, child->parent);
	struct fast_timer *timer = timer_of_owner(fast, child->parent);

	child->name = parent ? parent->name : 0;
	if (!timer && parent)
		timer = timer_of_serial(fast, parent->fast_timer);
	if (!timer || time < timer->copy->opened_at)
		return;
	child->fast_timer = timer->copy->serial;
	child->stands_for = timer->thinning.one_in;
	child->young_until = child->stands_for > 1 ? thinned_until(fast, timer) :
						     SHORT_TASK_PERIODS * fast->main_period;
	timer->has_forked = true;
}

void fast_timers_see_comm(struct fast_timers *fast, const struct comm_record *comm)
{
	struct thread_account *thread = ledger_find(fast->ledger, comm->tid);

	if (!thread)
		return;
	thread->name = hash_bytes(0, comm->name, strlen(comm->name));
	if (!comm->is_exec)
		return;
	const struct fast_timer *timer = timer_of_serial(fast, thread->fast_timer);

	thread->has_executed = true;
	if (timer && thread->stands_for > 1 && !thinning_suits(&timer->thinning, thread->name))
		thread->young_until = MIN(thread->young_until, thread->cpu_time);
}

static void timer_close(struct fast_timer *timer)
{
	if (!timer || !timer->copy)
		return;
	timer_copy_close(TAKE(timer->copy));
	perf_close(timer->unshare_fd);
	thinning_free(&timer->thinning);
}

/* The kernel has run a task's timer down by about half a period when the task exits. */
static bool loss_is_notable(struct fast_timers *fast, const struct thread_account *thread)
{
	uint64_t elapsed = fast->ledger->cpu_time - fast->lost_since;

	if (elapsed > 2 * WINDOW) {
		fast->lost_time = fast->lost_time * WINDOW / elapsed;
		fast->lost_since = fast->ledger->cpu_time - WINDOW;
		elapsed = WINDOW;
	}
	fast->lost_time += MIN(thread->cpu_time, fast->main_period * 2 / 3);
	return fast->lost_time * 100 >= elapsed * LOST_PERCENT_TO_OPEN;
}

void fast_timers_see_exit(struct fast_timers *fast, struct thread_account *thread)
{
	struct thread_account *parent = ledger_find(fast->ledger, thread->parent);
	struct fast_timer *inherited = timer_of_serial(fast, thread->fast_timer);

	timer_close(timer_of_owner(fast, thread->tid));
	if (inherited) {
		fast_timers_pool(fast, thread);
		struct thinned_task task = {
			.name = thread->name,
			.time = thread->pooled,
			.stood_for = thread->stood_for,
			.length = thread->cpu_time,
			.is_short = is_short(fast, thread),
			.has_executed = thread->has_executed,
			.has_lasted = thread->cpu_time > thinned_until(fast, inherited),
		};

		ledger_uncover(fast->ledger, thread,
			       thinning_see_exit(&inherited->thinning, &task));
		inherited->short_time += task.is_short ? task.length : 0;
		fast->thinned_tasks += thread->stands_for > 1;
		return;
	}
	if (!is_short(fast, thread) || !loss_is_notable(fast, thread) || !parent ||
	    timer_of_owner(fast, parent->tid))
		return;
	/* A shell's subshells are short too, so their children count for the shell. */
	parent->short_children += 1 + thread->short_children;
	parent->short_time += thread->cpu_time + thread->short_time;
	if (parent->short_children >= CHILDREN_TO_OPEN)
		fast->wanted_by = parent->tid;
}

static uint64_t period_wanted(const struct fast_timers *fast, const struct fast_timer *timer)
{
	return MIN(MAX(timer->thinning.task_length / SAMPLES_A_TASK, MIN_PERIOD),
		   fast->main_period / 2);
}

/* In the event's units. */
static uint64_t period_draw(void *context)
{
	const struct draw *draw = context;
	struct fast_timers *fast = draw->fast;
	/* The kernel throttles by the tick, so it leaves no room for bursts near its limit. */
	uint64_t shortest = 2 * SECOND / fast->copies->plan->max_frequency;
	uint64_t period =
		draw->timer->is_idle ?
			IDLE_PERIOD :
			dice_roll(&fast->dice, MAX(period_wanted(fast, draw->timer), shortest),
				  SPREAD_PERCENT);

	return (uint64_t)((double)period * fast->units_a_nanosecond) + 1;
}

static void attr_configure(void *context, struct event_attr *attr, size_t ring_size)
{
	const struct draw *draw = context;
	uint64_t room = ring_size * period_wanted(draw->fast, draw->timer) / RING_TIME / 8 * 8;

	attr->context_switch = false;
	attr->sample_period = period_draw(context);
	if (sampling_unwinds(attr))
		attr->sample_stack_user =
			(uint32_t)MIN(attr->sample_stack_user, MAX(room, MIN_STACK_COPY));
}

/* Without a fast timer, short tasks still count as unsampled, so a failure is not an error. */
static void timer_open(struct fast_timers *fast, struct thread_account *owner)
{
	struct fast_timer *timer = fast->timers;
	struct event_attr unshare = dummy_attr();
	uint64_t task_length = owner->short_time / MAX(owner->short_children, 1);

	owner->short_children = owner->short_time = 0;
	while (timer < fast->timers + MAX_FAST_TIMERS && timer->copy)
		timer++;
	if (timer == fast->timers + MAX_FAST_TIMERS || timer_of_owner(fast, owner->tid))
		return;
	unshare.disabled = true;
	*timer = (struct fast_timer){
		.unshare_fd = perf_open(&unshare, owner->tid, -1, -1, PERF_FLAG_FD_CLOEXEC),
		.thinning = thinning_start(task_length, fast->sees_kernel),
		.judged_at = fast->ledger->cpu_time,
	};
	if (timer->unshare_fd < 0)
		return;
	timer->copy = timer_copy_open(fast->copies, owner->tid, attr_configure,
				      &(struct draw){ fast, timer });
	if (!timer->copy)
		perf_close(timer->unshare_fd);
}

static void timer_redraw(struct fast_timers *fast, struct fast_timer *timer)
{
	uint32_t max_one_in =
		fast->may_thin ? (uint32_t)MAX(THINNED_PERIOD / period_wanted(fast, timer), 1) : 1;
	bool was_idle = timer->is_idle;

	timer->is_idle = !thinning_draw(&timer->thinning, &fast->dice, max_one_in);
	if (!timer->is_idle || !was_idle)
		timer_copy_set_period(timer->copy, period_draw, &(struct draw){ fast, timer });
}

/* The open timers share the part of the CPU time that makes them worth keeping. */
static void timer_adapt(struct fast_timers *fast, struct fast_timer *timer, size_t open,
			uint64_t now)
{
	uint64_t elapsed = fast->ledger->cpu_time - timer->judged_at;

	if (elapsed >= WINDOW * open) {
		if (timer->short_time * open * 100 < elapsed * SHORT_PERCENT_TO_STAY)
			timer_close(timer);
		timer->short_time = 0;
		timer->judged_at = fast->ledger->cpu_time;
	}
	if (!timer->copy || !timer->has_forked ||
	    now < timer->drawn_at + timer->copy->events.count * REDRAW_PAUSE)
		return;
	timer->has_forked = false;
	timer->drawn_at = now;
	timer_redraw(fast, timer);
}

void fast_timers_adapt(struct fast_timers *fast, uint64_t now)
{
	struct thread_account *owner = ledger_find(fast->ledger, fast->wanted_by);
	size_t open = 0;

	fast->wanted_by = 0;
	if (owner && fast->units_a_nanosecond > 0)
		timer_open(fast, owner);
	for (size_t i = 0; i < MAX_FAST_TIMERS; i++)
		open += fast->timers[i].copy != NULL;
	for (size_t i = 0; i < MAX_FAST_TIMERS; i++) {
		if (fast->timers[i].copy)
			timer_adapt(fast, &fast->timers[i], open, now);
	}
}

bool fast_timers_are_thinning(const struct fast_timers *fast)
{
	for (size_t i = 0; i < MAX_FAST_TIMERS; i++) {
		if (fast->timers[i].copy && fast->timers[i].thinning.one_in > 1)
			return true;
	}
	return false;
}

void fast_timers_close(struct fast_timers *fast)
{
	fast->wanted_by = 0;
	for (size_t i = 0; i < MAX_FAST_TIMERS; i++)
		timer_close(&fast->timers[i]);
}
