#include "session/stages/off_cpu.h"

#include "base/clock.h"
#include "session/stages/held_stack.h"

/* A CPU's events see a thread switch out once more after its exit record, within this time. */
#define LAST_SWITCH_DELAY SECOND

enum waiter_state {
	RUNNING, /* or waiting only for a CPU */
	LEAVING, /* its stack has come, and the switch record is next */
	BLOCKED,
	EXITED,
};

struct wait {
	struct held_stack stack;
	struct sample_id sample_id;
	uint64_t length;
	bool is_sum; /* then it owns its stack */
};

struct waiter {
	enum waiter_state state;
	struct sample_id since; /* of its last switch, or its exit */
	struct held_stack stack;
	VECTOR(struct wait) sums; /* of its short waits */
	struct id_map sum_by_stack;
};

struct off_cpu {
	struct stage stage;
	struct off_cpu_options options;
	struct id_map waiter_by_tid;
	VECTOR(struct waiter) waiters;
	uint64_t time; /* of the last item */
	uint64_t blocked_time, time_without_stack;

	/* The pending output: these waits, and then the last input item unless NULL. */
	VECTOR(struct wait) ready;
	size_t given;
	const struct item *input;
	const struct record *cause;
	struct item item;
	struct sample sample;
};

static struct waiter *waiter_find(const struct off_cpu *off_cpu, int32_t tid)
{
	uint32_t index = id_map_get(&off_cpu->waiter_by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &off_cpu->waiters.items[index];
}

/* Returns NULL for the idle task, a task outside our pid namespace, and one that has exited. */
static struct error *waiter_get(struct off_cpu *off_cpu, int32_t tid, struct waiter **waiter)
{
	*waiter = waiter_find(off_cpu, tid);
	if (!*waiter && tid > 0) {
		uint32_t index = (uint32_t)off_cpu->waiters.count;

		TRY(vector_push(&off_cpu->waiters, (struct waiter){ .since.tid = tid }));
		TRY(id_map_set(&off_cpu->waiter_by_tid, (uint32_t)tid, index));
		*waiter = &off_cpu->waiters.items[index];
	}
	if (*waiter && (*waiter)->state == EXITED)
		*waiter = NULL;
	return NULL;
}

static void waiter_free(struct waiter *waiter)
{
	held_stack_free(&waiter->stack);
	vector_each(sum, &waiter->sums)
		held_stack_free(&sum->stack);
	vector_free(&waiter->sums);
	id_map_free(&waiter->sum_by_stack);
}

static struct error *sum_add(struct waiter *waiter, const struct wait *wait)
{
	uint64_t hash = held_stack_hash(&wait->stack);
	uint32_t index = id_map_get(&waiter->sum_by_stack, hash);
	struct sample sample;
	struct item item;

	if (index != NO_ID) {
		waiter->sums.items[index].length += wait->length;
		return NULL;
	}
	TRY(vector_push(&waiter->sums, (struct wait){ .sample_id = wait->sample_id,
						      .length = wait->length,
						      .is_sum = true }));
	TRY(id_map_set(&waiter->sum_by_stack, hash, (uint32_t)waiter->sums.count - 1));
	held_stack_give(&wait->stack, &item, &sample);
	return held_stack_take(&vector_last(&waiter->sums)->stack, &item);
}

static struct error *sums_give(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	TRY(vector_reserve(&off_cpu->ready, off_cpu->ready.count + waiter->sums.count));
	vector_each(sum, &waiter->sums) {
		sum->sample_id.time = MAX(sum->sample_id.time, time);
		off_cpu->ready.items[off_cpu->ready.count++] = *sum;
	}
	waiter->sums.count = 0;
	id_map_clear(&waiter->sum_by_stack);
	return NULL;
}

/* Emits the part of a blocked thread's wait up to `time`. */
static struct error *wait_give(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	struct wait wait = { waiter->stack, waiter->since, time - waiter->since.time };

	if (waiter->state != BLOCKED || time <= waiter->since.time)
		return NULL;
	wait.sample_id.time = waiter->since.time = time;
	off_cpu->blocked_time += wait.length;
	if (wait.stack.end == STACK_CUT_NOT_SAMPLED)
		off_cpu->time_without_stack += wait.length;
	return wait.length < off_cpu->options.threshold ? sum_add(waiter, &wait) :
							  vector_push(&off_cpu->ready, wait);
}

static struct error *sample_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct sample *sample = item->sample;
	struct waiter *waiter = waiter_find(off_cpu, sample->sample_id.tid);

	if (item->event != off_cpu->options.event) {
		/* A thread in user space is running: its switch record was lost or overwritten. */
		if (waiter && waiter->state == BLOCKED && sample->ip != IP_UNSAMPLED &&
		    (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
			waiter->state = RUNNING;
		return NULL;
	}
	off_cpu->input = NULL;
	TRY(waiter_get(off_cpu, sample->sample_id.tid, &waiter));
	if (!waiter)
		return NULL;
	waiter->state = LEAVING;
	return held_stack_take(&waiter->stack, item);
}

static struct error *switch_take(struct off_cpu *off_cpu, const struct item *item)
{
	uint16_t misc = item->record->misc;
	struct sample_id sample_id;
	struct waiter *waiter;

	if (!off_cpu->options.keeps_switches || misc & SOURCE_MISC_ASLEEP)
		off_cpu->input = NULL;
	if (!sample_id_decode(item->record, &item->event->attr, &sample_id))
		return NULL;
	TRY(waiter_get(off_cpu, sample_id.tid, &waiter));
	/*
	 * /proc is read after sampling starts, so the kernel's own records may have overtaken it.
	 */
	if (!waiter || (misc & SOURCE_MISC_ASLEEP &&
			(waiter->state == BLOCKED || waiter->since.time >= sample_id.time)))
		return NULL;
	bool blocks =
		misc & PERF_RECORD_MISC_SWITCH_OUT && !(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		TRY(wait_give(off_cpu, waiter, sample_id.time));
	if (blocks && waiter->state != LEAVING)
		TRY(held_stack_unknown(&waiter->stack, off_cpu->stage.session, item->task));
	waiter->state = blocks ? BLOCKED : RUNNING;
	waiter->since = sample_id;
	return NULL;
}

/* A reader resolves a sum of waits by its time, so emit it before names or mappings change. */
static struct error *sums_give_before(struct off_cpu *off_cpu, const struct item *item)
{
	const struct record *record = item->record;
	struct waiter *waiter = waiter_find(off_cpu, item->task->tid);

	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_COMM)
		return waiter ? sums_give(off_cpu, waiter, item->time) : NULL;
	if (record->type != PERF_RECORD_MMAP2 || record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	vector_each(sibling, &off_cpu->waiters) {
		if (sibling->since.pid == item->task->pid)
			TRY(sums_give(off_cpu, sibling, item->time));
	}
	return NULL;
}

static struct error *waits_flush(struct off_cpu *off_cpu, const struct item *mark)
{
	off_cpu->input = NULL;
	vector_each(waiter, &off_cpu->waiters) {
		TRY(wait_give(off_cpu, waiter, mark->time));
		TRY(sums_give(off_cpu, waiter, mark->time));
		if (waiter->state == BLOCKED && mark->record->type == SOURCE_RECORD_PAUSE)
			waiter->state = RUNNING;
	}
	return NULL;
}

static struct error *record_take(struct off_cpu *off_cpu, const struct item *item)
{
	const struct record *record = item->record;
	struct waiter *waiter = waiter_find(off_cpu, item->task->tid);

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return switch_take(off_cpu, item);
	if (record->type == SOURCE_RECORD_FLUSH || record->type == SOURCE_RECORD_PAUSE)
		return waits_flush(off_cpu, item);
	if (off_cpu->options.threshold)
		TRY(sums_give_before(off_cpu, item));
	/*
	 * A tid comes back into use at a fork, or when a thread that execs takes its leader's. The
	 * flag marks the synthesized fork of a thread that was there already, perhaps asleep.
	 */
	if (waiter &&
	    ((record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) ||
	     (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)))
		waiter->state = RUNNING;
	if (record->type != PERF_RECORD_EXIT)
		return NULL;
	TRY(waiter_get(off_cpu, item->task->tid, &waiter));
	if (waiter) {
		waiter_free(waiter);
		*waiter = (struct waiter){ EXITED, { .tid = item->task->tid, .time = item->time } };
	}
	return NULL;
}

static void ready_clear(struct off_cpu *off_cpu)
{
	vector_each(wait, &off_cpu->ready) {
		if (wait->is_sum)
			held_stack_free(&wait->stack);
	}
	off_cpu->ready.count = off_cpu->given = 0;
}

static struct error *off_cpu_next(struct stage *stage, const struct item **item)
{
	struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);

	while (off_cpu->given == off_cpu->ready.count && !off_cpu->input) {
		ready_clear(off_cpu);
		TRY(stage_input(stage, item));
		if ((*item)->kind != ITEM_SAMPLE && (*item)->kind != ITEM_RECORD)
			return NULL;
		off_cpu->input = *item;
		off_cpu->cause = (*item)->record;
		off_cpu->time = (*item)->time;
		TRY((*item)->kind == ITEM_SAMPLE ? sample_take(off_cpu, *item) :
						   record_take(off_cpu, *item));
	}
	if (off_cpu->given == off_cpu->ready.count) {
		*item = TAKE(off_cpu->input);
		return NULL;
	}
	const struct wait *wait = &off_cpu->ready.items[off_cpu->given++];
	const struct recorded_event *event = off_cpu->options.event;

	off_cpu->sample = (struct sample){ wait->sample_id, .period = wait->length };
	off_cpu->sample.sample_id.id = event->ids.items[0];
	off_cpu->item = (struct item){ .record = off_cpu->cause,
				       .event = event,
				       .time = wait->sample_id.time,
				       .period = wait->length };
	held_stack_give(&wait->stack, &off_cpu->item, &off_cpu->sample);
	*item = &off_cpu->item;
	return NULL;
}

static struct error *waiter_carry(struct off_cpu *off_cpu, struct waiter *waiter)
{
	struct session *session = off_cpu->stage.session;

	if (waiter->state == BLOCKED || waiter->state == LEAVING)
		TRY(held_stack_carry(&waiter->stack, session, off_cpu->time));
	id_map_clear(&waiter->sum_by_stack);
	vector_each(sum, &waiter->sums) {
		TRY(held_stack_carry(&sum->stack, session, off_cpu->time));
		TRY(id_map_set(&waiter->sum_by_stack, held_stack_hash(&sum->stack),
			       (uint32_t)(sum - waiter->sums.items)));
	}
	return NULL;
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
	id_map_clear(&off_cpu->waiter_by_tid);
	vector_each(waiter, &off_cpu->waiters) {
		TRY(id_map_set(&off_cpu->waiter_by_tid, (uint32_t)waiter->since.tid,
			       (uint32_t)(waiter - off_cpu->waiters.items)));
		TRY(waiter_carry(off_cpu, waiter));
	}
	return NULL;
}

static void off_cpu_describe(const struct stage *stage, struct notes *notes)
{
	const struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);

	if (off_cpu->time_without_stack <= off_cpu->blocked_time / 100)
		return;
	if (off_cpu->options.event->attr.exclude_kernel)
		notes_add(notes, "record as root, or set kernel.perf_event_paranoid to 1",
			  "the times off the CPU are whole, but their stacks are unknown: this "
			  "user may not sample context switches");
	else
		notes_add_as(
			notes, NOTE_LOSS, "launch the program with tacho, or record for longer",
			"the stacks of %.0f%% of the time off the CPU are unknown: those waits "
			"began before the recording, or their samples were lost",
			100.0 * (double)off_cpu->time_without_stack /
				(double)off_cpu->blocked_time);
}

static void off_cpu_close(struct stage *stage)
{
	struct off_cpu *off_cpu = CONTAINER_OF(stage, struct off_cpu, stage);

	ready_clear(off_cpu);
	vector_free(&off_cpu->ready);
	vector_each(waiter, &off_cpu->waiters)
		waiter_free(waiter);
	vector_free(&off_cpu->waiters);
	id_map_free(&off_cpu->waiter_by_tid);
	free(off_cpu);
}

struct error *off_cpu_add_stage(struct session *session, const struct off_cpu_options *options)
{
	struct off_cpu *off_cpu = malloc(sizeof(*off_cpu));

	TRY_ALLOCATE(off_cpu);
	*off_cpu =
		(struct off_cpu){ { off_cpu_next, off_cpu_rotate, off_cpu_describe, off_cpu_close },
				  *options };
	session_add_stage(session, &off_cpu->stage);
	return NULL;
}
