#include "cli/common/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/text.h"
#include "cli/common/message.h"

/* The shell falls back to cat, so that a missing pager costs no output. */
#define DEFAULT_PAGER "if command -v less >/dev/null; then exec less; else exec cat; fi"
#define RUN_OR_CAT "eval \"$1\"; [ $? -ne 127 ] || exec cat"

/* For the signal handler. */
static volatile sig_atomic_t running_process, running_fd;

static const char *pager_command(void)
{
	static const char *const variables[] = { "TACHO_PAGER", "PERF_PAGER", "PAGER" };

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *command = getenv(variables[i]);

		if (command)
			return *command && !text_equal(command, "cat") ? command : NULL;
	}
	return DEFAULT_PAGER;
}

static void process_wait(pid_t process)
{
	while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* The pager outlives an interrupt, and the shell must not get the terminal back before it ends. */
static void on_interrupt(int number)
{
	close(running_fd);
	process_wait(running_process);
	signal(number, SIG_DFL);
	raise(number);
}

static pid_t pager_spawn(const char *command, int input)
{
	/* With the trap the shell survives an interrupt, which the pager still receives. */
	char *words[] = { "sh", "-c", "trap : INT; " RUN_OR_CAT, "sh", (char *)command, NULL };
	posix_spawn_file_actions_t actions;
	pid_t process = 0;

	/* Quit if it all fits, pass colours, leave the text on the screen, do not wrap lines. */
	setenv("LESS", "FRSX", false);
	if (posix_spawn_file_actions_init(&actions) != 0)
		return 0;
	if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) != 0 ||
	    posix_spawn(&process, "/bin/sh", &actions, NULL, words, environ) != 0)
		process = 0;
	posix_spawn_file_actions_destroy(&actions);
	return process;
}

static void pager_start(struct pager *pager, const char *command)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	pager->process = pager_spawn(command, ends[0]);
	close(ends[0]);
	if (!pager->process) {
		close(ends[1]);
		return;
	}
	pager->output = output_to(ends[1], "the pager");
	running_process = pager->process;
	running_fd = ends[1];
	signal(SIGINT, on_interrupt);
}

struct pager pager_open(void)
{
	struct pager pager = { .output = output_to(STDOUT_FILENO, "stdout"),
			       .colour = colour_wanted(STDOUT_FILENO) };
	const char *command = isatty(STDOUT_FILENO) ? pager_command() : NULL;

	if (command)
		pager_start(&pager, command);
	signal(SIGPIPE, SIG_IGN);
	return pager;
}

struct error *pager_close(struct pager *pager, struct error *error)
{
	error = error_first(error, output_flush(&pager->output));
	output_free(&pager->output);
	if (pager->process) {
		signal(SIGINT, SIG_IGN);
		close(pager->output.fd);
		process_wait(pager->process);
		signal(SIGINT, SIG_DFL);
		pager->process = 0;
	}
	if (!error || error->number != EPIPE)
		return error;
	error_free(error);
	return NULL;
}
