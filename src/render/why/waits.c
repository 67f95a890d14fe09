/* The table of waits, and the line of the idle threads. */
#include <inttypes.h>

#include "base/text.h"
#include "render/why/parts.h"

enum { COUNT_WIDTH = 8, KIND_WIDTH = 10, CALLERS_AT = 13, MAX_CALLERS = 3, IDLE_LINES = 3 };

/* The answer is in the order of all waits, and the table in that of the threads that are not idle.
 */
static const struct why_wait *wait_after(const struct why_answer *answer,
					 const struct why_wait *last)
{
	const struct why_wait *next = NULL;

	vector_each(wait, &answer->waits) {
		bool follows = !last || wait->busy.total < last->busy.total ||
			       (wait->busy.total == last->busy.total && wait > last);

		if (follows && wait->busy.count && (!next || wait->busy.total > next->busy.total))
			next = wait;
	}
	return next;
}

static void callers_write(struct screen *screen, const struct why_wait *wait)
{
	const struct why_wait *largest = wait_after(screen->answer, NULL);
	struct why_path paths[MAX_ROWS];
	size_t shown =
		screen_fit_paths(&wait->callers, CALLERS_AT - 2 + PERCENT_WIDTH, false, paths,
				 MIN(screen->max_rows, wait == largest ? MAX_ROWS : MAX_CALLERS));
	size_t line_size = screen->line.size;
	/* Only waits that matter get lines for their callers. */
	bool is_minor = wait->busy.total < largest->busy.total / 10;

	if (shown == 1 && paths[0].time > wait->busy.total / 10 * 9) {
		if (screen_path(screen, paths->names, paths->length, false) == paths->length ||
		    is_minor)
			shown = 0;
		else
			screen->line.size = line_size;
	}
	screen_end_line(screen);
	for (size_t i = 0; i < shown && !is_minor; i++) {
		const struct why_path *path = &paths[i];

		screen_pad(screen, CALLERS_AT - 2);
		screen_percent(screen, path->time, wait->busy.total);
		screen_path(screen, path->names, path->length, false);
		screen_end_line(screen);
	}
}

static void function_write(struct screen *screen, const struct why_wait *wait)
{
	if (wait->call) {
		screen_name(screen, wait->call);
		screen_add(screen, " <- ");
	}
	screen_name(screen, wait->function);
}

static void wait_write(struct screen *screen, const struct why_wait *wait)
{
	const struct distribution *waits = &wait->busy;

	screen_add(screen, wait->estimated_time > waits->total / 10 ? " ~" : "  ");
	screen_time(screen, waits->total, TIME_WIDTH);
	screen_add(screen, " %*" PRIu64, COUNT_WIDTH, waits->count);
	screen_time(screen, distribution_percentile(waits, 50), TIME_WIDTH);
	screen_time(screen, distribution_percentile(waits, 99), TIME_WIDTH);
	screen_time(screen, waits->max, TIME_WIDTH);
	screen_add(screen, "  %-*s  ", KIND_WIDTH, wait_kind_name(wait->kind));
	function_write(screen, wait);
	callers_write(screen, wait);
}

static void others_write(struct screen *screen, const struct why_wait *first)
{
	uint64_t time = 0, count = 0, places = 0;

	vector_each(wait, &screen->answer->waits) {
		if (wait->busy.total > first->busy.total || !wait->busy.count ||
		    (wait->busy.total == first->busy.total && wait < first))
			continue;
		time += wait->busy.total;
		count += wait->busy.count;
		places++;
	}
	screen_time(screen, time, TIME_WIDTH + 2);
	screen_add(screen, " %*" PRIu64 "  in ", COUNT_WIDTH, count);
	screen_count(screen, places, "other place");
	screen_end_line(screen);
}

/* The first caller with a name that no other of the paths has at that depth, or NULL. */
static const char *own_caller(const struct why_paths *paths, const struct why_path *path)
{
	size_t depth = 0;

	vector_each(other, &paths->list) {
		size_t shared = 0;

		while (other != path && shared < MIN(path->length, other->length) &&
		       other->names[shared] == path->names[shared])
			shared++;
		depth = MAX(depth, shared);
	}
	depth += depth < path->length && text_equal(path->names[depth], WHY_UNNAMED);
	return depth < path->length ? path->names[depth] : NULL;
}

/* Threads that rest and one that is stuck may differ only in how they came to the function. */
static void idle_callers_write(struct screen *screen, const struct why_paths *paths)
{
	const char *separator = ", for ";

	for (size_t i = 0; paths->list.count > 1 && i < MIN(paths->list.count, MAX_ROWS); i++) {
		const char *caller = own_caller(paths, &paths->list.items[i]);

		if (!caller)
			continue;
		screen_add(screen, "%s", separator);
		screen_name(screen, caller);
		separator = ", ";
	}
}

static void idle_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	const char *separator = ", in ";

	if (!answer->groups.count || !vector_last(&answer->groups)->is_idle)
		return;
	const struct why_group *idle = vector_last(&answer->groups);
	screen_add(screen, "  Idle throughout: ");
	screen_count(screen, idle->thread_count, "thread");
	vector_each(wait, &answer->waits) {
		/* An idle thread may also have had a short wait elsewhere. */
		if (wait->all.total - wait->busy.total <= answer->duration / 2)
			continue;
		screen_add(screen, "%s", separator);
		function_write(screen, wait);
		screen_add(screen, " (%s", wait_kind_name(wait->kind));
		idle_callers_write(screen, &wait->idle_callers);
		screen_add(screen, ")");
		separator = ", ";
	}
	screen_end_wrapped(screen, MIN(screen->max_rows, IDLE_LINES));
}

void why_write_waits(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	const struct why_wait *wait = wait_after(answer, NULL);

	screen_heading(screen, "WAITS");
	if (!answer->has_blocked)
		screen_add(screen,
			   ": missing. The recording has no event for them, as --off-cpu adds.");
	else if (!wait)
		screen_add(screen, ": none.");
	else
		screen_add(screen, " total %*s%*s%*s%*s  %-*s  function <- callers", COUNT_WIDTH,
			   "count", TIME_WIDTH, "median", TIME_WIDTH, "p99", TIME_WIDTH, "longest",
			   KIND_WIDTH, "kind");
	screen_end_line(screen);
	for (size_t row = 0; wait && row < screen->max_rows; row++, wait = wait_after(answer, wait))
		wait_write(screen, wait);
	if (wait)
		others_write(screen, wait);
	idle_write(screen);
	if (answer->waits.count)
		screen_command(screen, "flame -e " OFF_CPU_EVENT_NAME " -o waits.html");
}
