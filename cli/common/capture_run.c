#include "cli/common/capture_run.h"

#include <malloc.h>

#include "base/clock.h"
#include "capture/control/control_socket.h"
#include "cli/common/busy_children.h"
#include "cli/common/capture_text.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "cli/common/signals.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"

/* How long a command has to act on a signal. */
#define GRACE (2 * SECOND)
#define SHORT_GRACE (250 * MILLISECOND)

enum { TAG_DELAY = -1, TAG_TARGET = -2 };

struct run_private {
	struct signals signals;
	struct rlimit fd_limit; /* as it was found */
	struct control control;
	struct control_socket control_socket;
	const char *environment[2];

	/* Of this repetition. */
	struct busy_children children;
	size_t switches_done;
	bool command_has_signal; /* the terminal sent it to the command as well */
	bool interrupted; /* by a Ctrl-C that was left to the command */
	struct wake unanswered; /* a WAKE_CONTROL that the caller is acting on */
};

static void report_changes(struct capture_run *run)
{
	if (!run->quiet && !run->caller_tells_notes)
		message_notes(&run->notes);
}

static struct error *target_remark(struct capture_run *run)
{
	AUTO_NUMBER_SET struct number_set online = { 0 }, offline = { 0 };
	AUTO_OUTPUT struct output list = { 0 };
	const struct capture_options *options = run->options;

	if (run->target.kind != TARGET_CPUS && run->target.kind != TARGET_ALL_THREADS &&
	    (options->all_cpus || options->cpus))
		notes_add_as(&run->notes, NOTE_INFO, NULL, "%s has no effect beside -p, -t or -u",
			     options->cpus ? "-C" : "-a");
	if (run->target.cpus.numbers.count)
		TRY(topology_online_cpus(&online));
	vector_each(cpu, &run->target.cpus.numbers) {
		if (!number_set_has(&online, *cpu))
			TRY(number_set_add(&offline, *cpu));
	}
	number_set_write(&offline, &list);
	if (offline.numbers.count)
		notes_add_as(&run->notes, NOTE_INFO, NULL, "offline at the start: CPU %s",
			     output_string(&list));
	return NULL;
}

struct error *capture_run_open(struct capture_run *run, struct capture_options *options,
			       char *const *words)
{
	/* Left to raise this, glibc puts the large tables of each generation in its heap, which
	 * fragments. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);

	struct run_private *own = run->own = calloc(1, sizeof(*own));

	TRY_ALLOCATE(own);
	own->signals.fd = -1;
	own->control = CONTROL_NONE;
	own->control_socket = CONTROL_SOCKET_NONE;
	run->options = options;
	options->program = words ? words[0] : NULL;
	run->launching.words = words && words[0] ? words : NULL;
	TRY(capture_options_target(options, run->launching.words != NULL, &run->target));
	TRY(target_remark(run));
	if (options->control)
		TRY(control_open(&own->control, options->control));
	getrlimit(RLIMIT_NOFILE, &own->fd_limit);
	run->launching.fd_limit = &own->fd_limit;
	fds_raise_limit();
	signals_restore_in(&own->signals, &run->launching);
	return signals_take(&own->signals);
}

static void repetition_clear(struct capture_run *run)
{
	loop_free(TAKE(run->loop));
	launch_free(TAKE(run->launch));
	control_socket_close(&run->own->control_socket);
	busy_children_free(&run->own->children);
	run->own->switches_done = 0;
	run->own->unanswered = (struct wake){ 0 };
	run->plan = NULL;
	run->started = 0;
	run->end = RUN_GOING;
	run->result = (struct launch_result){ 0 };
}

static struct error *command_fork(struct capture_run *run)
{
	struct run_private *own = run->own;
	struct launch_options launching = run->launching;
	const struct delay *delay = &run->options->delay;

	if (delay->start_disabled && !delay->switches.count) {
		TRY(control_socket_open(&own->control_socket));
		own->environment[0] = own->control_socket.variable;
		launching.environment = own->environment;
		launching.inherited = own->control_socket.inherited;
	}
	TRY(launch_prepare(&launching, &run->launch));
	cleanup_close(&own->control_socket.inherited);
	if (run->target.kind != TARGET_COMMAND)
		return NULL;
	run->target.ids.numbers.count = 0;
	return number_set_add(&run->target.ids, launch_pid(run->launch));
}

/* With a command beside them, as in "-p PID sleep 10", whichever ends first ends the run. */
static struct error *watch_target(struct capture_run *run)
{
	AUTO_NUMBER_SET struct number_set pids = { 0 };
	bool threads = run->target.kind == TARGET_THREADS;
	struct target named = { run->target.kind, run->target.ids };

	if (run->target.kind == TARGET_PROCESSES)
		TRY(target_processes(&named, &pids));
	vector_each(id, threads ? &run->target.ids.numbers : &pids.numbers)
		TRY(loop_watch_exit(run->loop, TAG_TARGET, *id, threads));
	return NULL;
}

struct error *capture_run_prepare(struct capture_run *run)
{
	repetition_clear(run);
	if (run->launching.words)
		TRY(command_fork(run));
	TRY(loop_new(&run->loop));
	TRY(loop_watch_signals(run->loop, run->own->signals.fd));
	TRY(loop_watch_control(run->loop, &run->own->control));
	TRY(loop_watch_control(run->loop, &run->own->control_socket.control));
	TRY(loop_watch_cpus(run->loop));
	TRY(busy_children_start(&run->own->children, &run->target));
	return watch_target(run);
}

struct error *capture_run_plan(struct capture_run *run, const struct event_list *events,
			       struct plan *plan)
{
	const struct capture_options *options = run->options;

	run->plan = run->plan ?: plan;
	return plan_make(plan, events, &run->target,
			 &(struct plan_options){
				 .start_disabled = options->delay.start_disabled,
				 .all_user = options->all_user,
				 .all_kernel = options->all_kernel,
				 .notes = &run->notes,
				 .trace = options->verbose >= 2 ? capture_trace_open : NULL });
}

static struct error *delay_schedule(struct capture_run *run)
{
	const struct delay *delay = &run->options->delay;
	size_t next = run->own->switches_done;

	if (next == delay->switches.count)
		return NULL;
	return loop_set_timer(run->loop, TAG_DELAY, run->started + delay->switches.items[next], 0);
}

struct error *capture_run_release(struct capture_run *run)
{
	report_changes(run);
	if (run->options->delay.start_disabled && !run->quiet)
		message_line("Events disabled");
	run->started = clock_now();
	struct error *error = run->launch ? launch_release(run->launch) : NULL;
	if (!error)
		return delay_schedule(run);
	run->result = *launch_result(run->launch);
	run->end = RUN_COMMAND_EXITED;
	return error;
}

static void acknowledge(struct capture_run *run, const struct wake *wake)
{
	if (wake->control && !control_acknowledge(wake->control))
		notes_add(&run->notes, "read 'ack' after each command, or name no channel for acks",
			  "the controller does not read its acks, so some are dropped");
}

static void answer(struct capture_run *run)
{
	struct wake wake = run->own->unanswered;
	const char *state = wake.command.verb == CONTROL_ENABLE ? "enabled" : "disabled";

	run->own->unanswered = (struct wake){ 0 };
	if (wake.kind != WAKE_CONTROL)
		return;
	/* A program may steer thousands of times, and knows when it does. */
	bool reported = !run->quiet && wake.command.verb != CONTROL_SNAPSHOT &&
			wake.control != &run->own->control_socket.control;
	if (reported && wake.command.argument)
		message_line("Event %s %s", wake.command.argument, state);
	else if (reported)
		message_line("Events %s", state);
	acknowledge(run, &wake);
}

/* Says whether the command is the caller's to act on. */
static bool take_command(struct capture_run *run, const struct wake *wake)
{
	const char *argument = wake->command.argument;

	switch (wake->command.verb) {
	case CONTROL_UNKNOWN:
		message_error(error_hint(
			error_new(ERROR_USAGE, "unknown control command '%s'", argument),
			"the commands are enable, disable, evlist, snapshot, ping and stop"));
		return false;
	case CONTROL_ENABLE:
	case CONTROL_DISABLE:
		if (!argument || (run->plan && plan_has_event(run->plan, argument)))
			return true;
		message_line("failed: can't find '%s' event", argument);
		break;
	case CONTROL_EVLIST:
		if (run->plan && !capture_list_events(run->plan, argument))
			message_line("failed: wrong command");
		break;
	case CONTROL_SNAPSHOT:
		return true;
	case CONTROL_STOP:
		run->end = RUN_STOPPED;
		break;
	case CONTROL_PING:
		break;
	}
	acknowledge(run, wake);
	return false;
}

static void take_signal(struct capture_run *run, int signal)
{
	if (signal == SIGCHLD && run->launch && run->end == RUN_GOING &&
	    launch_result(run->launch)) {
		run->end = RUN_COMMAND_EXITED;
		signal = run->own->interrupted ? SIGINT : 0;
	}
	if (signal_ends_run(signal)) {
		run->end = RUN_SIGNALLED;
		run->signal = signal;
	}
}

/* A terminal signals a process group, but its hang-up goes to the session's leader alone. */
static bool command_got_signal(const struct capture_run *run, const struct wake *wake)
{
	return run->launch && wake->from_terminal && wake->signal != SIGHUP &&
	       getpgid(launch_pid(run->launch)) == getpgrp();
}

/* Handles the wakes that concern the run itself. Gives whether the caller needs the wake. */
static bool take_wake(struct capture_run *run, struct wake *wake)
{
	if (wake->kind == WAKE_TIMER && wake->tag == TAG_DELAY) {
		bool on = run->own->switches_done++ % 2 == 0;

		*wake = (struct wake){ WAKE_CONTROL,
				       .command.verb = on ? CONTROL_ENABLE : CONTROL_DISABLE };
		notes_add_error(&run->notes, delay_schedule(run));
	}
	switch (wake->kind) {
	case WAKE_CONTROL:
		if (!take_command(run, wake))
			return false;
		run->own->unanswered = *wake;
		return true;
	case WAKE_SIGNAL:
		run->own->command_has_signal = command_got_signal(run, wake);
		if (run->interrupt_is_commands && run->own->command_has_signal &&
		    wake->signal == SIGINT)
			run->own->interrupted = true;
		else
			take_signal(run, wake->signal);
		return wake->signal == SIGUSR2;
	case WAKE_EXIT:
		run->end = RUN_TARGET_EXITED;
		return false;
	default:
		return true;
	}
}

struct error *capture_run_next(struct capture_run *run, struct wake *wake)
{
	answer(run);
	while (run->end == RUN_GOING) {
		report_changes(run);
		TRY(loop_wait(run->loop, wake));
		if (take_wake(run, wake))
			return NULL;
	}
	*wake = (struct wake){ .kind = WAKE_EXIT };
	return NULL;
}

bool capture_run_interrupted(struct capture_run *run)
{
	for (int signal; (signal = signals_next(&run->own->signals, 0));)
		take_signal(run, signal);
	return run->end == RUN_SIGNALLED;
}

/* One more signal means that the user will wait no longer, or that timeout(1) sent its two. */
static const struct launch_result *command_await(struct capture_run *run)
{
	uint64_t deadline = clock_now() + GRACE;

	while (!launch_result(run->launch) && clock_now() < deadline) {
		int signal = signals_next(&run->own->signals, deadline);

		take_signal(run, signal);
		if (signal_ends_run(signal))
			deadline = MIN(deadline, clock_now() + SHORT_GRACE);
	}
	return launch_result(run->launch);
}

static void command_end(struct capture_run *run)
{
	int signal = run->end == RUN_SIGNALLED ? run->signal : SIGTERM;
	bool chosen = run->end != RUN_SIGNALLED && !launch_result(run->launch);

	if (run->end != RUN_SIGNALLED || !run->own->command_has_signal)
		launch_signal(run->launch, signal);
	/* A command that is stopped would not act on it. */
	launch_signal(run->launch, SIGCONT);
	const struct launch_result *result = command_await(run);
	if (!result && signal != SIGTERM) {
		launch_signal(run->launch, SIGTERM);
		result = command_await(run);
	}
	if (result) {
		run->result = *result;
	} else {
		notes_add(&run->notes, NULL,
			  "the command has not ended on SIGTERM: it runs on as pid %d",
			  launch_pid(run->launch));
		run->result.status = chosen ? EXIT_OK : EXIT_SIGNAL_BASE + signal;
	}
	if (chosen && run->result.signal == SIGTERM)
		run->result.status = run->result.signal = 0;
}

uint64_t capture_run_command_time(struct capture_run *run)
{
	const struct launch_result *result = run->launch ? launch_result(run->launch) : NULL;

	if (!result)
		return 0;
	return time_from_timeval(result->usage.ru_utime) +
	       time_from_timeval(result->usage.ru_stime);
}

void capture_run_finish(struct capture_run *run)
{
	answer(run);
	/* A program that waits for an ack must not wait for good. */
	control_socket_close(&run->own->control_socket);
	if (run->launch && run->started)
		command_end(run);
	busy_children_describe(&run->own->children, &run->notes);
	report_changes(run);
}

int capture_run_status(const struct capture_run *run, bool has_failed)
{
	int status = run->result.status;

	return !has_failed || status == EXIT_CANNOT_RUN || status == EXIT_NOT_FOUND ? status :
										      EXIT_OK;
}

void capture_run_close(struct capture_run *run)
{
	if (run->own) {
		repetition_clear(run);
		control_close(&run->own->control);
		cleanup_close(&run->own->signals.fd);
		free(TAKE(run->own));
	}
	target_free(&run->target);
	notes_free(&run->notes);
}
