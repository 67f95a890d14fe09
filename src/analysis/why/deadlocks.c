/* Cycles of threads, each of which waits for what the next one owns. */
#include "analysis/why/parts.h"
#include "base/clock.h"

/*
 * A lock's owner is read at one moment of a wait, and may have changed since. So a cycle counts
 * only if its threads were all blocked together for this long, and none of them was seen to go on.
 */
#define MIN_DEADLOCK_TIME (50 * MILLISECOND)

/* The thread that this one's last wait was for, if nothing but its death came after that wait. */
static uint32_t thread_awaited(const struct tally *tally, uint32_t id)
{
	const struct tally_thread *thread = &tally->threads.items[id];
	const struct tally_wait *wait = &thread->last;

	if (!wait->length || !wait->key.owner_tid ||
	    thread->last_time - wait->end > MIN_DEADLOCK_TIME)
		return NO_ID;
	return id_map_get(
		&tally->thread_by_tid,
		task_key(tally->threads.items[wait->key.thread].task, wait->key.owner_tid));
}

static bool cycle_lasted(const struct tally *tally, uint32_t first)
{
	uint64_t start = 0, end = UINT64_MAX;
	uint32_t id = first;

	do {
		const struct tally_wait *wait = &tally->threads.items[id].last;

		start = MAX(start, wait->end - wait->length);
		end = MIN(end, wait->end);
		id = thread_awaited(tally, id);
	} while (id != first);
	return end >= start + MIN_DEADLOCK_TIME;
}

static struct error *link_add(struct why *why, uint32_t id, struct why_deadlock *deadlock)
{
	const struct tally_wait *wait = &why->tally.threads.items[id].last;
	struct named_stacks *stacks = &why->stacks;

	why->threads.items[id]->is_idle = false;
	TRY(vector_push(&deadlock->links,
			(struct why_link){
				why->threads.items[id],
				wait->key.lock == NO_ID ? NULL : why->locks.items[wait->key.lock],
				wait->length }));
	TRY(named_stacks_read(stacks, wait->key.stack));
	/* Of libc's frames, only the one that the program called. */
	for (size_t i = stacks->site ? stacks->site - 1 : 0; i < stacks->frames.count; i++) {
		enum code_origin origin = stacks->frames.items[i].origin;

		if (i == stacks->site || (origin != CODE_KERNEL && origin != CODE_STARTUP))
			TRY(vector_push(&vector_last(&deadlock->links)->stack,
					named_stacks_name(stacks, i)));
	}
	return NULL;
}

static struct error *deadlock_add(struct why *why, uint32_t first)
{
	uint32_t id = first;

	TRY(vector_push(&why->answer.deadlocks, (struct why_deadlock){ 0 }));
	do {
		TRY(link_add(why, id, vector_last(&why->answer.deadlocks)));
		id = thread_awaited(&why->tally, id);
	} while (id != first);
	return NULL;
}

/* A lock that is never released has no sample of its holder, but the owner's own wait shows it. */
static struct error *holder_add(struct why *why, uint32_t waiter, uint32_t owner)
{
	const struct tally_wait *wait = &why->tally.threads.items[waiter].last;
	const struct tally_wait *held = &why->tally.threads.items[owner].last;
	uint64_t start = MAX(wait->end - wait->length, held->end - held->length);
	uint64_t end = MIN(wait->end, held->end);

	if (wait->key.lock == NO_ID || !why->locks.items[wait->key.lock] || !held->has_stack ||
	    end < start + MIN_DEADLOCK_TIME)
		return NULL;
	struct why_shares *holders = &why->locks.items[wait->key.lock]->holders;
	if (holders->list.count && !wait->is_unfinished)
		return NULL;
	TRY(named_stacks_read(&why->stacks, held->key.stack));
	return why_shares_add(holders, named_stacks_name(&why->stacks, why->stacks.site),
			      end - start);
}

struct error *why_find_deadlocks(struct why *why)
{
	const struct tally *tally = &why->tally;
	/* For each thread, the one whose walk reached it first, plus one. */
	AUTO_FREE uint32_t *walks = calloc(tally->threads.count + 1, sizeof(*walks));

	TRY_ALLOCATE(walks);
	for (uint32_t first = 0; first < tally->threads.count; first++) {
		uint32_t id = first, owner = thread_awaited(tally, first);

		if (owner != NO_ID)
			TRY(holder_add(why, first, owner));
		for (; id != NO_ID && !walks[id]; id = thread_awaited(tally, id))
			walks[id] = first + 1;
		if (id != NO_ID && walks[id] == first + 1 && cycle_lasted(tally, id))
			TRY(deadlock_add(why, id));
	}
	return NULL;
}
