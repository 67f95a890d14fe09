#include "capture/sample/coverage.h"

#include <stdio.h>

#include "base/clock.h"
#include "wire/chain.h"
#include "wire/sample.h"

#define SETTLE_PERIOD (100 * MILLISECOND)
#define DETACHED_POLL_PERIOD (20 * MILLISECOND)
/* A timer that expires during a switch gives its sample within this time of the switch record. */
#define SWITCH_SAMPLE_DELAY (50 * MICROSECOND)

/*
 * Every thread ends in the middle of a period. Below this share of its time, that gets no sample.
 */
enum { NOTABLE_PERCENT = 2 };

struct detached_process {
	struct thread_account thread;
	clockid_t clock;
	uint64_t clock_time; /* when it was last read */
	bool has_exited;
};

void coverage_init(struct coverage *coverage, const struct plan *plan, struct sampler *sampler,
		   struct backpressure *backpressure)
{
	*coverage = (struct coverage){
		.plan = plan,
		.sampler = sampler,
		.backpressure = backpressure,
		.dither = { plan, dice_seeded() },
		.copies = { plan, sampler },
		.fast = { &coverage->copies, &coverage->ledger, dice_seeded() },
		.slow = { &coverage->copies, &coverage->ledger, dice_seeded(), NO_ID },
		.has_waits = plan_find(plan, ROLE_OFF_CPU) != NO_ID,
		.is_on = !plan->options.start_disabled,
		.was_ever_off = plan->options.start_disabled,
	};
	vector_each(planned, &plan->events) {
		if (planned->covers_cpu_time && !coverage->timer)
			coverage->timer = planned;
	}
	const struct planned_event *timer = coverage->timer;
	if (timer && attr_is_clock(&timer->attr))
		coverage->fast.units_a_nanosecond = 1;
	coverage->fast.sees_kernel = timer && !timer->attr.exclude_kernel;
	/* A thread's running and waiting must add up to its life. */
	coverage->fast.may_thin = !coverage->has_waits;
	if (timer && timer->rate_is_free && timer->attr.inherit) {
		coverage->fast.main_period = SECOND / timer->attr.sample_freq;
		coverage->slow.main = slow_timers_suit(plan, timer);
	}
}

struct error *coverage_follow(struct coverage *coverage)
{
	struct sampler_ids ids = sampler_ids(coverage->sampler);

	/* A new CPU has no slow timers. */
	if (ids.count > coverage->dither.events.count)
		slow_timers_adapt(&coverage->slow, false, plan_now(coverage->plan));
	for (size_t i = coverage->dither.events.count; i < ids.count; i++) {
		const struct sampler_id *id = &ids.items[i];

		if (&coverage->plan->events.items[id->event] != coverage->timer)
			continue;
		coverage->timer_id = id->id;
		/* The account's pid is set by the thread's first switch record or sample. */
		ledger_open(&coverage->ledger, id->tid, id->tid);
	}
	return dither_follow(&coverage->dither, ids);
}

static void unsampled_add(struct coverage *coverage, struct thread_account *thread, uint64_t time,
			  uint64_t cpu_time)
{
	static const uint64_t chain[] = { (uint64_t)PERF_CONTEXT_USER, IP_UNSAMPLED };
	struct sample sample = {
		.sample_id = { thread->pid, thread->tid, time, coverage->timer_id,
			       .cpu = thread->cpu },
		.misc = PERF_RECORD_MISC_USER,
		.ip = IP_UNSAMPLED,
		.period = (uint64_t)((double)cpu_time * coverage->fast.units_a_nanosecond),
		.chain = chain,
		.chain_length = COUNT_OF(chain),
	};

	coverage->record.size = 0;
	if (!sample.period || !sample_encode(&sample, &coverage->timer->attr, &coverage->record) ||
	    coverage->record.failure ||
	    !backpressure_add(coverage->backpressure, (const struct record *)coverage->record.data,
			      &sample.sample_id, 0))
		return;
	ledger_cover(&coverage->ledger, thread, cpu_time);

	struct losses *losses = &coverage->backpressure->losses;
	losses->unsampled_time += cpu_time;
	losses->has_chosen_rate = !coverage->timer->rate_is_free;
	losses->excludes_kernel = coverage->timer->attr.exclude_kernel;
}

/* A thread with no recent record may be running in the kernel, or its records may be lost. */
static void thread_catch_up(struct coverage *coverage, struct thread_account *thread, uint64_t time)
{
	if (thread->running_since && time > thread->running_since + SETTLE_PERIOD / 2 &&
	    proc_state(thread->tid) != 'R')
		return;
	ledger_advance(&coverage->ledger, thread, time);
}

/* The thread will take no more samples. */
static void thread_settle(struct coverage *coverage, struct thread_account *thread, uint64_t time)
{
	uint64_t unsampled = fast_timers_is_of_crowd(thread) ?
				     (uint64_t)MAX(thread->unsampled, 0) :
				     ledger_unsampled(&coverage->ledger, thread, 0);

	if (unsampled * 100 > thread->cpu_time * NOTABLE_PERCENT)
		unsampled_add(coverage, thread, time, unsampled);
}

/* A hardware event's period is no exact time, so its sample covers all the time before it. */
static uint64_t time_covered(struct coverage *coverage, const struct thread_account *thread,
			     uint64_t period)
{
	uint64_t time = (uint64_t)MAX(thread->unsampled, 0);

	if (attr_is_clock(&coverage->timer->attr))
		return period;
	if (time) {
		coverage->sampled_units += period;
		coverage->sampled_time += time;
		coverage->fast.units_a_nanosecond =
			(double)coverage->sampled_units / (double)coverage->sampled_time;
	}
	return time;
}

/*
 * A task's timer also runs on the way to and from its switch records, which is part of its waits.
 * Where those are recorded, samples may stand only for the time between them. The samples that
 * were taken on that way are the first to go. A timer that was handed over explains a period or
 * two.
 */
static bool is_counted_as_wait(const struct coverage *coverage, const struct thread_account *thread,
			       bool follows_switch, uint64_t period)
{
	return coverage->has_waits && attr_is_clock(&coverage->timer->attr) &&
	       thread->unsampled < (follows_switch ? (int64_t)period / 2 : -(int64_t)period);
}

static void sample_add(struct coverage *coverage, const struct record *record,
		       const struct sample_id *sample_id, const struct origin *origin,
		       const struct timer_copy *copy)
{
	const struct planned_event *planned = &coverage->plan->events.items[origin->event->index];
	struct cpu_ledger *ledger = &coverage->ledger;

	if (!planned->rate_is_free && !planned->covers_cpu_time) {
		backpressure_add(coverage->backpressure, record, sample_id, 0);
		return;
	}
	uint64_t period = *sample_period_field(record, &planned->attr);
	bool is_fast = copy && !copy->is_slow;

	/* A task that was being created as the main timer was switched off has both kinds. */
	if (planned->covers_cpu_time && !is_fast &&
	    slow_timers_cover(&coverage->slow, sample_id->time) != (copy != NULL))
		return;
	if (!copy)
		period = dither_sample(&coverage->dither, origin->index, sample_id->time, period);
	struct thread_account *thread =
		planned->covers_cpu_time ? ledger_find(ledger, sample_id->tid) : NULL;
	if (!thread) {
		if (!is_fast)
			backpressure_add(coverage->backpressure, record, sample_id, period);
		return;
	}
	bool follows_switch =
		sample_id->time < thread->running_since + SWITCH_SAMPLE_DELAY &&
		(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (!ledger_advance(ledger, thread, sample_id->time) && attr_is_clock(&planned->attr) &&
	    !is_fast)
		ledger_charge(ledger, thread, period);
	thread->pid = sample_id->pid;
	ledger_run(thread, origin->cpu, sample_id->time);
	period = fast_timers_weigh(&coverage->fast, is_fast ? copy : NULL, thread, period);
	if (!period || (!is_fast && is_counted_as_wait(coverage, thread, follows_switch, period)))
		return;
	if (backpressure_add(coverage->backpressure, record, sample_id, period) && !is_fast)
		ledger_cover(ledger, thread, time_covered(coverage, thread, period));
}

static void switch_add(struct coverage *coverage, const struct record *record,
		       const struct sample_id *sample_id, int cpu)
{
	/* A switch opens no account, since a thread can still be switched after its exit record. */
	struct thread_account *thread = ledger_find(&coverage->ledger, sample_id->tid);

	if (!thread)
		return;
	thread->pid = sample_id->pid;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		ledger_advance(&coverage->ledger, thread, sample_id->time);
		thread->running_since = 0;
	} else {
		ledger_run(thread, cpu, sample_id->time);
	}
}

static void fork_add(struct coverage *coverage, const struct task_record *fork, uint64_t time)
{
	struct thread_account *child = ledger_open(&coverage->ledger, fork->pid, fork->tid);

	if (!child)
		return;
	*child = (struct thread_account){ fork->pid, fork->tid, fork->parent_tid };
	fast_timers_see_fork(&coverage->fast, child, time);
	slow_timers_see_fork(&coverage->slow, child, time);
}

static void exec_add(struct coverage *coverage, const struct comm_record *comm, int cpu,
		     uint64_t time)
{
	struct thread_account *thread = ledger_open(&coverage->ledger, comm->pid, comm->tid);

	if (!thread)
		return;
	snprintf(thread->exec_name, sizeof(thread->exec_name), "%s", comm->name);
	ledger_advance(&coverage->ledger, thread, time);
	/* A launched command's events come on in its exec, with no switch record. */
	if (coverage->timer && coverage->is_on && !thread->running_since &&
	    !coverage->plan->target->cpus.numbers.count)
		ledger_run(thread, cpu, time);
}

/* An exit between an exec and its first mapping is the kernel removing the task's events. */
static void detached_add(struct coverage *coverage, const struct thread_account *thread)
{
	struct losses *losses = &coverage->backpressure->losses;
	struct detached_process process = { .thread = { thread->pid, thread->tid,
							.cpu = thread->cpu } };

	losses->of[LOSS_PROGRAMS_DETACHED]++;
	memcpy(losses->detached_program, thread->exec_name, COMM_SIZE);
	if (!coverage->timer)
		return;
	process.has_exited = clock_getcpuclockid(thread->pid, &process.clock) != 0;
	process.clock_time = process.has_exited ? 0 : clock_read(process.clock);
	error_discard(vector_push(&coverage->detached, process));
}

static void exit_add(struct coverage *coverage, int32_t tid, uint64_t time)
{
	struct thread_account *thread = ledger_find(&coverage->ledger, tid);

	if (!thread)
		return;
	if (coverage->timer && coverage->is_on) {
		ledger_advance(&coverage->ledger, thread, time);
		fast_timers_see_exit(&coverage->fast, thread);
		thread_settle(coverage, thread, time);
	}
	if (thread->exec_name[0])
		detached_add(coverage, thread);
	ledger_close(&coverage->ledger, thread);
}

static void loss_add(struct coverage *coverage, const struct origin *origin, uint64_t time)
{
	if (!origin->is_sideband) {
		coverage->ledger.trusted_from = time;
		return;
	}
	coverage->ledger.has_lost_threads = true;
	/* The lost records may be an exec's mappings, or the exit of a running thread. */
	vector_each(thread, &coverage->ledger.threads) {
		thread->exec_name[0] = '\0';
		thread->running_since = 0;
	}
}

static void sideband_add(struct coverage *coverage, const struct record *record,
			 const struct sample_id *sample_id, const struct origin *origin)
{
	struct thread_account *thread;
	struct task_record task;
	struct comm_record comm;

	switch (record->type) {
	case PERF_RECORD_FORK:
		if (task_record_decode(record, &task))
			fork_add(coverage, &task, sample_id->time);
		break;
	case PERF_RECORD_EXIT:
		if (task_record_decode(record, &task))
			exit_add(coverage, task.tid, sample_id->time);
		break;
	case PERF_RECORD_COMM:
		if (!comm_record_decode(record, &comm))
			break;
		if (comm.is_exec)
			exec_add(coverage, &comm, origin->cpu, sample_id->time);
		fast_timers_see_comm(&coverage->fast, &comm);
		break;
	case PERF_RECORD_MMAP2:
		if ((thread = ledger_find(&coverage->ledger, sample_id->tid)))
			thread->exec_name[0] = '\0';
		break;
	case PERF_RECORD_LOST:
		loss_add(coverage, origin, sample_id->time);
		break;
	default:
		break;
	}
}

void coverage_add(struct coverage *coverage, const struct record *record,
		  const struct sample_id *kernel_sample_id)
{
	struct sample_id sample_id = *kernel_sample_id;
	const struct timer_copy *copy = timer_copies_translate(&coverage->copies, &sample_id.id);
	const struct origin *origin = id_remap_find(coverage->backpressure->id_remap, sample_id.id);

	if (!origin)
		return;
	if (record->type == PERF_RECORD_SAMPLE) {
		sample_add(coverage, record, &sample_id, origin, copy);
		return;
	}
	const struct planned_event *planned = &coverage->plan->events.items[origin->event->index];
	if (record->type == PERF_RECORD_SWITCH) {
		if (planned->covers_cpu_time)
			switch_add(coverage, record, &sample_id, origin->cpu);
		if (!planned->keeps_switches && planned->event->role != ROLE_OFF_CPU &&
		    planned->event->role != ROLE_LOCK_HELD)
			return;
	} else if (target_has_tasks(coverage->plan->target)) {
		sideband_add(coverage, record, &sample_id, origin);
	}
	backpressure_add(coverage->backpressure, record, &sample_id, 0);
}

/* Any user may read any process's CPU clock. */
static void detached_poll(struct coverage *coverage, uint64_t time)
{
	size_t kept = 0;

	vector_each(process, &coverage->detached) {
		uint64_t now = process->has_exited ? 0 : clock_read(process->clock);
		uint64_t taken = now > process->clock_time ? now - process->clock_time : 0;

		process->has_exited = now == 0 || now < process->clock_time;
		process->clock_time = now;
		if (taken && coverage->is_on) {
			ledger_charge(&coverage->ledger, &process->thread, taken);
			unsampled_add(coverage, &process->thread, time, taken);
		}
		/*
		 * The last account stays open, for the CPU time that only the command's exit
		 * reveals.
		 */
		if (!process->has_exited || process == vector_last(&coverage->detached))
			coverage->detached.items[kept++] = *process;
	}
	coverage->detached.count = kept;
}

/* A thread that lives on may have up to a period pending on each CPU that it has run on. */
static void threads_settle_living(struct coverage *coverage, uint64_t time)
{
	uint64_t period =
		coverage->slow.count ? SLOW_PERIOD : SECOND / coverage->timer->attr.sample_freq;

	coverage->settled_at = time;
	vector_each(thread, &coverage->ledger.threads) {
		uint64_t slack = period * (2 + (uint64_t)__builtin_popcountll(thread->cpus));

		thread_catch_up(coverage, thread, time);
		fast_timers_pool(&coverage->fast, thread);
		uint64_t unsampled = ledger_unsampled(&coverage->ledger, thread, slack);
		if (unsampled > period && unsampled * 100 > thread->cpu_time * NOTABLE_PERCENT)
			unsampled_add(coverage, thread, time, unsampled);
	}
}

uint64_t coverage_advance(struct coverage *coverage, uint64_t time)
{
	uint64_t wait = dither_redraw(&coverage->dither, sampler_ids(coverage->sampler));

	if (!coverage->timer)
		return wait;
	if (coverage->is_on && time >= coverage->settled_at + SETTLE_PERIOD)
		threads_settle_living(coverage, time);
	if (coverage->is_on)
		fast_timers_adapt(&coverage->fast, time);
	if (slow_timers_adapt(&coverage->slow, fast_timers_are_thinning(&coverage->fast), time))
		wait = SLOW_PERIOD;
	detached_poll(coverage, time);
	if (coverage->detached.count && !coverage->detached.items[0].has_exited)
		wait = wait ? MIN(wait, DETACHED_POLL_PERIOD) : DETACHED_POLL_PERIOD;
	return wait;
}

void coverage_switch(struct coverage *coverage, const char *name, bool on, uint64_t time)
{
	if (!coverage->timer || !planned_event_is_named(coverage->timer, name))
		return;
	slow_timers_close(&coverage->slow, time);
	if (coverage->is_on == on)
		return;
	detached_poll(coverage, time);
	coverage->is_on = on;
	if (on)
		return;
	coverage->was_ever_off = true;
	vector_each(thread, &coverage->ledger.threads) {
		thread_catch_up(coverage, thread, time);
		fast_timers_pool(&coverage->fast, thread);
		thread_settle(coverage, thread, time);
		thread->running_since = 0;
	}
	fast_timers_close(&coverage->fast);
}

void coverage_finish(struct coverage *coverage, uint64_t time, uint64_t command_time)
{
	const struct target *target = coverage->plan->target;
	bool saw_whole_command = !coverage->was_ever_off && target->kind == TARGET_COMMAND &&
				 !target->cpus.numbers.count;

	coverage_switch(coverage, NULL, false, time);
	if (!coverage->detached.count || !saw_whole_command || !coverage->timer->attr.inherit ||
	    command_time <= coverage->ledger.cpu_time)
		return;
	struct thread_account *thread = &vector_last(&coverage->detached)->thread;
	uint64_t missing = command_time - coverage->ledger.cpu_time;

	ledger_charge(&coverage->ledger, thread, missing);
	unsampled_add(coverage, thread, time, missing);
}

void coverage_free(struct coverage *coverage)
{
	fast_timers_close(&coverage->fast);
	timer_copies_free(&coverage->copies);
	dither_free(&coverage->dither);
	ledger_free(&coverage->ledger);
	vector_free(&coverage->detached);
	output_free(&coverage->record);
}
