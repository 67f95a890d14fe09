/*
 * puppet [DEED COUNT]...: does exactly what it is told. With no arguments it takes one such pair
 * from each line of stdin, and prints its process id at the start and after each.
 *
 *	first, second	that many page faults, in the function of that name
 *	calls		calls of `called`, each with one getppid() and one write to `poked`
 *	maps		executable mappings, each unmapped again
 *	spin, sleep	millions of rounds in `spinning`; milliseconds in `sleeping`
 *	fork, thread	a child process carries on; or a thread does, and the main one exits
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

volatile long poked;
static char *page;

static void *serve(void *unused);

static inline __attribute__((always_inline)) void fault(long count, char value)
{
	for (; count > 0; count--) {
		madvise(page, 1, MADV_DONTNEED);
		*(volatile char *)page = value;
	}
}

FRAME void first(long count)
{
	fault(count, 1);
}

FRAME void second(long count)
{
	fault(count, 2);
}

FRAME void called(void)
{
	poked = getppid();
}

FRAME void calls(long count)
{
	while (count-- > 0)
		called();
}

FRAME void maps(long count)
{
	while (count-- > 0)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

FRAME void spinning(long count)
{
	spin(count * MILLION);
}

FRAME void sleeping(long count)
{
	usleep(count * 1000);
	NO_TAIL_CALL();
}

static void hand_to_child(long unused)
{
	(void)unused;
	if (fork() > 0)
		_exit(wait(NULL) < 0);
}

static void hand_to_thread(long unused)
{
	pthread_t thread;

	(void)unused;
	pthread_create(&thread, NULL, serve, NULL);
	pthread_exit(NULL);
}

FRAME void obey(const char *deed, const char *count)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} deeds[] = { { "first", first },	 { "second", second },	      { "calls", calls },
		      { "maps", maps },		 { "spin", spinning },	      { "sleep", sleeping },
		      { "fork", hand_to_child }, { "thread", hand_to_thread } };

	for (size_t i = 0; i < sizeof(deeds) / sizeof(*deeds); i++) {
		if (strcmp(deed, deeds[i].name) == 0)
			deeds[i].run(atol(count));
	}
}

static void *serve(void *unused)
{
	char deed[16], count[16];

	while (dprintf(STDOUT_FILENO, "%d\n", getpid()) > 0 && scanf("%15s %15s", deed, count) == 2)
		obey(deed, count);
	return unused;
}

int main(int argc, char **argv)
{
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	/* The faults that come with a first call must not fall in the functions that count. */
	madvise(page, 1, MADV_DONTNEED);
	for (int i = 1; i + 1 < argc; i += 2)
		obey(argv[i], argv[i + 1]);
	if (argc == 1)
		serve(NULL);
	return 0;
}
