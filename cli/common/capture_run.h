/*
 * What every capturing command does around its counters or its sampler: signals, the launched
 * command, controllers, -D and hotplug.
 *
 *	capture_run_open()
 *	for each repetition:
 *		capture_run_prepare(), then capture_run_plan(), counters_open(), counters_start()
 *		capture_run_release(), then the caller's timers and fds on run.loop
 *		capture_run_next() until it gives WAKE_EXIT
 *		capture_run_finish()
 *	capture_run_close()
 *
 * Open the run before any thread is started: it blocks the signals that it takes.
 */
#pragma once

#include "capture/control/loop.h"
#include "capture/open/plan.h"
#include "cli/common/capture_options.h"
#include "kernel/launch.h"

enum run_end {
	RUN_GOING,
	RUN_COMMAND_EXITED,
	RUN_TARGET_EXITED,
	RUN_SIGNALLED, /* SIGINT, SIGTERM, SIGHUP or SIGQUIT, which is in `signal` */
	RUN_STOPPED, /* by the stop command */
};

/* All zeros can be closed. */
struct capture_run {
	struct target target;
	/* The caller may set the words and what becomes of stdio before capture_run_prepare(). */
	struct launch_options launching;
	struct notes notes; /* printed by capture_run_release(), _next() and _finish() */
	bool quiet; /* print no notes */
	bool caller_tells_notes; /* in a form of its own, so those three leave them */
	/*
	 * Ctrl-C is the command's to act on, as it is without tacho: the run ends when that does.
	 */
	bool interrupt_is_commands;

	/* Of this repetition. */
	struct launch *launch; /* NULL without a command */
	struct loop *loop; /* the tags from 0 up are the caller's */
	uint64_t started; /* by clock_now(), just before the release */
	enum run_end end;
	int signal;
	struct launch_result result; /* once it is finished; zeros without a command */

	const struct capture_options *options;
	const struct plan *plan;
	struct run_private *own;
};

/* `words` is the command to launch: NULL or empty if there is none. */
MUST_CHECK struct error *capture_run_open(struct capture_run *run, struct capture_options *options,
					  char *const *words);
/* Makes a new loop, and forks the command, which is held. */
MUST_CHECK struct error *capture_run_prepare(struct capture_run *run);
/* plan_make() with the run's options. The first plan after a prepare answers the controllers. */
MUST_CHECK struct error *capture_run_plan(struct capture_run *run, const struct event_list *events,
					  struct plan *plan);
/* If the command cannot be run, `result.status` is 127 or 126. */
MUST_CHECK struct error *capture_run_release(struct capture_run *run);

/*
 * Gives the caller's timers and fds, WAKE_CPU, WAKE_SIGNAL for SIGUSR2, WAKE_EXIT when the
 * run is over (see `end`), and WAKE_CONTROL for enable, disable and snapshot, whether from a
 * controller, the program or -D. The caller acts on it; the next call prints perf's message and
 * sends the ack. Other commands, and names that no event has, are dealt with here.
 */
MUST_CHECK struct error *capture_run_next(struct capture_run *run, struct wake *wake);
/* Whether a signal that ends runs has come, for between repetitions. It sets `end` and `signal`. */
bool capture_run_interrupted(struct capture_run *run);
/* The CPU time of a command that has exited, with its descendants; otherwise 0. */
uint64_t capture_run_command_time(struct capture_run *run);

/*
 * Ends a command that still runs, with the signal that ended the run or else SIGTERM, waits a
 * little for it, and fills `result`. The status is 0 if the run chose to stop and that killed it.
 */
void capture_run_finish(struct capture_run *run);
/*
 * For the invocation, after that. A failure of tacho's outranks the status of a command that was
 * ended because of it.
 */
int capture_run_status(const struct capture_run *run, bool has_failed);
void capture_run_close(struct capture_run *run);
