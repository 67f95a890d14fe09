#include "session/stages/wait_output.h"

#include "base/clock.h"
#include "base/hash.h"

/* A reading is no more exact than this, so it leaves a blocked wait that much of its length. */
#define SHORTEST_BLOCK MICROSECOND

/* Past this many, a thread's waits no longer wait for a reading. */
enum { MAX_ENDED = 4096 };

static uint64_t sum_key(const struct wait *wait)
{
	return hash_word(hash_word(held_stack_hash(&wait->stack), wait->facts.address),
			 (uint64_t)wait->facts.kind << 2 | wait->facts.is_preempted << 1 |
				 wait->is_lock_held);
}

static struct error *wait_own_stack(struct wait *wait)
{
	struct held_stack borrowed = wait->stack;

	wait->stack = (struct held_stack){ 0 };
	wait->owns_stack = true;
	return held_stack_copy(&wait->stack, &borrowed);
}

static struct error *sum_add(struct thread_waits *waits, const struct wait *wait)
{
	uint64_t key = sum_key(wait);
	uint32_t index = id_map_get(&waits->sum_by_key, key);

	if (index == NO_ID || waits->sums.items[index].facts.count == UINT32_MAX) {
		TRY(vector_push(&waits->sums, *wait));
		TRY(wait_own_stack(vector_last(&waits->sums)));
		return id_map_set(&waits->sum_by_key, key, (uint32_t)waits->sums.count - 1);
	}
	struct wait *sum = &waits->sums.items[index];
	sum->length += wait->length;
	sum->facts.count++;
	sum->facts.cpu_limit = wait->facts.cpu_limit ?: sum->facts.cpu_limit;
	if (sum->facts.waker_tid != wait->facts.waker_tid)
		sum->facts.waker_tid = 0;
	if (sum->facts.owner_tid != wait->facts.owner_tid)
		sum->facts.owner_tid = 0;
	return NULL;
}

/* With `copies`, the wait's stack may go before the wait is given. */
static struct error *wait_pass(struct wait_output *output, struct thread_waits *waits,
			       struct wait wait, bool copies)
{
	if (!wait.length)
		return NULL;
	wait.owns_stack = false;
	wait.facts.magic = WAIT_FACTS_MAGIC;
	wait.facts.count = 1;
	wait.facts.cpu_limit = wait.facts.kind == WAIT_CPU ? waits->cpu_limit : 0;
	if (wait.length < output->options->threshold && !wait.is_lock_held &&
	    !wait.facts.is_unfinished && !wait.facts.is_continued)
		return sum_add(waits, &wait);
	TRY(vector_push(&output->ready, wait));
	return copies ? wait_own_stack(vector_last(&output->ready)) : NULL;
}

/* The last `delay` of a blocked wait came after its wake-up. */
static struct error *wait_pass_divided(struct wait_output *output, struct thread_waits *waits,
				       const struct wait *wait, uint64_t delay)
{
	struct wait blocked = *wait, runnable = *wait;

	blocked.length -= delay;
	blocked.sample_id.time -= delay;
	runnable.length = delay;
	runnable.facts = (struct wait_facts){ .kind = WAIT_CPU };
	TRY(wait_pass(output, waits, blocked, true));
	return wait_pass(output, waits, runnable, true);
}

static bool hides_delay(const struct wait *wait)
{
	return wait->facts.kind != WAIT_CPU && !wait->facts.is_unfinished && !wait->ends_at_waking;
}

/*
 * The switch records give every wait for a CPU but those after an untraced wake-up. What is left of
 * the delay is therefore theirs, and they share it by their lengths.
 */
static struct error *ended_pass(struct wait_output *output, struct thread_waits *waits,
				uint64_t time)
{
	uint64_t blocked = 0;
	size_t count = 0;
	struct error *error = NULL;

	for (; count < waits->ended.count && waits->ended.items[count].sample_id.time <= time;
	     count++) {
		const struct wait *wait = &waits->ended.items[count];

		blocked += hides_delay(wait) ? wait->length : 0;
		waits->unexplained -= wait->facts.kind == WAIT_CPU ? (int64_t)wait->length : 0;
	}
	double share = (double)MAX(waits->unexplained, 0) / (double)MAX(blocked, 1);
	for (size_t i = 0; i < count; i++) {
		struct wait *wait = &waits->ended.items[i];
		uint64_t delay =
			hides_delay(wait) ? (uint64_t)(MIN(share, 1.0) * (double)wait->length) : 0;

		delay = MIN(delay, wait->length - MIN(wait->length, SHORTEST_BLOCK));
		error = error ?: wait_pass_divided(output, waits, wait, delay);
		held_stack_free(&wait->stack);
	}
	if (blocked)
		waits->unexplained = MIN(waits->unexplained, 0);
	waits->ended.count -= count;
	if (count)
		memmove(waits->ended.items, waits->ended.items + count,
			waits->ended.count * sizeof(struct wait));
	return error;
}

struct error *wait_output_release(struct wait_output *output, struct thread_waits *waits)
{
	return ended_pass(output, waits, UINT64_MAX);
}

struct error *wait_output_add(struct wait_output *output, struct thread_waits *waits,
			      const struct wait *wait)
{
	if (!output->options->reads_delays || wait->is_lock_held)
		return wait_pass(output, waits, *wait, false);
	if (waits->ended.count == MAX_ENDED)
		TRY(wait_output_release(output, waits));
	TRY(vector_push(&waits->ended, *wait));
	return wait_own_stack(vector_last(&waits->ended));
}

struct error *wait_output_settle(struct wait_output *output, struct thread_waits *waits,
				 uint64_t delay, uint64_t time)
{
	bool had_delay = waits->has_delay;

	if (had_delay && delay > waits->delay)
		waits->unexplained += (int64_t)(delay - waits->delay);
	/* A reading is stamped after it was taken, so the last one may have lacked some waits. */
	waits->unexplained = MAX(waits->unexplained, 0);
	waits->has_delay = true;
	waits->delay = delay;
	TRY(ended_pass(output, waits, time));
	waits->unexplained = had_delay ? waits->unexplained : 0;
	return NULL;
}

struct error *wait_output_sums(struct wait_output *output, struct thread_waits *waits,
			       uint64_t time)
{
	TRY(vector_reserve(&output->ready, output->ready.count + waits->sums.count));
	vector_each(sum, &waits->sums) {
		sum->sample_id.time = MAX(sum->sample_id.time, time);
		output->ready.items[output->ready.count++] = *sum;
	}
	waits->sums.count = 0;
	id_map_clear(&waits->sum_by_key);
	return NULL;
}

static void ready_clear(struct wait_output *output)
{
	vector_each(wait, &output->ready) {
		if (wait->owns_stack)
			held_stack_free(&wait->stack);
	}
	output->ready.count = output->given = 0;
}

struct error *wait_output_next(struct wait_output *output, struct session *session,
			       const struct record *cause, const struct item **item)
{
	*item = NULL;
	if (output->given == output->ready.count) {
		ready_clear(output);
		return NULL;
	}
	const struct wait *wait = &output->ready.items[output->given++];
	const struct held_stack *stack = &wait->stack;
	const struct recorded_event *event =
		wait->is_lock_held ? output->options->lock_held : output->options->blocked;

	if (wait->facts.kind == WAIT_CPU) {
		TRY(held_stack_runnable(&output->runnable, session, stack));
		stack = &output->runnable;
		event = output->options->runnable;
	}
	output->facts = wait->facts;
	output->sample = (struct sample){ wait->sample_id, .period = wait->length,
					  .raw = { (const uint8_t *)&output->facts,
						   sizeof(output->facts) } };
	output->sample.sample_id.id = event->ids.items[0];
	output->item = (struct item){ .record = cause,
				      .event = event,
				      .time = wait->sample_id.time,
				      .period = wait->length };
	held_stack_give(stack, &output->item, &output->sample);
	*item = &output->item;
	return NULL;
}

void wait_output_free(struct wait_output *output)
{
	ready_clear(output);
	vector_free(&output->ready);
	held_stack_free(&output->runnable);
}

struct wait *thread_waits_find(const struct thread_waits *waits, uint64_t first, uint64_t last)
{
	for (size_t i = waits->ended.count; i-- > 0;) {
		struct wait *wait = &waits->ended.items[i];

		if (wait->sample_id.time - wait->length <= first)
			return wait->sample_id.time >= last && wait->facts.kind != WAIT_CPU ? wait :
											      NULL;
	}
	return NULL;
}

struct error *thread_waits_carry(struct thread_waits *waits, struct session *session, uint64_t time)
{
	vector_each(wait, &waits->ended)
		TRY(held_stack_carry(&wait->stack, session, time));
	id_map_clear(&waits->sum_by_key);
	vector_each(sum, &waits->sums) {
		TRY(held_stack_carry(&sum->stack, session, time));
		TRY(id_map_set(&waits->sum_by_key, sum_key(sum),
			       (uint32_t)(sum - waits->sums.items)));
	}
	return NULL;
}

void thread_waits_free(struct thread_waits *waits)
{
	vector_each(wait, &waits->ended)
		held_stack_free(&wait->stack);
	vector_each(sum, &waits->sums)
		held_stack_free(&sum->stack);
	vector_free(&waits->ended);
	vector_free(&waits->sums);
	id_map_free(&waits->sum_by_key);
}
