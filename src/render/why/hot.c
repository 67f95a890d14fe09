/* The call paths that ran. */
#include "base/text.h"
#include "render/why/parts.h"
#include "wire/chain.h"

/* Below this part of the wall time, one row is enough. */
enum { MINOR_PERCENT = 1, MAX_PATHS = 6, PATH_AT = TIME_WIDTH + PERCENT_WIDTH + 4 };

static void path_write(struct screen *screen, const struct why_path *path, const char *lead)
{
	screen_time(screen, path->time, TIME_WIDTH + 2);
	screen_percent(screen, path->time, why_running(&screen->answer->times));
	screen_add(screen, "  %s", lead);
	screen_path(screen, path->names, path->length, true);
	screen_end_line(screen);
}

static bool is_most(const struct why_answer *answer, const struct why_path *path)
{
	uint64_t unsampled = answer->times.of[WHY_UNSAMPLED];

	return path->time > (why_running(&answer->times) - unsampled) / 2 &&
	       !text_equal(path->names[0], UNSAMPLED_NAME);
}

void why_write_hot_code(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;
	struct why_path paths[MAX_PATHS];
	uint64_t running = why_running(&answer->times);
	size_t max_rows = running < answer->duration / 100 * MINOR_PERCENT ? 1 : MAX_PATHS;
	size_t shown = screen_fit_paths(&answer->hot_paths, PATH_AT, true, paths,
					MIN(max_rows, screen->max_rows));

	screen_heading(screen, "HOT CODE: ");
	if (!answer->running_event) {
		screen_add(screen, "missing. No event of this recording stands for CPU time.");
	} else if (!running) {
		screen_add(screen, "none ran.");
	} else {
		screen_time(screen, running, 0);
		screen_add(screen, " running%s%s",
			   answer->running_is_estimated ? ", by the rate of the samples of " : "",
			   answer->running_is_estimated ? answer->running_event : "");
		screen_add(screen, shown ? "" : ", and no function has 1%% of it");
	}
	screen_end_line(screen);
	/* It only adds something if no single path has most of the time. */
	if (answer->main_path.length && (!shown || !is_most(answer, paths)))
		path_write(screen, &answer->main_path, "all that runs under ");
	for (size_t i = 0; i < shown; i++)
		path_write(screen, &paths[i], "");
	if (answer->hot.count)
		screen_command(screen, "report --no-children --percent-limit 1");
}
