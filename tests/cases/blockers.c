/*
 * Threads that block for good, each in another way and in a function of that name. Prints its
 * process id once all have started.
 */
#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "spin.h"

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, unheld = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int pipe_ends[2], sockets[2];
static volatile size_t room = 300;

FRAME void *on_lock(void *unused)
{
	pthread_mutex_lock(&held);
	return unused;
}

FRAME void *on_condition(void *unused)
{
	pthread_mutex_lock(&unheld);
	pthread_cond_wait(&never, &unheld);
	return unused;
}

/* Its frame can be left only by the frame pointer, which /proc does not give. */
FRAME void read_into_stack(int fd)
{
	room = (size_t)read(fd, alloca(room), room);
}

FRAME void *on_pipe(void *unused)
{
	read_into_stack(pipe_ends[0]);
	return unused;
}

FRAME void *on_socket(void *unused)
{
	return read(sockets[0], &(char){ 0 }, 1) ? unused : NULL;
}

FRAME void *on_epoll(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, pipe_ends[0], &event);
	epoll_ctl(epoll, EPOLL_CTL_ADD, sockets[0], &event);
	epoll_wait(epoll, &event, 1, -1);
	return unused;
}

FRAME void *on_poll(void *unused)
{
	poll(&(struct pollfd){ .fd = pipe_ends[0], .events = POLLIN }, 1, -1);
	return unused;
}

FRAME void *on_sleep(void *unused)
{
	sleep(1000);
	return unused;
}

int main(void)
{
	void *(*const ways[])(void *) = { on_lock,  on_condition, on_pipe, on_socket,
					  on_epoll, on_poll,	  on_sleep };
	pthread_t thread;

	if (pipe(pipe_ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		return 1;
	pthread_mutex_lock(&held);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		pthread_create(&thread, NULL, ways[i], NULL);
	printf("%d\n", getpid());
	fflush(stdout);
	pthread_join(thread, NULL);
}
