/* The time lost to each lock, who lost it, and who held the lock meanwhile. */
#include <inttypes.h>

#include "analysis/why/parts.h"
#include "session/symbolize.h"

/* What an idle thread loses to a lock counts from one part in this many of its time. */
enum { MIN_IDLE_LOSS = 20 };

struct error *why_shares_add(struct why_shares *shares, const char *function, uint64_t time)
{
	struct why_share *share = NULL;

	vector_each(other, &shares->list) {
		if (other->function == function)
			share = other;
	}
	if (!share) {
		TRY(vector_push(&shares->list, (struct why_share){ function }));
		share = vector_last(&shares->list);
	}
	for (share->time += time; share > shares->list.items && share->time > share[-1].time;
	     share--) {
		struct why_share smaller = share[-1];

		share[-1] = *share;
		*share = smaller;
	}
	return NULL;
}

/* "table_lock", or "server+0x28" for a member. */
static struct error *variable_name(struct why *why, const struct location *variable,
				   const char **name)
{
	const struct function *symbol;

	TRY(names_function(why->tally.session, variable, &symbol));
	*name = symbol->name;
	if (variable->offset != symbol->start)
		TRY_ALLOCATE(*name = arena_format(&why->texts, "%s+0x%" PRIx64, symbol->name,
						  variable->offset - symbol->start));
	return NULL;
}

/* An idle thread takes its mutex back as it leaves a condition wait, which holds up no work. */
static bool row_is_contention(const struct why *why, const struct tally_row *row)
{
	const struct why_thread *thread = why->threads.items[row->key.thread];

	return row->key.kind == ROW_BLOCKED &&
	       (!thread->is_idle || row->time > why_wall(&thread->times) / MIN_IDLE_LOSS);
}

struct lock_order {
	uint64_t time;
	uint32_t id;
};

static int order_compare(const void *left, const void *right)
{
	const struct lock_order *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: COMPARE(a->id, b->id);
}

/* A futex that was released, but that no wait for a lock names, is some other kind of futex. */
static struct error *locks_list(struct why *why)
{
	AUTO_VECTOR VECTOR(struct lock_order) order = { 0 };
	struct why_answer *answer = &why->answer;

	TRY(vector_extend(&order, why->tally.locks.count));
	TRY(vector_extend(&why->locks, order.count));
	TRY(vector_reserve(&answer->locks, order.count));
	vector_each(row, &why->tally.rows) {
		if (row_is_contention(why, row) && row->key.lock < order.count)
			order.items[row->key.lock] =
				(struct lock_order){ order.items[row->key.lock].time + row->time,
						     row->key.lock };
	}
	vector_sort(&order, order_compare);
	for (size_t i = 0; i < order.count && order.items[i].time; i++) {
		const struct tally_lock *found = &why->tally.locks.items[order.items[i].id];
		struct why_lock lock = { found->address ? NULL : WHY_GIL, found->pid,
					 found->address, order.items[i].time };

		if (found->variable)
			TRY(variable_name(why, found->variable, &lock.name));
		TRY(vector_push(&answer->locks, lock));
		why->locks.items[order.items[i].id] = vector_last(&answer->locks);
	}
	return NULL;
}

/* By lock and thread. */
struct lock_threads {
	struct id_map waiters, owners;
	VECTOR(uint64_t) owner_times;
	VECTOR(uint64_t) most_by_lock;
};

static void lock_threads_free(struct lock_threads *threads)
{
	id_map_free(&threads->waiters);
	id_map_free(&threads->owners);
	vector_free(&threads->owner_times);
	vector_free(&threads->most_by_lock);
}

static struct error *owner_add(struct why *why, struct lock_threads *threads,
			       const struct tally_row *row)
{
	uint32_t owner = id_map_get(
		&why->tally.thread_by_tid,
		task_key(why->tally.threads.items[row->key.thread].task, row->key.owner_tid));
	uint32_t id;

	if (owner == NO_ID)
		return NULL;
	TRY(id_map_index(&threads->owners, id_pair(row->key.lock, owner), &threads->owner_times,
			 &id, 0));
	TRY(vector_extend(&threads->most_by_lock, (size_t)row->key.lock + 1));
	threads->owner_times.items[id] += row->time;
	if (threads->owner_times.items[id] > threads->most_by_lock.items[row->key.lock]) {
		threads->most_by_lock.items[row->key.lock] = threads->owner_times.items[id];
		why->locks.items[row->key.lock]->owner = why->threads.items[owner];
	}
	return NULL;
}

static struct error *waiter_add(struct why *why, struct lock_threads *threads,
				const struct tally_row *row)
{
	struct why_lock *lock = why->locks.items[row->key.lock];
	uint64_t pair = id_pair(row->key.lock, row->key.thread);

	lock->count += row->waits.count;
	if (id_map_get(&threads->waiters, pair) == NO_ID) {
		TRY(vector_push(&lock->waiter_tids, why->threads.items[row->key.thread]->tid));
		TRY(id_map_set(&threads->waiters, pair, 0));
	}
	return owner_add(why, threads, row);
}

struct error *why_find_locks(struct why *why)
{
	CLEANUP(lock_threads_free) struct lock_threads threads = { 0 };

	TRY(locks_list(why));
	vector_each(row, &why->tally.rows) {
		struct why_lock *lock =
			row->key.lock == NO_ID ? NULL : why->locks.items[row->key.lock];

		if (!lock || (row->key.kind != ROW_HELD && !row_is_contention(why, row)))
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		TRY(why_shares_add(row->key.kind == ROW_HELD ? &lock->holders : &lock->waiters,
				   named_stacks_name(&why->stacks, why->stacks.site), row->time));
		if (row->key.kind == ROW_BLOCKED)
			TRY(waiter_add(why, &threads, row));
	}
	return NULL;
}
