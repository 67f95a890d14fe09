/* Deadlocks, and the locks that cost the most time. */
#include <inttypes.h>

#include "render/why/parts.h"

enum { MAX_LOCKS = 4, MAX_SHARES = 3 };

static void lock_name_write(struct screen *screen, const struct why_lock *lock)
{
	if (lock->name)
		screen_name(screen, lock->name);
	else
		screen_add(screen, "0x%" PRIx64, lock->address);
}

static void thread_write(struct screen *screen, const struct why_thread *thread)
{
	screen_add(screen, "thread %d (", thread->tid);
	screen_name(screen, thread->entry ?: thread->name);
	screen_add(screen, ")");
}

static void link_write(struct screen *screen, const struct why_link *link,
		       const struct why_thread *next)
{
	screen_add(screen, "    ");
	thread_write(screen, link->thread);
	screen_add(screen, " has waited ");
	screen_time(screen, link->time, 0);
	screen_add(screen, " for ");
	if (link->lock)
		lock_name_write(screen, link->lock);
	screen_add(screen, link->lock ? ", held by " : "the end of ");
	thread_write(screen, next);
	screen_end_line(screen);
	for (size_t done = 0, line = 0; done < link->stack.count && line <= screen->max_rows / 4;
	     line++) {
		screen_add(screen, "      ");
		done += screen_path(screen, link->stack.items + done, link->stack.count - done,
				    !done);
		screen_end_line(screen);
	}
}

static void deadlocks_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	size_t room = MAX(screen->max_rows, 2), left_out = 0;

	vector_each(deadlock, &answer->deadlocks) {
		size_t count = deadlock->links.count, shown = MIN(count, room);

		left_out += count - shown;
		room -= shown;
		if (!shown)
			continue;
		screen_add(screen, "  A deadlock of ");
		screen_count(screen, count, "thread");
		screen_add(screen, ":");
		screen_end_line(screen);
		for (size_t i = 0; i < shown; i++)
			link_write(screen, &deadlock->links.items[i],
				   deadlock->links.items[(i + 1) % count].thread);
	}
	if (!left_out)
		return;
	screen_add(screen, "    and ");
	screen_count(screen, left_out, "more deadlocked thread");
	screen_end_line(screen);
}

static void shares_write(struct screen *screen, const char *lead, const struct why_shares *shares)
{
	uint64_t whole = 0;

	vector_each(share, &shares->list)
		whole += share->time;
	for (size_t i = 0; i < MIN(shares->list.count, MAX_SHARES); i++) {
		const struct why_share *share = &shares->list.items[i];

		if (i && share->time < whole / 10)
			break;
		screen_add(screen, "%s", i ? ", " : lead);
		screen_name(screen, share->function);
		if (share->time < whole / 10 * 9)
			screen_add(screen, " %.0f%%", 100 * (double)share->time / (double)whole);
	}
}

static void lock_write(struct screen *screen, const struct why_lock *lock)
{
	screen_time(screen, lock->time, TIME_WIDTH + 2);
	screen_add(screen, "  ");
	lock_name_write(screen, lock);
	if (screen->answer->processes.count > 1)
		screen_add(screen, " of pid %d", lock->pid);
	screen_add(screen, ": ");
	screen_count(screen, lock->count, "wait");
	screen_add(screen, " of ");
	screen_count(screen, lock->waiter_tids.count, "thread");
	shares_write(screen, " in ", &lock->waiters);
	shares_write(screen, "; held in ", &lock->holders);
	if (!lock->holders.list.count && lock->owner) {
		screen_add(screen, "; held by ");
		thread_write(screen, lock->owner);
	}
	screen_end_wrapped(screen, 2);
}

static bool has_lock_wait(const struct why_answer *answer)
{
	vector_each(wait, &answer->waits) {
		if (wait->kind == WAIT_LOCK && wait->busy.count)
			return true;
	}
	return false;
}

void why_write_locks(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	size_t shown = MIN(answer->locks.count, MIN(screen->max_rows, MAX_LOCKS));
	bool has_any = answer->locks.count || answer->deadlocks.count;

	screen_heading(screen, "LOCKS: ");
	if (!answer->has_facts)
		screen_add(screen, "missing. The recording does not say what threads waited for.");
	else if (has_any)
		screen_add(screen, "time lost");
	else if (has_lock_wait(answer))
		screen_add(screen,
			   "see the waits of kind 'lock'. Their locks have no known address.");
	else
		screen_add(screen, "no wait for a mutex was seen.");
	if (shown < answer->locks.count)
		screen_add(screen, " to the first %zu of %zu", shown, answer->locks.count);
	screen_end_line(screen);
	for (size_t i = 0; i < shown; i++)
		lock_write(screen, &answer->locks.items[i]);
	deadlocks_write(screen);
	if (has_any)
		screen_command(screen, answer->has_holders && !answer->deadlocks.count ?
					       "flame -e " LOCK_HELD_EVENT_NAME " -o holders.html" :
					       "flame -e " OFF_CPU_EVENT_NAME
					       " --inverted -o waiters.html");
}
