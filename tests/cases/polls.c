/* One thread takes turns at a long poll of a pipe, and at polls of nothing that are too short for a
 * look at their fds. */
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include "spin.h"

FRAME void await_pipe(int fd)
{
	poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 20);
	NO_TAIL_CALL();
}

FRAME void doze(void)
{
	select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 50 });
	NO_TAIL_CALL();
}

int main(void)
{
	int ends[2];

	if (pipe(ends))
		return 1;
	for (int i = 0; i < 10; i++) {
		await_pipe(ends[0]);
		doze();
	}
	return 0;
}
