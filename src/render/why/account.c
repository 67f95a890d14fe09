/* Wall time by group of threads, and by process. */
#include "base/escape.h"
#include "render/why/parts.h"

enum { LABEL_END = 36, CELL_WIDTH = TIME_WIDTH + 5, MAX_PROCESSES = 3 };

static bool state_is_shown(const struct why_answer *answer, enum why_state state)
{
	if (state == WHY_RUNNABLE || state == WHY_BLOCKED)
		return state == WHY_RUNNABLE ? answer->has_runnable : answer->has_blocked;
	if (state == WHY_KERNEL && !answer->has_kernel)
		return answer->times.of[state] > 0;
	return answer->running_event && (state != WHY_UNSAMPLED || answer->times.of[state]);
}

static void heading_write(struct screen *screen)
{
	static const char *const names[WHY_STATE_COUNT] = {
		[WHY_USER] = "running: user",  [WHY_KERNEL] = "kernel",
		[WHY_UNSAMPLED] = "unsampled", [WHY_RUNNABLE] = "waits for CPU",
		[WHY_BLOCKED] = "blocked",
	};

	screen_heading(screen, screen->answer->has_blocked ? "WALL TIME" : "CPU TIME");
	screen_pad(screen, LABEL_END);
	screen_add(screen, "%*s", TIME_WIDTH, "total");
	for (enum why_state state = 0; state < WHY_STATE_COUNT; state++) {
		if (state_is_shown(screen->answer, state))
			screen_add(screen, " %*s", CELL_WIDTH, names[state]);
	}
	screen_end_line(screen);
}

/* The line holds the row's label. */
static void times_write(struct screen *screen, size_t thread_count, const struct why_times *times)
{
	AUTO_OUTPUT struct output label = screen->line, count = { 0 };

	if (thread_count > 1)
		output_format(&count, " x%zu", thread_count);
	screen->line = (struct output){ .failure = label.failure };
	screen_add(screen, "  ");
	escape_clipped(&screen->line, output_string(&label), LABEL_END - 2 - (int)count.size);
	screen_add(screen, "%s", output_string(&count));
	screen_pad(screen, LABEL_END);
	screen_time(screen, why_wall(times), TIME_WIDTH);
	for (enum why_state state = 0; state < WHY_STATE_COUNT; state++) {
		if (!state_is_shown(screen->answer, state))
			continue;
		screen_time(screen, times->of[state], TIME_WIDTH + 1);
		screen_percent(screen, times->of[state], why_wall(times));
	}
	screen_end_line(screen);
}

static void groups_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	bool has_idle = answer->groups.count && vector_last(&answer->groups)->is_idle;
	size_t busy_count = answer->groups.count - has_idle;
	size_t shown = busy_count <= screen->max_rows + 1 ? busy_count : screen->max_rows;
	struct why_group others = { 0 };

	for (size_t i = 0; i < busy_count; i++) {
		const struct why_group *group = &answer->groups.items[i];

		if (i >= shown) {
			others.thread_count += group->thread_count;
			why_times_add(&others.times, &group->times);
			continue;
		}
		screen_add(screen, "%s", group->name);
		if (group->entry)
			screen_add(screen, " (%s)", group->entry);
		times_write(screen, group->thread_count, &group->times);
	}
	if (others.thread_count) {
		screen_add(screen, "other threads");
		times_write(screen, others.thread_count, &others.times);
	}
	if (has_idle) {
		screen_add(screen, "idle throughout");
		times_write(screen, vector_last(&answer->groups)->thread_count,
			    &vector_last(&answer->groups)->times);
	}
}

static void limit_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;

	if (!answer->cpu_limit)
		return;
	screen_add(screen,
		   "  Its cgroup is limited to %g CPUs (cpu.max), and was throttled during ",
		   answer->cpu_limit / 1000.0);
	screen_time(screen, answer->throttled_time, 0);
	screen_add(screen, " of the waits for a CPU.");
	screen_end_line(screen);
}

static void processes_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	size_t shown = MIN(answer->processes.count, MIN(screen->max_rows, MAX_PROCESSES));

	if (answer->program_count < 2)
		return;
	screen_add(screen, "  The longest processes, less their waits for children:");
	screen_end_line(screen);
	for (size_t i = 0; i < shown && answer->processes.items[i].time; i++) {
		const struct why_process *process = &answer->processes.items[i];

		screen_time(screen, process->time, TIME_WIDTH + 2);
		screen_add(screen, "  pid %-7d  %s", process->pid, process->command);
		screen_end_line(screen);
	}
}

void why_write_account(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;

	heading_write(screen);
	groups_write(screen);
	limit_write(screen);
	processes_write(screen);
	if (!answer->has_runnable) {
		screen_add(screen, "  Missing: time waiting for a CPU%s. Record with %s.",
			   answer->has_blocked ? "" : ", and time blocked",
			   screen->context->is_served ? "'tacho serve --off-cpu'" :
							"'tacho why' or 'tacho record --off-cpu'");
		screen_end_line(screen);
	}
	screen_command(screen, answer->has_blocked ? "report --wall --no-children -g none -s pid" :
						     "report --no-children -g none -s pid");
}
