/* A parent, its forked child and a thread of the child, each with its own name and function. The
 * child prints its pid. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FRAME void in_parent(void)
{
	spin(30 * MILLION);
}
FRAME void in_child(void)
{
	spin(31 * MILLION);
}
FRAME void in_thread(void)
{
	spin(32 * MILLION);
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "the-thread");
	in_thread();
	return unused;
}

int main(void)
{
	pthread_t thread;

	if (fork() > 0) {
		prctl(PR_SET_NAME, "the-parent");
		wait(NULL);
		in_parent();
		return 0;
	}
	prctl(PR_SET_NAME, "the-child");
	printf("%d\n", getpid());
	in_child();
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
}
