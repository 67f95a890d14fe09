#include "session/stages/off_cpu.h"

#include "base/clock.h"
#include "session/stages/wait_kind.h"
#include "session/stages/wait_output.h"
#include "wire/wait_records.h"

/* A CPU's events see a thread switch out once more after its exit record, within this time. */
#define LAST_SWITCH_DELAY SECOND
/* Another CPU can wake a thread that is still on its way off its own, which takes about so long. */
#define LONGEST_SWITCH (100 * MICROSECOND)
/* A wait with no stack that is longer than this was missed for another reason than its length. */
#define LONGEST_UNCAUGHT (20 * MILLISECOND)

enum waiter_state {
	RUNNING,
	LEAVING, /* its stack has come, and the switch record is next */
	BLOCKED,
	RUNNABLE,
	UNSEEN, /* new, or not asleep at the start: runnable if its next record is a switch in */
	EXITED,
};

struct thread_times {
	uint64_t running, blocked, uncaught;
};

struct waiter {
	enum waiter_state state;
	struct sample_id
		since; /* of its last change of state, or of the last part that was given */
	uint64_t left_at; /* the time of its last switch out */
	struct held_stack stack;
	struct wait_facts facts;
	uint64_t arguments[3];
	uint64_t woken_at, blamed_until;
	int32_t waker_tid;
	bool is_poll, is_listed, is_woken;
	struct poll_kinds polls; /* of those that were looked at */
	struct thread_waits waits;
	struct thread_times times;
};

struct off_cpu {
	struct stage stage;
	struct off_cpu_options options;
	struct id_map waiter_by_tid;
	VECTOR(struct waiter) waiters;
	VECTOR(int32_t) lock_waiters; /* tids, some of which may have their lock by now */
	struct wait_kinds kinds;
	struct held_stack holder;
	uint64_t time; /* of the last item */
	uint64_t blocked_time, time_without_stack;
	struct thread_times exited; /* of the working threads */

	/* The pending output: its waits, and then the last input item unless NULL. */
	struct wait_output output;
	const struct item *input;
	const struct record *cause;
};

static struct waiter *waiter_find(const struct off_cpu *off_cpu, int32_t tid)
{
	uint32_t index = id_map_get(&off_cpu->waiter_by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &off_cpu->waiters.items[index];
}

/* Returns NULL for the idle task, a task outside our pid namespace, and one that has exited. */
static struct error *waiter_get(struct off_cpu *off_cpu, int32_t tid, struct waiter **waiter)
{
	if (tid > 0 && id_map_get(&off_cpu->waiter_by_tid, (uint32_t)tid) == NO_ID) {
		uint32_t index = (uint32_t)off_cpu->waiters.count;

		TRY(vector_push(&off_cpu->waiters, (struct waiter){ .since.tid = tid }));
		TRY(id_map_set(&off_cpu->waiter_by_tid, (uint32_t)tid, index));
	}
	*waiter = off_cpu->waiters.items ? waiter_find(off_cpu, tid) : NULL;
	if (*waiter && (*waiter)->state == EXITED)
		*waiter = NULL;
	return NULL;
}

static void waiter_free(struct waiter *waiter)
{
	held_stack_free(&waiter->stack);
	thread_waits_free(&waiter->waits);
}

/* Idle threads are blocked all the time, and would make any share of that look small. */
static void times_add_if_working(struct thread_times *sum, const struct thread_times *times)
{
	enum { MIN_RUNNING_PERCENT = 2 };

	if (times->running + times->uncaught < times->blocked / 100 * MIN_RUNNING_PERCENT)
		return;
	sum->blocked += times->blocked;
	sum->uncaught += times->uncaught;
}

/* Emits the part of the thread's wait up to `time`. */
static struct error *wait_give(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time,
			       bool is_unfinished)
{
	if (time <= waiter->since.time)
		return NULL;
	uint64_t length = time - waiter->since.time;
	if (waiter->state == BLOCKED) {
		bool has_stack = waiter->stack.end != STACK_CUT_NOT_SAMPLED;
		bool is_uncaught = !has_stack && time - waiter->left_at < LONGEST_UNCAUGHT;

		off_cpu->blocked_time += length;
		waiter->times.blocked += length;
		waiter->times.uncaught += is_uncaught ? length : 0;
		off_cpu->time_without_stack += !has_stack && !is_uncaught ? length : 0;
		if (is_uncaught && !is_unfinished)
			TRY(held_stack_mark(&waiter->stack, off_cpu->stage.session,
					    waiter->stack.task, IP_UNCAUGHT));
	}
	waiter->since.time = time;
	struct wait wait = { waiter->stack, waiter->since, length, waiter->facts };
	wait.facts.is_unfinished = is_unfinished;
	wait.ends_at_waking = waiter->is_woken;
	waiter->facts.is_continued = true;
	return wait_output_add(&off_cpu->output, &waiter->waits, &wait);
}

static bool waits_for_lock(const struct waiter *waiter)
{
	return waiter->state == BLOCKED && waiter->facts.kind == WAIT_LOCK && waiter->facts.address;
}

static struct error *lock_waiter_list(struct off_cpu *off_cpu, struct waiter *waiter)
{
	if (!off_cpu->options.lock_held || waiter->is_listed || !waits_for_lock(waiter))
		return NULL;
	waiter->is_listed = true;
	return vector_push(&off_cpu->lock_waiters, waiter->since.tid);
}

/* A futex wake-up: the caller held the lock for which its waiters have waited since the last. */
static struct error *release_take(struct off_cpu *off_cpu, const struct item *item)
{
	struct wait wait = { .sample_id = item->sample->sample_id, .is_lock_held = true };
	uint64_t arguments[3];
	size_t kept = 0;

	wait_arguments_take(item->sample, arguments);
	vector_each(tid, &off_cpu->lock_waiters) {
		struct waiter *waiter = waiter_find(off_cpu, *tid);

		if (!waiter || !(waiter->is_listed = waits_for_lock(waiter)))
			continue;
		off_cpu->lock_waiters.items[kept++] = *tid;
		if (waiter->facts.address != arguments[0] ||
		    waiter->since.pid != wait.sample_id.pid || item->time <= waiter->blamed_until)
			continue;
		wait.length += item->time - waiter->blamed_until;
		waiter->blamed_until = item->time;
	}
	off_cpu->lock_waiters.count = kept;
	if (!wait.length)
		return NULL;
	TRY(held_stack_take(&off_cpu->holder, item));
	wait.stack = off_cpu->holder;
	wait.facts = (struct wait_facts){ .kind = WAIT_LOCK,
					  .address = arguments[0],
					  .owner_tid = wait.sample_id.tid };
	return wait_output_add(&off_cpu->output, &(struct thread_waits){ 0 }, &wait);
}

/* The wait has ended since its stack was read, and so its lock may have changed hands. */
static struct error *late_look_take(struct waiter *waiter, const struct item *item,
				    const struct wait_look *look)
{
	struct wait *wait = thread_waits_find(&waiter->waits, item->sample->sample_id.time,
					      look->stack_read_at);

	if (!wait || wait->stack.leaf.address != IP_UNCAUGHT || !item->location->dso->object)
		return NULL;
	waiter->times.uncaught -= wait->length;
	wait->facts.kind = look->facts.kind;
	wait->facts.address = look->facts.address;
	return held_stack_take(&wait->stack, item);
}

/* A look counts only if the thread was in one wait for as long as its stack was read. */
static struct error *look_take(struct off_cpu *off_cpu, struct waiter *waiter,
			       const struct item *item)
{
	struct wait_look look;

	memcpy(&look, item->sample->raw.data, sizeof(look));
	if (!waiter)
		return NULL;
	if (waiter->state != BLOCKED || waiter->left_at > item->sample->sample_id.time)
		return late_look_take(waiter, item, &look);
	look.facts.is_continued = waiter->facts.is_continued;
	if (waiter->facts.kind != WAIT_PAGE_FAULT &&
	    (look.facts.kind != WAIT_OTHER || waiter->facts.kind == WAIT_UNKNOWN ||
	     waiter->is_poll))
		waiter->facts = look.facts;
	if (waiter->is_poll)
		poll_kinds_set(&waiter->polls, &waiter->stack, look.facts.kind);
	TRY(lock_waiter_list(off_cpu, waiter));
	/* During an exec, the address is still that of the old program. */
	if (!item->location->dso->object)
		return NULL;
	TRY(held_stack_improve(&waiter->stack, item));
	/* A wait that was spared its sample may be a poll too. */
	if (!held_stack_kernel_frames(&waiter->stack) && !look.facts.address)
		poll_kinds_set(&waiter->polls, &waiter->stack, look.facts.kind);
	return NULL;
}

static struct error *sample_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct off_cpu_options *options = &off_cpu->options;
	const struct sample *sample = item->sample;
	struct waiter *waiter = waiter_find(off_cpu, sample->sample_id.tid);

	off_cpu->input = NULL;
	if (item->event == options->look)
		return look_take(off_cpu, waiter, item);
	if (item->event == options->lock_held)
		return release_take(off_cpu, item);
	if (item->event != options->blocked) {
		/* A thread in user space is running: its switch record was lost or overwritten. */
		if (waiter && waiter->state != EXITED && sample->ip != IP_UNSAMPLED &&
		    (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
			waiter->state = RUNNING;
		off_cpu->input = item;
		return NULL;
	}
	TRY(waiter_get(off_cpu, sample->sample_id.tid, &waiter));
	if (!waiter)
		return NULL;
	waiter->state = LEAVING;
	wait_arguments_take(sample, waiter->arguments);
	return held_stack_take(&waiter->stack, item);
}

static struct error *waiter_wake(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	waiter->facts.waker_tid = waiter->waker_tid;
	waiter->is_woken = true;
	TRY(wait_give(off_cpu, waiter, time, false));
	waiter->state = RUNNABLE;
	waiter->facts = (struct wait_facts){ .kind = WAIT_CPU, .waker_tid = waiter->waker_tid };
	return NULL;
}

static struct error *waking_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct waking_record *waking = (const void *)item->record;
	struct waiter *waiter = waiter_find(off_cpu, waking->tid);

	off_cpu->input = NULL;
	if (!waiter)
		return NULL;
	waiter->woken_at = item->time;
	waiter->waker_tid = waking->waker_tid;
	return waiter->state == BLOCKED ? waiter_wake(off_cpu, waiter, item->time) : NULL;
}

static struct error *delay_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct run_delay_record *reading = (const void *)item->record;
	struct waiter *waiter = waiter_find(off_cpu, reading->tid);

	off_cpu->input = NULL;
	if (!waiter || waiter->state == EXITED)
		return NULL;
	waiter->waits.cpu_limit = reading->cpu_limit;
	return wait_output_settle(&off_cpu->output, &waiter->waits, reading->delay, item->time);
}

static struct error *switch_in(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	/* That wake-up does not say how long the thread was blocked, so its schedstat has to. */
	if (waiter->state == BLOCKED && waiter->woken_at &&
	    waiter->woken_at + LONGEST_SWITCH > waiter->left_at)
		waiter->facts.waker_tid = waiter->waker_tid;
	if (waiter->state == BLOCKED || waiter->state == RUNNABLE || waiter->state == UNSEEN)
		TRY(wait_give(off_cpu, waiter, time, false));
	waiter->state = RUNNING;
	waiter->woken_at = 0;
	return NULL;
}

static struct error *switch_out(struct off_cpu *off_cpu, struct waiter *waiter,
				const struct item *item, enum waiter_state state)
{
	struct session *session = off_cpu->stage.session;

	if (waiter->state != LEAVING)
		TRY(held_stack_unknown(&waiter->stack, session, item->task));
	waiter->state = state;
	waiter->is_woken = false;
	waiter->left_at = waiter->blamed_until = waiter->since.time;
	waiter->facts = (struct wait_facts){ .kind = WAIT_CPU, .is_preempted = state == RUNNABLE };
	if (state != BLOCKED)
		return NULL;
	TRY(wait_kinds_find(&off_cpu->kinds, session, &waiter->stack, waiter->arguments,
			    &waiter->facts, &waiter->is_poll));
	if (waiter->is_poll)
		waiter->facts.kind = (uint8_t)poll_kinds_get(&waiter->polls, &waiter->stack);
	waiter->facts.is_continued = item->record->misc & SOURCE_MISC_ASLEEP;
	return lock_waiter_list(off_cpu, waiter);
}

static struct error *switch_take(struct off_cpu *off_cpu, const struct item *item)
{
	uint16_t misc = item->record->misc;
	bool is_from_proc = misc & SOURCE_MISC_ASLEEP;
	struct sample_id sample_id;
	struct waiter *waiter;

	if (!off_cpu->options.keeps_switches || is_from_proc)
		off_cpu->input = NULL;
	if (!sample_id_decode(item->record, &item->event->attr, &sample_id))
		return NULL;
	TRY(waiter_get(off_cpu, sample_id.tid, &waiter));
	/* /proc is read after sampling starts, so the kernel's records may have overtaken it. */
	if (!waiter ||
	    (is_from_proc && (waiter->state != RUNNING || waiter->since.time >= sample_id.time)))
		return NULL;
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		TRY(switch_in(off_cpu, waiter, sample_id.time));
		waiter->since = sample_id;
		return NULL;
	}
	if (waiter->since.time && waiter->since.time < sample_id.time)
		waiter->times.running += sample_id.time - waiter->since.time;
	waiter->since = sample_id;
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		return switch_out(off_cpu, waiter, item, BLOCKED);
	return switch_out(off_cpu, waiter, item, is_from_proc ? UNSEEN : RUNNABLE);
}

static struct error *held_give(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	TRY(wait_output_release(&off_cpu->output, &waiter->waits));
	return wait_output_sums(&off_cpu->output, &waiter->waits, time);
}

/* A reader resolves a sum of waits by its time, so emit it before names or mappings change. */
static struct error *held_give_before(struct off_cpu *off_cpu, const struct item *item)
{
	const struct record *record = item->record;
	struct waiter *waiter = waiter_find(off_cpu, item->task->tid);

	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_COMM)
		return waiter ? held_give(off_cpu, waiter, item->time) : NULL;
	if (!off_cpu->options.threshold || record->type != PERF_RECORD_MMAP2 ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	vector_each(sibling, &off_cpu->waiters) {
		if (sibling->since.pid == item->task->pid)
			TRY(held_give(off_cpu, sibling, item->time));
	}
	return NULL;
}

static struct error *waits_flush(struct off_cpu *off_cpu, const struct item *mark)
{
	off_cpu->input = NULL;
	vector_each(waiter, &off_cpu->waiters) {
		if (waiter->state == BLOCKED || waiter->state == RUNNABLE)
			TRY(wait_give(off_cpu, waiter, mark->time, true));
		TRY(held_give(off_cpu, waiter, mark->time));
		if (waiter->state != EXITED && mark->record->type == SOURCE_RECORD_PAUSE) {
			waiter->state = RUNNING;
			waiter->waits.has_delay = false;
		}
	}
	return NULL;
}

/* A new thread waits for a CPU from its fork on. Its tid may have been another's. */
static struct error *fork_take(struct off_cpu *off_cpu, const struct item *item)
{
	struct waiter *waiter;

	TRY(waiter_get(off_cpu, item->task->tid, &waiter));
	waiter = waiter_find(off_cpu, item->task->tid);
	if (!waiter)
		return NULL;
	waiter->state = RUNNING;
	if (!item->time)
		return NULL;
	waiter->since = (struct sample_id){ item->task->pid, item->task->tid, item->time };
	waiter->waits.has_delay = true;
	waiter->waits.delay = 0;
	return switch_out(off_cpu, waiter, item, UNSEEN);
}

static struct error *record_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct record *record = item->record;
	struct waiter *waiter = waiter_find(off_cpu, item->task->tid);

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return switch_take(off_cpu, item);
	if (record->type == SOURCE_RECORD_WAKING)
		return waking_take(off_cpu, item);
	if (record->type == SOURCE_RECORD_RUN_DELAY)
		return delay_take(off_cpu, item);
	if (record->type == SOURCE_RECORD_FLUSH || record->type == SOURCE_RECORD_PAUSE)
		return waits_flush(off_cpu, item);
	TRY(held_give_before(off_cpu, item));
	/* The flag marks the synthesized fork of a thread that was there already, perhaps asleep.
	 */
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		return fork_take(off_cpu, item);
	/* A thread that execs takes its leader's tid. */
	if (waiter && record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		waiter->state = RUNNING;
	if (record->type != PERF_RECORD_EXIT)
		return NULL;
	TRY(waiter_get(off_cpu, item->task->tid, &waiter));
	if (waiter) {
		times_add_if_working(&off_cpu->exited, &waiter->times);
		waiter_free(waiter);
		*waiter = (struct waiter){ EXITED, { .tid = item->task->tid, .time = item->time } };
	}
	return NULL;
}

static struct error *off_cpu_next(struct stage *stage, const struct item **item)
{
	struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);

	for (;;) {
		TRY(wait_output_next(&off_cpu->output, stage->session, off_cpu->cause, item));
		if (*item || (*item = TAKE(off_cpu->input)))
			return NULL;
		TRY(stage_input(stage, item));
		if ((*item)->kind != ITEM_SAMPLE && (*item)->kind != ITEM_RECORD)
			return NULL;
		off_cpu->input = *item;
		off_cpu->cause = (*item)->record;
		off_cpu->time = (*item)->time;
		TRY((*item)->kind == ITEM_SAMPLE ? sample_take(off_cpu, *item) :
						   record_take(off_cpu, *item));
	}
}

static struct error *off_cpu_rotate(struct stage *stage)
{
	struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);
	size_t kept = 0;

	vector_each(waiter, &off_cpu->waiters) {
		if (waiter->state != EXITED ||
		    waiter->since.time + LAST_SWITCH_DELAY > off_cpu->time)
			off_cpu->waiters.items[kept++] = *waiter;
	}
	off_cpu->waiters.count = kept;
	vector_free(&off_cpu->kinds.by_location);
	id_map_clear(&off_cpu->waiter_by_tid);
	vector_each(waiter, &off_cpu->waiters) {
		TRY(id_map_set(&off_cpu->waiter_by_tid, (uint32_t)waiter->since.tid,
			       (uint32_t)(waiter - off_cpu->waiters.items)));
		if (waiter->state != RUNNING && waiter->state != EXITED)
			TRY(held_stack_carry(&waiter->stack, stage->session, off_cpu->time));
		TRY(thread_waits_carry(&waiter->waits, stage->session, off_cpu->time));
	}
	return NULL;
}

static void off_cpu_describe(const struct stage *stage, struct notes *notes)
{
	const struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);
	struct thread_times working = off_cpu->exited;
	bool is_sampled = !off_cpu->options.blocked->attr.exclude_kernel;

	vector_each(waiter, &off_cpu->waiters)
		times_add_if_working(&working, &waiter->times);
	if (working.uncaught > working.blocked / 20)
		notes_add(notes,
			  is_sampled ? "such threads are sampled for a tenth of the time" :
				       "record as root, or set kernel.perf_event_paranoid to 1",
			  "%.0f%% of the working threads' blocked time is in waits that were too "
			  "short to catch: "
			  "they are timed, and 'tacho why' estimates where they were",
			  100 * (double)working.uncaught / (double)working.blocked);
	if (off_cpu->time_without_stack > off_cpu->blocked_time / 100)
		notes_add_as(notes, NOTE_LOSS,
			     "launch the program with tacho, record as root, or set "
			     "kernel.yama.ptrace_scope to 0",
			     "the stacks of %.0f%% of the blocked time are unknown: those threads "
			     "could not be read, or their samples were lost",
			     100 * (double)off_cpu->time_without_stack /
				     (double)off_cpu->blocked_time);
}

static void off_cpu_close(struct stage *stage)
{
	struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);

	wait_output_free(&off_cpu->output);
	vector_each(waiter, &off_cpu->waiters)
		waiter_free(waiter);
	vector_free(&off_cpu->waiters);
	vector_free(&off_cpu->lock_waiters);
	vector_free(&off_cpu->kinds.by_location);
	held_stack_free(&off_cpu->holder);
	id_map_free(&off_cpu->waiter_by_tid);
	free(off_cpu);
}

struct error *off_cpu_add_stage(struct session *session, const struct off_cpu_options *options)
{
	struct off_cpu *off_cpu = malloc(sizeof(*off_cpu));

	TRY_ALLOCATE(off_cpu);
	*off_cpu =
		(struct off_cpu){ { off_cpu_next, off_cpu_rotate, off_cpu_describe, off_cpu_close },
				  *options,
				  .output.options = &off_cpu->options };
	session_add_stage(session, &off_cpu->stage);
	return NULL;
}
