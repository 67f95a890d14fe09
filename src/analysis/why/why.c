#include "analysis/why/why.h"

#include "analysis/why/parts.h"
#include "session/event_kind.h"
#include "session/symbolize.h"

struct error *why_open(struct session *session, struct time_span span, struct why **why)
{
	TRY_ALLOCATE(*why = calloc(1, sizeof(**why)));
	tally_init(&(*why)->tally, session, span);
	(*why)->stacks.tally = &(*why)->tally;
	return NULL;
}

struct error *why_add(struct why *why, const struct item *item)
{
	return tally_add(&why->tally, item);
}

static void recording_describe(const struct tally *tally, struct why_answer *answer)
{
	const struct recorded_event *running = tally->running_event;

	answer->running_event = running ? running->name : NULL;
	answer->running_is_estimated = running && !recorded_is_clock(running);
	answer->has_kernel = running && !running->attr.exclude_kernel;
	vector_each(event, &tally->session->recording->events) {
		answer->has_blocked |= recorded_is_off_cpu(*event);
		answer->has_runnable |= recorded_is_runnable(*event);
	}
	vector_each(row, &tally->rows)
		answer->has_holders |= row->key.kind == ROW_HELD;
	answer->has_facts = tally->has_facts || answer->has_runnable;
	answer->duration = tally->seen.last - tally->seen.first;
	answer->cpu_limit = tally->cpu_limit;
	answer->throttled_time = tally->throttled_time;
}

struct error *why_finish(struct why *why, const struct why_answer **answer)
{
	TRY(tally_finish(&why->tally));
	TRY(names_prepare(why->tally.session, NAMES_SOURCE));
	recording_describe(&why->tally, &why->answer);
	TRY(why_share_uncaught(why));
	TRY(why_find_runtime_waits(why));
	TRY(why_find_threads(why));
	TRY(why_find_locks(why));
	TRY(why_find_deadlocks(why));
	/* Only now is it known which threads are idle. */
	TRY(why_find_groups(why));
	TRY(why_find_processes(why));
	TRY(why_find_hot_code(why));
	TRY(why_find_main_path(why));
	TRY(why_find_waits(why));
	*answer = &why->answer;
	return NULL;
}

static void answer_free(struct why_answer *answer)
{
	vector_each(wait, &answer->waits) {
		distribution_free(&wait->all);
		distribution_free(&wait->busy);
		vector_free(&wait->callers.list);
		vector_free(&wait->idle_callers.list);
	}
	vector_each(lock, &answer->locks) {
		vector_free(&lock->waiters.list);
		vector_free(&lock->holders.list);
		vector_free(&lock->waiter_tids);
	}
	vector_each(deadlock, &answer->deadlocks) {
		vector_each(link, &deadlock->links)
			vector_free(&link->stack);
		vector_free(&deadlock->links);
	}
	vector_free(&answer->threads);
	vector_free(&answer->groups);
	vector_free(&answer->processes);
	vector_free(&answer->hot);
	vector_free(&answer->hot_paths.list);
	vector_free(&answer->waits);
	vector_free(&answer->locks);
	vector_free(&answer->deadlocks);
}

void why_close(struct why *why)
{
	if (!why)
		return;
	answer_free(&why->answer);
	named_stacks_free(&why->stacks);
	tally_free(&why->tally);
	vector_free(&why->threads);
	vector_free(&why->locks);
	arena_free(&why->texts);
	free(why);
}
