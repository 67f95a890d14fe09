/* crowd THREADS: starts that many idle threads, prints a line, and waits for the end of stdin. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		if (pthread_create(&thread, &attributes, idle, NULL) != 0)
			return 1;
	}
	dprintf(STDOUT_FILENO, "ready\n");
	while (getchar() != EOF)
		continue;
	return 0;
}
