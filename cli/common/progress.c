#include "cli/common/progress.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/common/message.h"

#define FIRST_DELAY (400 * MILLISECOND)
#define REDRAW_DELAY (100 * MILLISECOND)
#define ERASE_TO_END "\033[K"

/* The line must not wrap, or a carriage return would no longer reach its start. */
enum { LABEL_WIDTH = 32, BAR_WIDTH = 24 };

/* A job in the background would draw over the shell's prompt. */
static bool terminal_is_ours(void)
{
	const char *terminal = getenv("TERM");

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(terminal && text_equal(terminal, "dumb"));
}

struct progress progress_start(const char *label)
{
	return (struct progress){ .label = terminal_is_ours() ? label : NULL,
				  .due = clock_now() + FIRST_DELAY };
}

static void bar_write(struct output *output, double share)
{
	int filled = (int)(share * BAR_WIDTH);

	output_text(output, " [");
	output_repeat(output, '#', filled);
	output_repeat(output, '.', BAR_WIDTH - filled);
	output_format(output, "] %3d%%", (int)(share * 100));
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	if (!progress->label || clock_now() < progress->due)
		return;
	AUTO_OUTPUT struct output output = output_to(STDERR_FILENO, "stderr");

	output_char(&output, '\r');
	escape_clipped(&output, progress->label, LABEL_WIDTH);
	if (total)
		bar_write(&output, (double)MIN(done, total) / (double)total);
	else
		output_format(&output, " %.1f MB", (double)done / 1e6);
	output_text(&output, ERASE_TO_END);
	error_free(output_flush(&output));
	progress->shown = true;
	progress->due = clock_now() + REDRAW_DELAY;
}

void progress_of_download(const char *name, uint64_t done, uint64_t total)
{
	/* The two recordings of a diff may download side by side. */
	static _Thread_local struct progress progress;
	static _Thread_local char label[LABEL_WIDTH + 1];

	if (!name) {
		progress_clear(&progress);
		label[0] = '\0';
		return;
	}
	if (!label[0]) {
		snprintf(label, sizeof(label), "debuginfod: %s", name);
		progress = progress_start(label);
	}
	progress_update(&progress, done, total);
	if (!progress.label && clock_now() >= progress.due) {
		message_line("asking debuginfod for %s", name);
		progress.due = UINT64_MAX;
	}
}

void progress_clear(struct progress *progress)
{
	AUTO_OUTPUT struct output output = output_to(STDERR_FILENO, "stderr");

	if (progress->shown)
		output_text(&output, "\r" ERASE_TO_END);
	error_free(output_flush(&output));
	progress->shown = false;
}
