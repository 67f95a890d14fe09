/*
 * The signals of a capturing command. They are blocked and read from an fd, so that no
 * handler ever runs, and a launched program gets them as tacho found them.
 */
#pragma once

#include "kernel/launch.h"

struct signals {
	int fd; /* a signalfd that does not block */
	sigset_t mask_before;
	sigset_t were_default, were_ignored; /* of those whose disposition was changed */
};

/* For the rest of the process's life. Call it before any thread is started. */
MUST_CHECK struct error *signals_take(struct signals *signals);
void signals_restore_in(const struct signals *signals, struct launch_options *launching);
/* A new fd that is readable while a signal that ends runs waits to be read, or -1. */
int signals_watch_ending(void);
/* Waits for the next one until `deadline`, by clock_now(). 0 if none came. */
int signals_next(const struct signals *signals, uint64_t deadline);

/* Ends this process by the signal's default action. */
void signals_die_by(int number);

static inline bool signal_ends_run(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}
