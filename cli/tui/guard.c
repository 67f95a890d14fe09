#include "cli/tui/guard.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

static const struct guard *posted;
static atomic_bool resized, asked_to_stop;

static void action_set(int signal, void (*handler)(int))
{
	sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
		  NULL);
}

static void on_fatal(int signal)
{
	UNUSED ssize_t written =
		write(STDOUT_FILENO, posted->reset_sequence, strlen(posted->reset_sequence));

	tcsetattr(posted->terminal, TCSANOW, &posted->modes);
	action_set(signal, SIG_DFL);
	raise(signal);
}

static void on_news(int signal)
{
	int saved = errno;

	atomic_store(signal == SIGTSTP ? &asked_to_stop : &resized, true);
	eventfd_write(posted->wakes, 1);
	errno = saved;
}

static void (*handler_for(int signal))(int)
{
	switch (signal) {
	case SIGWINCH:
	case SIGCONT:
	case SIGTSTP:
		return on_news;
	case SIGCHLD:
	case SIGURG:
	case SIGTTIN:
	case SIGTTOU:
		return SIG_DFL;
	default:
		return on_fatal;
	}
}

static bool action_is(int signal, void (*handler)(int))
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == handler;
}

void guard_post(const struct guard *guard)
{
	posted = guard;
	for (int signal = 1; signal < NSIG; signal++) {
		if (action_is(signal, SIG_DFL))
			action_set(signal, handler_for(signal));
	}
}

enum guard_news guard_take(void)
{
	eventfd_t wakes;

	eventfd_read(posted->wakes, &wakes);
	if (atomic_exchange(&asked_to_stop, false))
		return GUARD_ASKED_TO_STOP;
	return atomic_exchange(&resized, false) ? GUARD_RESIZED : GUARD_NOTHING;
}

void guard_stop(void)
{
	action_set(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	action_set(SIGTSTP, on_news);
}

void guard_lift(void)
{
	for (int signal = 1; signal < NSIG; signal++) {
		if (action_is(signal, handler_for(signal)))
			action_set(signal, SIG_DFL);
	}
}
