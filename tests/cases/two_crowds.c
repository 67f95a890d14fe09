/*
 * Runs short threads, named "in_user" and "in_kernel" in turn for where they work. Prints the
 * nanoseconds of CPU time that each kind took.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

enum { THREADS = 3000, LENGTH = 400000 };

static long in_user, in_kernel;
static int random_bytes;

static long cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void *work(void *total)
{
	static char bytes[20000];

	prctl(PR_SET_NAME, total == &in_user ? "in_user" : "in_kernel");
	while (cpu_time() < LENGTH) {
		if (total == &in_user)
			spin(50000);
		else if (read(random_bytes, bytes, sizeof(bytes)) < 0)
			break;
	}
	*(long *)total += cpu_time();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	random_bytes = open("/dev/urandom", O_RDONLY);
	for (int i = 0; i < THREADS; i++) {
		pthread_create(&thread, NULL, work, i % 2 ? &in_kernel : &in_user);
		pthread_join(thread, NULL);
	}
	printf("%ld %ld\n", in_user, in_kernel);
}
