#include "cli/common/signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>

#include "base/clock.h"

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void set_ignored(struct signals *signals, int signal, bool ignored)
{
	if (is_ignored(signal) == ignored)
		return;
	sigaction(signal, &(struct sigaction){ .sa_handler = ignored ? SIG_IGN : SIG_DFL }, NULL);
	sigaddset(ignored ? &signals->were_default : &signals->were_ignored, signal);
}

struct error *signals_take(struct signals *signals)
{
	/* A script's background job has SIGINT ignored, yet is ended by one, as perf is. */
	static const int wanted[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR2, SIGCHLD };
	sigset_t taken;

	sigemptyset(&signals->were_default);
	sigemptyset(&signals->were_ignored);
	/* A closed pipe or a file size limit is an error to report, with the results kept safe. */
	set_ignored(signals, SIGPIPE, true);
	set_ignored(signals, SIGXFSZ, true);
	/* While it is ignored, the kernel throws a child's status away. */
	set_ignored(signals, SIGCHLD, false);

	sigemptyset(&taken);
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		sigaddset(&taken, wanted[i]);
	/* nohup means it. */
	if (!is_ignored(SIGHUP))
		sigaddset(&taken, SIGHUP);
	sigprocmask(SIG_BLOCK, &taken, &signals->mask_before);
	signals->fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd < 0 ? error_system(errno, "cannot take signals") : NULL;
}

void signals_restore_in(const struct signals *signals, struct launch_options *launching)
{
	launching->signal_mask = &signals->mask_before;
	launching->default_signals = &signals->were_default;
	launching->ignored_signals = &signals->were_ignored;
}

int signals_watch_ending(void)
{
	sigset_t ending;

	sigemptyset(&ending);
	for (int signal = 1; signal < SIGRTMIN; signal++) {
		if (signal_ends_run(signal))
			sigaddset(&ending, signal);
	}
	return signalfd(-1, &ending, SFD_CLOEXEC);
}

int signals_next(const struct signals *signals, uint64_t deadline)
{
	struct signalfd_siginfo information;
	uint64_t now = clock_now();
	struct timespec patience = time_to_timespec(deadline > now ? deadline - now : 0);

	ppoll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1, &patience, NULL);
	if (read(signals->fd, &information, sizeof(information)) != sizeof(information))
		return 0;
	return (int)information.ssi_signo;
}

void signals_die_by(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}
