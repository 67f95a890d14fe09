#include "capture/control/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

/* perf takes a bare "enable" at once. Here it may be the first half of "enable NAME". */
#define NEWLINE_PATIENCE (500 * MILLISECOND)

static struct error *misspelt(const char *text)
{
	return error_hint(error_new(ERROR_USAGE, "'%s' names no control channel", text),
			  "write fd:COMMANDS[,ACKS] or fifo:COMMANDS[,ACKS]");
}

static struct error *fd_borrow(const char *text, int wrong_mode, int *fd)
{
	uint64_t number;

	if (!text_to_u64(text, &number) || number > INT_MAX)
		return misspelt(text);
	int flags = fcntl((int)number, F_GETFL);
	/* One that is close-on-exec cannot have come from our parent: it is tacho's own. */
	if (flags < 0 || (flags & O_ACCMODE) == wrong_mode || fcntl((int)number, F_GETFD) != 0)
		return error_hint(
			error_new(ERROR_FAILED, "control descriptor %s is not open for %s", text,
				  wrong_mode == O_WRONLY ? "reading" : "writing"),
			"open it first, as with 'exec %s<>FIFO'; sudo closes descriptors", text);
	*fd = (int)number;
	return NULL;
}

/* Holding both ends lets controllers come and go without a hang-up. */
static struct error *fifo_open(const char *path, int *fd)
{
	struct stat status;

	*fd = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0)
		return error_hint(error_system(errno, "cannot open the control FIFO '%s'", path),
				  "it must exist before the run: see mkfifo");
	if (fstat(*fd, &status) < 0 || !S_ISFIFO(status.st_mode))
		return error_hint(error_new(ERROR_FAILED, "'%s' is not a FIFO", path),
				  "make one with mkfifo");
	return NULL;
}

struct error *control_open(struct control *control, const char *text)
{
	const char *numbers = text_after(text, "fd:"), *paths = text_after(text, "fifo:");

	*control = CONTROL_NONE;
	if (!numbers && !paths)
		return misspelt(text);
	AUTO_FREE char *first = strdup(numbers ?: paths);
	TRY_ALLOCATE(first);
	char *second = first;
	strsep(&second, ",");
	if (numbers) {
		TRY(fd_borrow(first, O_WRONLY, &control->commands));
		return second && *second ? fd_borrow(second, O_RDONLY, &control->acks) : NULL;
	}
	TRY(fifo_open(first, &control->owned[0]));
	if (second && *second)
		TRY(fifo_open(second, &control->owned[1]));
	control->commands = control->owned[0];
	control->acks = control->owned[1];
	return NULL;
}

/* O_NONBLOCK would do, but a borrowed fd shares its flags with the controller's own. */
static bool is_ready(int fd, short event)
{
	return poll(&(struct pollfd){ .fd = fd, .events = event }, 1, 0) > 0;
}

uint64_t control_deadline(const struct control *control)
{
	return control_parser_holds_verb(&control->parser) ?
		       control->last_input_at + NEWLINE_PATIENCE :
		       0;
}

/* A byte at a time, so that what follows a command stays in the fd and keeps it readable. */
bool control_next(struct control *control, struct control_command *command)
{
	for (int left = CONTROL_LINE_LIMIT; left > 0 && is_ready(control->commands, POLLIN);
	     left--) {
		char byte = '\n';
		ssize_t got = read(control->commands, &byte, 1);

		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			return false;
		if (got <= 0)
			control->commands = -1;
		control->last_input_at = clock_now();
		if (control_parser_feed(&control->parser, byte, command))
			return true;
	}
	uint64_t deadline = control_deadline(control);
	return deadline && deadline <= clock_now() &&
	       control_parser_feed(&control->parser, '\n', command);
}

bool control_acknowledge(const struct control *control)
{
	if (control->acks < 0)
		return true;
	if (send(control->acks, CONTROL_ACK, sizeof(CONTROL_ACK), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
		return true;
	if (errno != ENOTSOCK)
		return errno != EAGAIN;
	return is_ready(control->acks, POLLOUT) &&
	       (write(control->acks, CONTROL_ACK, sizeof(CONTROL_ACK)) >= 0 || errno != EAGAIN);
}

void control_close(struct control *control)
{
	cleanup_close(&control->owned[0]);
	cleanup_close(&control->owned[1]);
	*control = CONTROL_NONE;
}
