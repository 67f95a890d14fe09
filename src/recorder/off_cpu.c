#include "recorder/off_cpu.h"

#include "recorder/wait_sums.h"
#include "wire/chain.h"

enum waiter_state {
	RUNNING, /* or waiting only for a CPU */
	LEAVING, /* its stack has come, and the switch record is next */
	BLOCKED,
	EXITED, /* a CPU's events see it switch out once more, for good */
};

struct waiter {
	enum waiter_state state;
	struct sample_id since;
	uint16_t misc;
	uint64_t ip;
	VECTOR(uint64_t) chain; /* empty if the stack is not known */
	struct sample_quality quality; /* of that stack */
	struct wait_sums short_waits;
};

static struct waiter *waiter_find(const struct off_cpu *off_cpu, int32_t tid)
{
	uint32_t index = id_map_get(&off_cpu->thread_by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &off_cpu->threads.items[index];
}

/* Gives NULL for the idle task, for one that has no number here, and for one that has exited. */
static struct error *waiter_get(struct off_cpu *off_cpu, int32_t tid, struct waiter **waiter)
{
	*waiter = waiter_find(off_cpu, tid);
	if (!*waiter && tid > 0) {
		uint32_t index = (uint32_t)off_cpu->threads.count;

		TRY(vector_extend(&off_cpu->threads, index + 1));
		TRY(id_map_set(&off_cpu->thread_by_tid, (uint32_t)tid, index));
		*waiter = &off_cpu->threads.items[index];
	}
	if (*waiter && (*waiter)->state == EXITED)
		*waiter = NULL;
	return NULL;
}

static struct error *wait_emit(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	uint64_t unknown[STACK_CUT_NOT_SAMPLED + 1];
	struct sample sample = { .sample_id = waiter->since,
				 .misc = waiter->misc,
				 .ip = waiter->ip,
				 .period = time - waiter->since.time,
				 .chain = waiter->chain.items,
				 .chain_length = waiter->chain.count };

	if (waiter->state != BLOCKED || time <= waiter->since.time)
		return NULL;
	sample.sample_id.time = time;
	sample.sample_id.id = off_cpu->id;
	off_cpu->blocked_time += sample.period;
	if (!waiter->chain.count) {
		for (size_t i = 0; i < COUNT_OF(unknown); i++)
			unknown[i] = PERF_CONTEXT_USER;
		sample.misc = PERF_RECORD_MISC_USER;
		sample.ip = 0;
		sample.chain = unknown;
		sample.chain_length = COUNT_OF(unknown);
		off_cpu->time_without_stack += sample.period;
	}
	const struct sample_quality *quality = waiter->chain.count ? &waiter->quality : NULL;
	if (sample.period < off_cpu->threshold)
		return wait_sums_add(&waiter->short_waits, &sample, quality);
	return off_cpu->emit(off_cpu->context, &sample, quality);
}

static struct error *sums_emit(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	vector_each(sum, &waiter->short_waits.list) {
		sum->sample.sample_id.time = MAX(sum->sample.sample_id.time, time);
		TRY(off_cpu->emit(off_cpu->context, &sum->sample,
				  sum->has_stack ? &sum->quality : NULL));
	}
	wait_sums_free(&waiter->short_waits);
	return NULL;
}

/* A sum is stored before its thread's name or its process's mappings change, or go. */
static struct error *sums_emit_before(struct off_cpu *off_cpu, const struct record *record,
				      uint64_t time)
{
	struct task_record task = { 0 };
	struct comm_record comm = { 0 };
	struct mmap_record mmap;

	if ((record->type == PERF_RECORD_EXIT && task_record_decode(record, &task)) ||
	    (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm))) {
		struct waiter *waiter = waiter_find(off_cpu, task.tid ?: comm.tid);

		return waiter ? sums_emit(off_cpu, waiter, time) : NULL;
	}
	if (record->type != PERF_RECORD_MMAP2 || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    !mmap_record_decode(record, &mmap))
		return NULL;
	vector_each(waiter, &off_cpu->threads) {
		if (waiter->since.pid == mmap.pid)
			TRY(sums_emit(off_cpu, waiter, time));
	}
	return NULL;
}

struct error *off_cpu_add_stack(struct off_cpu *off_cpu, const struct sample *sample,
				struct sample_quality quality)
{
	struct waiter *waiter;

	TRY(waiter_get(off_cpu, sample->sample_id.tid, &waiter));
	if (!waiter || !sample->chain_length)
		return NULL;
	TRY(vector_reserve(&waiter->chain, sample->chain_length));
	memcpy(waiter->chain.items, sample->chain, sample->chain_length * sizeof(*sample->chain));
	waiter->chain.count = sample->chain_length;
	waiter->misc = sample->misc;
	waiter->ip = sample->ip;
	waiter->quality = quality;
	waiter->state = LEAVING;
	return NULL;
}

static struct error *wait_begin(struct off_cpu *off_cpu, const struct sample_id *sample_id)
{
	struct waiter *waiter;

	TRY(waiter_get(off_cpu, sample_id->tid, &waiter));
	if (!waiter)
		return NULL;
	if (waiter->state != LEAVING)
		waiter->chain.count = 0;
	waiter->state = BLOCKED;
	waiter->since = *sample_id;
	return NULL;
}

struct error *off_cpu_add_sleeper(struct off_cpu *off_cpu, const struct sample_id *sample_id)
{
	const struct waiter *known = waiter_find(off_cpu, sample_id->tid);

	return known && known->state == BLOCKED ? NULL : wait_begin(off_cpu, sample_id);
}

void off_cpu_see_running(struct off_cpu *off_cpu, int32_t tid)
{
	struct waiter *waiter = waiter_find(off_cpu, tid);

	if (waiter && waiter->state == BLOCKED)
		waiter->state = RUNNING;
}

static struct error *switch_add(struct off_cpu *off_cpu, uint16_t misc,
				const struct sample_id *sample_id)
{
	bool leaves = misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct waiter *waiter = waiter_find(off_cpu, sample_id->tid);

	if (leaves && !(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		return wait_begin(off_cpu, sample_id);
	if (!waiter || waiter->state == EXITED)
		return NULL;
	if (!leaves)
		TRY(wait_emit(off_cpu, waiter, sample_id->time));
	waiter->state = RUNNING;
	return NULL;
}

/* A number comes back into use at a fork, or when a thread that execs takes over its leader's. */
static void waiter_revive(const struct off_cpu *off_cpu, int32_t tid)
{
	struct waiter *waiter = waiter_find(off_cpu, tid);

	if (waiter)
		waiter->state = RUNNING;
}

static struct error *waiter_exit(struct off_cpu *off_cpu, int32_t tid)
{
	struct waiter *waiter;

	TRY(waiter_get(off_cpu, tid, &waiter));
	if (waiter) {
		waiter->state = EXITED;
		vector_free(&waiter->chain);
	}
	return NULL;
}

struct error *off_cpu_add_record(struct off_cpu *off_cpu, const struct record *record,
				 const struct sample_id *sample_id)
{
	struct task_record task;

	if (record_is_switch(record))
		return switch_add(off_cpu, record->misc, sample_id);
	if (off_cpu->threshold)
		TRY(sums_emit_before(off_cpu, record, sample_id->time));
	if (record->type == PERF_RECORD_EXIT && task_record_decode(record, &task))
		return waiter_exit(off_cpu, task.tid);
	/* The flag marks the made-up fork of a thread that was there already, perhaps asleep. */
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
	    task_record_decode(record, &task))
		waiter_revive(off_cpu, task.tid);
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		waiter_revive(off_cpu, sample_id->tid);
	return NULL;
}

struct error *off_cpu_settle(struct off_cpu *off_cpu, uint64_t time, bool go_on)
{
	vector_each(waiter, &off_cpu->threads) {
		TRY(wait_emit(off_cpu, waiter, time));
		TRY(sums_emit(off_cpu, waiter, time));
		if (waiter->state != BLOCKED)
			continue;
		waiter->since.time = MAX(waiter->since.time, time);
		waiter->state = go_on ? BLOCKED : RUNNING;
	}
	return NULL;
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	vector_each(waiter, &off_cpu->threads) {
		vector_free(&waiter->chain);
		wait_sums_free(&waiter->short_waits);
	}
	vector_free(&off_cpu->threads);
	id_map_free(&off_cpu->thread_by_tid);
}
