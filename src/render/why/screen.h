/* Builds the screen line by line. No line can be too wide, or hold a control character. */
#pragma once

#include "render/why/why.h"

enum { TIME_WIDTH = 9, PERCENT_WIDTH = 5, MAX_ROWS = 8 };

struct screen {
	const struct why_answer *answer;
	const struct why_context *context;
	size_t max_rows; /* of each list */
	struct output text;
	size_t line_count;
	struct output line; /* the one that is being written */
};

/* These append to the line. */
#define screen_add(screen, ...) output_format(&(screen)->line, __VA_ARGS__)
/* Shortened if it is long, so that it leaves room for others. */
void screen_name(struct screen *screen, const char *name);
/* With three digits and a unit, padded on the left to `width`. */
void screen_time(struct screen *screen, uint64_t time, int width);
/* Takes PERCENT_WIDTH columns. */
void screen_percent(struct screen *screen, uint64_t part, uint64_t whole);
void screen_pad(struct screen *screen, int column);
/* Each name after " <- ", but for one that begins the path. Gives how many fitted. */
size_t screen_path(struct screen *screen, const char *const *names, size_t count, bool begins);
/*
 * Gives at most `max` paths, the largest first, as they would fit from the column on. Those that
 * differ only in what does not fit are one.
 */
size_t screen_fit_paths(const struct why_paths *paths, int column, bool begins,
			struct why_path *fitted, size_t max);
/* "1 thread", "2 threads". */
void screen_count(struct screen *screen, uint64_t count, const char *noun);

/* These end the line. */
void screen_end_line(struct screen *screen);
/* Breaks it at blanks into at most `max_lines`. */
void screen_end_wrapped(struct screen *screen, size_t max_lines);

/* These write whole lines. */
void screen_heading(struct screen *screen, const char *heading);
/* A command of tacho's that shows more of the same recording. */
void screen_command(struct screen *screen, const char *command);
