/*
 * The one place where a capture waits: on timers, signals, tasks that exit, controllers, CPUs that
 * come and go, and the caller's own fds. The caller pulls one wake at a time. Whatever is
 * watched stays the caller's, and must outlive the loop. One thread.
 */
#pragma once

#include "capture/control/control_parser.h"
#include "capture/open/target.h"

struct control;

enum wake_kind {
	WAKE_TIMER, /* `tag` */
	WAKE_READABLE, /* `tag`; it comes again for as long as the fd stays readable */
	WAKE_SIGNAL, /* `signal`, `from_terminal` */
	WAKE_CONTROL, /* `command`, `control` */
	WAKE_CPU, /* `cpu`, `online` */
	WAKE_EXIT, /* `tag`: the last task with that tag has exited */
};

struct wake {
	enum wake_kind kind;
	int tag;
	int signal;
	bool from_terminal; /* so the whole foreground process group has it */
	struct control_command command;
	struct control *control; /* to acknowledge; NULL if no one waits for that */
	int cpu;
	bool online;
};

struct loop;

MUST_CHECK struct error *loop_new(struct loop **loop);

/*
 * Wakes at `deadline`, by clock_now(), and then every `period` after it unless that is 0. A late
 * wake shifts no later one; periods that were missed altogether are skipped. It replaces the timer
 * that has the same tag, and a deadline of 0 cancels it.
 */
MUST_CHECK struct error *loop_set_timer(struct loop *loop, int tag, uint64_t deadline,
					uint64_t period);
/* A negative fd is not watched. */
MUST_CHECK struct error *loop_watch_fd(struct loop *loop, int tag, int fd);
/* A signalfd that does not block. */
MUST_CHECK struct error *loop_watch_signals(struct loop *loop, int fd);
MUST_CHECK struct error *loop_watch_control(struct loop *loop, struct control *control);
/* Call it before the events are opened, so that no change falls in between. */
MUST_CHECK struct error *loop_watch_cpus(struct loop *loop);
/* A whole process, or one thread. */
MUST_CHECK struct error *loop_watch_exit(struct loop *loop, int tag, int id, bool thread);

MUST_CHECK struct error *loop_wait(struct loop *loop, struct wake *wake);

void loop_free(struct loop *loop);
DEFINE_CLEANUP(struct loop, loop_free)
