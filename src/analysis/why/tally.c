#include "analysis/why/tally.h"

#include "analysis/events.h"
#include "analysis/wait.h"
#include "base/clock.h"
#include "session/variable.h"

/* Cycles pass only while a thread runs, so at a set frequency each sample is that much time. */
static bool event_is_paced_cycles(const struct recorded_event *event)
{
	return event->attr.freq && event->attr.sample_freq && !recorded_has_wait_facts(event) &&
	       event->attr.type == PERF_TYPE_HARDWARE &&
	       (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
}

void tally_init(struct tally *tally, struct session *session, struct time_span span)
{
	*tally = (struct tally){ session, span };
	vector_each(event, &session->recording->events) {
		if (!tally->running_event && recorded_is_clock(*event))
			tally->running_event = *event;
	}
	vector_each(event, &session->recording->events) {
		if (!tally->running_event && event_is_paced_cycles(*event))
			tally->running_event = *event;
	}
}

static struct error *thread_find(struct tally *tally, const struct item *item, uint32_t *id)
{
	uint64_t tid = task_key(item->task, item->task->tid);

	TRY(id_map_index(&tally->thread_by_tid, tid, &tally->threads, id,
			 (struct tally_thread){ 0 }));
	struct tally_thread *thread = &tally->threads.items[*id];
	thread->task = item->task;
	thread->last_time = MAX(thread->last_time, item->time);
	return NULL;
}

static struct error *stack_intern(struct tally *tally, const struct item *item, uint32_t *stack)
{
	*stack = TRIE_ROOT;
	for (uint32_t i = item->frame_count; i-- > 0;)
		TRY(trie_child(&tally->stacks, *stack, item->frames[i].location->id, stack));
	return NULL;
}

static struct error *row_add(struct tally *tally, struct row_key key, uint64_t time, uint32_t count)
{
	uint32_t id;

	TRY(interner_add(&tally->row_keys, &key, sizeof(key), &id));
	TRY(vector_extend(&tally->rows, (size_t)id + 1));
	struct tally_row *row = &tally->rows.items[id];
	row->key = key;
	row->time += time;
	return key.kind == ROW_BLOCKED ? distribution_add_sum(&row->waits, time, count) : NULL;
}

static struct error *lock_intern(struct tally *tally, const struct task *task, uint64_t address,
				 uint32_t *id)
{
	uint64_t key[] = { task_key(task, task->pid), address };

	TRY(interner_add(&tally->lock_keys, key, sizeof(key), id));
	if (*id == tally->locks.count)
		TRY(vector_push(&tally->locks, (struct tally_lock){ task->pid, address }));
	return NULL;
}

static struct error *lock_find(struct tally *tally, const struct item *item, uint64_t address,
			       struct row_key *key)
{
	TRY(lock_intern(tally, item->task, address, &key->lock));
	struct tally_lock *lock = &tally->locks.items[key->lock];
	if (lock->variable || lock->sought_stack == key->stack)
		return NULL;
	lock->sought_stack = key->stack;
	return variable_locate(tally->session, item, address, &lock->variable);
}

static struct error *last_wait_count(struct tally *tally, struct tally_thread *thread)
{
	if (thread->last_is_counted || !thread->last.length)
		return NULL;
	thread->last_is_counted = true;
	return row_add(tally, thread->last.key, thread->last.length, 1);
}

/* Each part of a wait may know what the others do not. */
static void wait_join(struct tally_wait *wait, const struct tally_wait *part)
{
	if (part->has_stack && !wait->has_stack)
		wait->key.stack = part->key.stack;
	if (part->key.wait_kind != WAIT_UNKNOWN) {
		wait->key.wait_kind = part->key.wait_kind;
		wait->key.lock = part->key.lock;
	}
	wait->key.owner_tid = part->key.owner_tid ?: wait->key.owner_tid;
	wait->has_stack |= part->has_stack;
	wait->is_unfinished = part->is_unfinished;
	wait->end = part->end;
	wait->length += part->length;
}

static bool waits_for_children(const struct tally *tally, const struct item *item,
			       const struct wait_facts *facts)
{
	/* A wait with an address is a join, and a thread's time is its own process's. */
	if (facts->kind != WAIT_PIPE)
		return facts->kind == WAIT_CHILD && !facts->address;
	/* A parent reads what its children print, and make reads the tokens that they give back. */
	uint32_t id = id_map_get(&tally->children_by_pid, task_key(item->task, item->task->pid));

	return id != NO_ID && (tally->children.items[id].living ||
			       tally->children.items[id].last_exit >= wait_start(item));
}

static struct error *blocked_add(struct tally *tally, const struct item *item,
				 const struct wait_facts *facts, struct row_key key)
{
	struct tally_thread *thread = &tally->threads.items[key.thread];
	struct tally_wait wait = { key, item->time, item->period,
				   item->end != STACK_CUT_NOT_SAMPLED, facts->is_unfinished };

	thread->times.of[WHY_BLOCKED] += item->period;
	thread->child_time += waits_for_children(tally, item, facts) ? item->period : 0;
	if (facts->count > 1)
		return row_add(tally, key, item->period, facts->count);
	if (facts->is_continued && thread->last.is_unfinished &&
	    thread->last.end == wait_start(item)) {
		wait_join(&thread->last, &wait);
		return NULL;
	}
	TRY(last_wait_count(tally, thread));
	thread->last = wait;
	thread->last_is_counted = false;
	return NULL;
}

static struct error *wait_add(struct tally *tally, const struct item *item,
			      const struct wait_facts *facts)
{
	bool is_held = recorded_is_lock_held(item->event);
	struct row_key key = { is_held ? ROW_HELD : ROW_BLOCKED, facts->kind, .lock = NO_ID,
			       .owner_tid = facts->owner_tid };

	TRY(thread_find(tally, item, &key.thread));
	tally->has_facts |= facts->magic == WAIT_FACTS_MAGIC;
	if (recorded_is_runnable(item->event)) {
		tally->threads.items[key.thread].times.of[WHY_RUNNABLE] += item->period;
		tally->cpu_limit = facts->cpu_limit ?: tally->cpu_limit;
		tally->throttled_time += facts->cpu_limit ? item->period : 0;
		return NULL;
	}
	TRY(stack_intern(tally, item, &key.stack));
	if (facts->address && (is_held || facts->kind == WAIT_LOCK))
		TRY(lock_find(tally, item, facts->address, &key));
	return is_held ? row_add(tally, key, item->period, 1) :
			 blocked_add(tally, item, facts, key);
}

static enum why_state running_state(const struct item *item)
{
	if (item->sample->ip == IP_UNSAMPLED)
		return WHY_UNSAMPLED;
	return (item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL ?
		       WHY_KERNEL :
		       WHY_USER;
}

static struct error *running_add(struct tally *tally, const struct item *item)
{
	const struct recorded_event *event = item->event;
	uint64_t time = recorded_is_clock(event) ? item->period : SECOND / event->attr.sample_freq;
	struct row_key key = { ROW_RUNNING, .lock = NO_ID };

	TRY(thread_find(tally, item, &key.thread));
	TRY(stack_intern(tally, item, &key.stack));
	tally->threads.items[key.thread].times.of[running_state(item)] += time;
	return row_add(tally, key, time, 1);
}

static bool event_is_running(const struct tally *tally, const struct recorded_event *event)
{
	return event == tally->running_event ||
	       (tally->running_event && event_is_paced_cycles(event) &&
		events_are_siblings(event, tally->running_event));
}

static struct error *children_count(struct tally *tally, const struct item *item)
{
	struct task_record child;

	if (!task_record_decode(item->record, &child) || child.pid != child.tid)
		return NULL;
	uint64_t parent = task_key(item->task, child.parent_pid);
	uint32_t id;

	TRY(id_map_index(&tally->children_by_pid, parent, &tally->children, &id,
			 (struct tally_children){ 0 }));
	struct tally_children *children = &tally->children.items[id];

	if (item->record->type == PERF_RECORD_FORK)
		children->living++;
	else if (children->living)
		*children = (struct tally_children){ children->living - 1, item->time };
	return NULL;
}

static struct error *record_add(struct tally *tally, const struct item *item)
{
	uint32_t type = item->record->type, misc = item->record->misc;

	if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
		TRY(children_count(tally, item));
	if (type == PERF_RECORD_COMM && misc & PERF_RECORD_MISC_COMM_EXEC)
		return id_map_set(&tally->steps, task_key(item->task, item->task->pid), STEP_BEGUN);
	if (type == PERF_RECORD_EXIT &&
	    id_map_get(&tally->steps, task_key(item->task, item->task->tid)) == STEP_BEGUN)
		return id_map_set(&tally->steps, task_key(item->task, item->task->tid), STEP_ENDED);
	if (type != PERF_RECORD_FORK)
		return NULL;
	id_map_remove(&tally->steps, task_key(item->task, item->task->pid));
	/* The flag marks the synthesized fork of a thread that was there already. */
	if (!(misc & PERF_RECORD_MISC_FORK_EXEC))
		id_map_remove(&tally->thread_by_tid, task_key(item->task, item->task->tid));
	return NULL;
}

struct error *tally_add(struct tally *tally, const struct item *item)
{
	if (item->kind == ITEM_RECORD)
		return record_add(tally, item);
	/* The idle task has tid 0, and its time is nobody's. */
	if (item->kind != ITEM_SAMPLE || item->task->tid == 0)
		return NULL;

	uint64_t start = MAX(item_is_wait(item) ? wait_start(item) : item->time, tally->span.first);
	uint64_t end = MIN(item->time, tally->span.last);
	struct wait_facts facts;
	struct wait_part part;

	if (start > end || (start == end && item_is_wait(item)))
		return NULL;
	tally->seen.first = tally->seen.last ? MIN(tally->seen.first, start) : start;
	tally->seen.last = MAX(tally->seen.last, end);
	if (!item_wait_facts(item, &facts))
		return event_is_running(tally, item->event) ? running_add(tally, item) : NULL;
	facts.is_unfinished |= end < item->time;
	return wait_add(tally, item_is_wait(item) ? wait_cut(item, start, end, &part) : item,
			&facts);
}

struct error *tally_finish(struct tally *tally)
{
	vector_each(thread, &tally->threads)
		TRY(last_wait_count(tally, thread));
	trie_seal(&tally->stacks);
	interner_free(&tally->row_keys);
	return NULL;
}

struct error *tally_blame_gil(struct tally *tally, struct tally_row *row)
{
	row->key.wait_kind = WAIT_LOCK;
	row->key.owner_tid = 0;
	return lock_intern(tally, tally->threads.items[row->key.thread].task, 0, &row->key.lock);
}

void tally_free(struct tally *tally)
{
	vector_each(row, &tally->rows)
		distribution_free(&row->waits);
	vector_free(&tally->rows);
	vector_free(&tally->threads);
	vector_free(&tally->locks);
	vector_free(&tally->children);
	id_map_free(&tally->children_by_pid);
	trie_free(&tally->stacks);
	id_map_free(&tally->thread_by_tid);
	id_map_free(&tally->steps);
	interner_free(&tally->row_keys);
	interner_free(&tally->lock_keys);
}
