/* The user's terminal as lines to paint and keys to read. One at a time, and one thread. */
#pragma once

#include "base/error.h"

/* A press is one of these, or else a byte. */
enum press {
	PRESS_NONE = 0,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\r',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x100,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
	PRESS_HANG_UP, /* the terminal is gone */
};

enum tone { TONE_PLAIN, TONE_HOT, TONE_WARM, TONE_SOURCE, TONE_BOLD, TONE_BAR, TONE_COUNT };

struct stroke {
	const char *text; /* any bytes */
	enum tone tone;
	int toned; /* the number of columns that take the tone; 0 for the whole line */
	int shift; /* the number of columns that are off the left edge */
};

struct extent {
	int rows, columns;
};

struct terminal;

/* Draws on stdout. Keys come from stdin, or from the controlling terminal if that is a pipe. */
MUST_CHECK struct error *terminal_open(struct terminal **terminal);
/*
 * For a command that can also print text. Gives no terminal if stdout is none, or after telling why
 * it cannot be used; with `insists`, those are errors.
 */
MUST_CHECK struct error *terminal_offer(bool insists, struct terminal **terminal);

/* Readable when terminal_read() has something to do. */
int terminal_fd(const struct terminal *terminal);
/* Never waits. Deals with resizes and Ctrl-Z, so the screen is to be painted after it. */
int terminal_read(struct terminal *terminal);

struct extent terminal_extent(const struct terminal *terminal);
/* Replaces a line. What does not fit on the screen is left out. */
void terminal_paint(struct terminal *terminal, int row, struct stroke stroke);
MUST_CHECK struct error *terminal_show(struct terminal *terminal);

void terminal_close(struct terminal *terminal);
DEFINE_CLEANUP(struct terminal, terminal_close)
