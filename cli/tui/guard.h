/*
 * The signals of a process that has taken over a terminal. One that kills the process first gives
 * the terminal back; a resize or a request to stop is left for the main thread. One at a time.
 */
#pragma once

#include <termios.h>

#include "base/error.h"

/* Restores the terminal without ncurses, which a signal handler must not call. */
struct guard {
	int terminal;
	struct termios modes;
	char reset_sequence[256]; /* control sequences */
	int wakes; /* an eventfd, written when guard_take() has news */
};

enum guard_news { GUARD_NOTHING, GUARD_RESIZED, GUARD_ASKED_TO_STOP };

/* Signals that are ignored or handled already stay so. The guard must last until it is lifted. */
void guard_post(const struct guard *guard);
enum guard_news guard_take(void);
/* Stops the process as Ctrl-Z would have, and returns when it is continued. */
void guard_stop(void);
void guard_lift(void);
