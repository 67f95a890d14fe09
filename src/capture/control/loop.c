#include "capture/control/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "capture/control/control.h"
#include "kernel/cpu_watch.h"
#include "kernel/proc.h"

/* How often to look where the kernel has no way to wake us. */
#define EXIT_POLL_PERIOD (2 * MILLISECOND)
#define CPU_POLL_PERIOD (20 * MILLISECOND)
#define CPU_CHECK_PERIOD (500 * MILLISECOND)

enum source_kind { FROM_TIMER, FROM_FD, FROM_SIGNALS, FROM_CONTROL, FROM_CPUS, FROM_EXIT };

/* A source is attended to when its fd is readable, and when its deadline has come. */
struct watched {
	enum source_kind kind;
	int tag;
	int fd; /* or -1 */
	uint64_t deadline, period; /* or 0 */
	struct control *control;
	int task; /* 0 once it has exited */
	bool thread;
};

struct loop {
	int epoll;
	/* Deadlines wait in the epoll set with the fds, so neither can starve the other. */
	int timer;
	uint64_t timer_set_to;
	VECTOR(struct watched) sources;
	struct cpu_watch cpus;
};

#define TIMER_INDEX UINT32_MAX

static struct error *epoll_add(struct loop *loop, int fd, uint32_t index)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.u32 = index };

	if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &interest) == 0)
		return NULL;
	if (errno == EPERM)
		return error_hint(
			error_new(ERROR_FAILED, "cannot wait on descriptor %d: it is a file", fd),
			"use a pipe, a FIFO or a socket");
	return error_system(errno, "cannot wait on descriptor %d", fd);
}

struct error *loop_new(struct loop **loop)
{
	AUTO(loop_free) struct loop *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->cpus.uevents = -1;
	made->epoll = epoll_create1(EPOLL_CLOEXEC);
	made->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (made->epoll < 0 || made->timer < 0)
		return error_system(errno, "cannot make an event loop");
	TRY(epoll_add(made, made->timer, TIMER_INDEX));
	*loop = TAKE(made);
	return NULL;
}

static struct error *loop_add(struct loop *loop, struct watched source)
{
	TRY(vector_push(&loop->sources, source));
	return source.fd < 0 ? NULL : epoll_add(loop, source.fd, (uint32_t)loop->sources.count - 1);
}

static void source_silence(struct loop *loop, struct watched *source)
{
	if (source->fd >= 0)
		epoll_ctl(loop->epoll, EPOLL_CTL_DEL, source->fd, NULL);
	if (source->kind == FROM_EXIT)
		cleanup_close(&source->fd);
	source->fd = -1;
	source->deadline = 0;
}

struct error *loop_set_timer(struct loop *loop, int tag, uint64_t deadline, uint64_t period)
{
	struct watched timer = { FROM_TIMER, tag, -1, deadline, period };

	vector_each(source, &loop->sources) {
		if (source->kind == FROM_TIMER && source->tag == tag) {
			*source = timer;
			return NULL;
		}
	}
	return loop_add(loop, timer);
}

struct error *loop_watch_fd(struct loop *loop, int tag, int fd)
{
	return loop_add(loop, (struct watched){ FROM_FD, tag, fd });
}

struct error *loop_watch_signals(struct loop *loop, int fd)
{
	return loop_add(loop, (struct watched){ FROM_SIGNALS, .fd = fd });
}

struct error *loop_watch_control(struct loop *loop, struct control *control)
{
	return loop_add(loop, (struct watched){ FROM_CONTROL, .fd = control->commands,
						.control = control });
}

struct error *loop_watch_cpus(struct loop *loop)
{
	TRY(cpu_watch_open(&loop->cpus));
	uint64_t period = loop->cpus.uevents < 0 ? CPU_POLL_PERIOD : CPU_CHECK_PERIOD;
	return loop_add(loop, (struct watched){ FROM_CPUS, 0, loop->cpus.uevents,
						clock_now() + period, period });
}

/*
 * Only one task of a tag needs watching at a time, since all must exit. Linux has pidfds from 5.3,
 * and for threads from 6.9; a main thread's stays quiet for as long as the other threads run.
 */
static struct error *exit_begin_watching(struct loop *loop, struct watched *source)
{
	struct task_status status;
	bool main_thread =
		source->thread && proc_status(source->task, &status) && status.pid == source->task;

	if (!main_thread)
		source->fd = (int)syscall(SYSCALL_PIDFD_OPEN, source->task,
					  source->thread ? PIDFD_OF_THREAD : 0);
	if (source->fd >= 0)
		return epoll_add(loop, source->fd, (uint32_t)(source - loop->sources.items));
	source->deadline = clock_now();
	source->period = EXIT_POLL_PERIOD;
	return NULL;
}

static struct watched *exit_first_pending(struct loop *loop, int tag)
{
	vector_each(source, &loop->sources) {
		if (source->kind == FROM_EXIT && source->tag == tag && source->task)
			return source;
	}
	return NULL;
}

struct error *loop_watch_exit(struct loop *loop, int tag, int id, bool thread)
{
	bool first = !exit_first_pending(loop, tag);

	TRY(loop_add(loop, (struct watched){ FROM_EXIT, tag, -1, .task = id, .thread = thread }));
	return first ? exit_begin_watching(loop, vector_last(&loop->sources)) : NULL;
}

static struct error *attend_exit(struct loop *loop, struct watched *source, bool *woken)
{
	if (source->fd < 0 && !proc_has_exited(source->task, source->thread))
		return NULL;
	source_silence(loop, source);
	source->task = 0;
	struct watched *next = exit_first_pending(loop, source->tag);
	*woken = !next;
	return next ? exit_begin_watching(loop, next) : NULL;
}

static bool attend_signals(const struct watched *source, struct wake *wake)
{
	struct signalfd_siginfo information;

	if (read(source->fd, &information, sizeof(information)) != sizeof(information))
		return false;
	wake->signal = (int)information.ssi_signo;
	wake->from_terminal = information.ssi_code == SI_KERNEL;
	return true;
}

static bool attend_control(struct loop *loop, struct watched *source, struct wake *wake)
{
	bool whole = control_next(source->control, &wake->command);

	wake->control = source->control;
	source->deadline = control_deadline(source->control);
	if (source->control->commands < 0)
		source_silence(loop, source);
	return whole;
}

static struct error *attend_cpus(struct loop *loop, struct watched *source, struct wake *wake,
				 bool *woken)
{
	struct cpu_change change;

	TRY(cpu_watch_next(&loop->cpus, &change));
	wake->cpu = change.cpu;
	wake->online = change.online;
	*woken = change.cpu >= 0;
	/* There may be more changes than one. */
	if (*woken)
		source->deadline = clock_now();
	return NULL;
}

static struct error *attend(struct loop *loop, struct watched *source, struct wake *wake,
			    bool *woken)
{
	static const enum wake_kind kinds[] = {
		[FROM_TIMER] = WAKE_TIMER,    [FROM_FD] = WAKE_READABLE,
		[FROM_SIGNALS] = WAKE_SIGNAL, [FROM_CONTROL] = WAKE_CONTROL,
		[FROM_CPUS] = WAKE_CPU,	      [FROM_EXIT] = WAKE_EXIT,
	};

	*wake = (struct wake){ .kind = kinds[source->kind], .tag = source->tag };
	switch (source->kind) {
	case FROM_SIGNALS:
		*woken = attend_signals(source, wake);
		return NULL;
	case FROM_CONTROL:
		*woken = attend_control(loop, source, wake);
		return NULL;
	case FROM_CPUS:
		return attend_cpus(loop, source, wake, woken);
	case FROM_EXIT:
		return attend_exit(loop, source, woken);
	default:
		*woken = true;
		return NULL;
	}
}

static struct watched *earliest_source(struct loop *loop)
{
	struct watched *earliest = NULL;

	vector_each(source, &loop->sources) {
		if (source->deadline && (!earliest || source->deadline < earliest->deadline))
			earliest = source;
	}
	return earliest;
}

/* Setting the timer also takes back an expiry that has been dealt with. */
static void timer_set(struct loop *loop, const struct watched *earliest)
{
	uint64_t deadline = earliest ? earliest->deadline : 0;

	if (deadline != loop->timer_set_to)
		timerfd_settime(loop->timer, TFD_TIMER_ABSTIME,
				&(struct itimerspec){ .it_value = time_to_timespec(deadline) },
				NULL);
	loop->timer_set_to = deadline;
}

static void deadline_advance(struct watched *source)
{
	uint64_t late = clock_now() - source->deadline;

	source->deadline = source->period ?
				   source->deadline + (late / source->period + 1) * source->period :
				   0;
}

struct error *loop_wait(struct loop *loop, struct wake *wake)
{
	for (bool woken = false; !woken;) {
		struct watched *source = earliest_source(loop);
		struct epoll_event ready;

		timer_set(loop, source);
		if (TEMP_FAILURE_RETRY(epoll_wait(loop->epoll, &ready, 1, -1)) < 0)
			return error_system(errno, "cannot wait for events");
		if (ready.data.u32 != TIMER_INDEX)
			source = &loop->sources.items[ready.data.u32];
		else if (source)
			deadline_advance(source);
		if (source)
			TRY(attend(loop, source, wake, &woken));
	}
	return NULL;
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	vector_each(source, &loop->sources) {
		if (source->kind == FROM_EXIT)
			cleanup_close(&source->fd);
	}
	cpu_watch_close(&loop->cpus);
	cleanup_close(&loop->timer);
	cleanup_close(&loop->epoll);
	vector_free(&loop->sources);
	free(loop);
}
