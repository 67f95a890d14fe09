#include "kernel/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/vector.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

struct launch {
	int pid;
	/*
	 * A byte sent here releases the fork. It sends back an errno, or its exec closes the other
	 * end.
	 */
	int gate;
	bool released, reaped;
	const char *program;
	struct launch_result result;
};

static int status_of_exec_failure(int number)
{
	return number == ENOENT || number == ENOTDIR ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* From here to child_run(), the code runs in the fork: it may only make system calls. */

static void child_set_streams(const struct launch_options *options)
{
	if (options->output_to_error)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->inherited)
		fcntl(options->inherited, F_SETFD, 0);
	if (!options->null_input && !options->null_output)
		return;
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		return;
	if (options->null_input)
		dup2(null, STDIN_FILENO);
	if (options->null_output) {
		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
	}
}

static void child_set_disposition(const sigset_t *signals, sighandler_t disposition)
{
	for (int number = 1; signals && number < NSIG; number++) {
		if (sigismember(signals, number) == 1)
			sigaction(number, &(struct sigaction){ .sa_handler = disposition }, NULL);
	}
}

static _Noreturn void child_run(const struct launch_options *options, char **environment, int gate)
{
	char go;

	child_set_streams(options);
	child_set_disposition(options->default_signals, SIG_DFL);
	child_set_disposition(options->ignored_signals, SIG_IGN);
	if (options->fd_limit)
		setrlimit(RLIMIT_NOFILE, options->fd_limit);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(STATUS_CANNOT_RUN);
	if (options->signal_mask)
		sigprocmask(SIG_SETMASK, options->signal_mask, NULL);
	execvpe(options->words[0], options->words, environment);
	int number = errno;
	send(gate, &number, sizeof(number), MSG_NOSIGNAL);
	_exit(status_of_exec_failure(number));
}

static bool is_overridden(const char *variable, const char *const *additions)
{
	for (; additions && *additions; additions++) {
		if (strncmp(variable, *additions, strcspn(*additions, "=") + 1) == 0)
			return true;
	}
	return false;
}

static struct error *fork_held(const struct launch_options *options, struct launch *launch)
{
	AUTO_VECTOR VECTOR(char *) environment = { 0 };
	int ends[2];

	for (char **variable = environ; variable && *variable; variable++) {
		if (!is_overridden(*variable, options->environment))
			TRY(vector_push(&environment, *variable));
	}
	for (const char *const *variable = options->environment; variable && *variable; variable++)
		TRY(vector_push(&environment, (char *)*variable));
	TRY(vector_push(&environment, NULL));

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot start '%s'", launch->program);
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	launch->pid = fork();
	if (launch->pid < 0)
		return error_system(errno, "cannot start '%s'", launch->program);
	if (launch->pid == 0) {
		close(ours);
		child_run(options, environment.items, theirs);
	}
	launch->gate = fd_take(&ours);
	return NULL;
}

struct error *launch_prepare(const struct launch_options *options, struct launch **launch)
{
	AUTO_FREE struct launch *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->program = options->words[0];
	TRY(fork_held(options, made));
	*launch = TAKE(made);
	return NULL;
}

int launch_pid(const struct launch *launch)
{
	return launch->pid;
}

static void launch_reap(struct launch *launch, int flags)
{
	struct launch_result *result = &launch->result;
	int status = 0;

	if (launch->reaped ||
	    TEMP_FAILURE_RETRY(wait4(launch->pid, &status, flags, &result->usage)) == 0)
		return;
	launch->reaped = true;
	result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	result->status = result->signal ? STATUS_SIGNAL_BASE + result->signal : WEXITSTATUS(status);
}

static struct error *exec_failure(const char *program, int number)
{
	if (number == ENOENT && !strchr(program, '/'))
		return error_hint(
			error_new(ERROR_FAILED, "cannot run '%s': command not found", program),
			"check its spelling and PATH; one in this folder is written './%s'",
			program);
	struct error *error = error_system(number, "cannot run '%s'", program);
	if (number == ENOENT && access(program, F_OK) == 0)
		return error_hint(error,
				  "the file exists, but the interpreter that it names does not");
	if (number == EACCES)
		return error_hint(error, "it must be a file with execute permission: see chmod +x");
	return error;
}

struct error *launch_release(struct launch *launch)
{
	AUTO_CLOSE int gate = fd_take(&launch->gate);
	int number;

	launch->released = true;
	/* If the fork was killed while it was held, that is its result. */
	if (send(gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(gate, &number, sizeof(number))) != sizeof(number))
		return NULL;
	launch_reap(launch, 0);
	launch->result.status = status_of_exec_failure(number);
	return exec_failure(launch->program, number);
}

const struct launch_result *launch_result(struct launch *launch)
{
	launch_reap(launch, WNOHANG);
	return launch->reaped ? &launch->result : NULL;
}

void launch_signal(struct launch *launch, int signal)
{
	if (!launch->reaped)
		kill(launch->pid, signal);
}

void launch_free(struct launch *launch)
{
	if (!launch)
		return;
	/* Closing the gate would not do: a later fork may hold a copy of it. */
	if (!launch->released)
		launch_signal(launch, SIGKILL);
	launch_reap(launch, launch->released ? WNOHANG : 0);
	cleanup_close(&launch->gate);
	free(launch);
}
