/* Calls into the C library under work;sorter and work;printer, from main and from a thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 20000 };
static int values[COUNT];

static int order(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) int sorter(void)
{
	for (int i = 0; i < COUNT; i++)
		values[i] = rand() >> 4;
	qsort(values, COUNT, sizeof *values, order);
	return 1;
}

__attribute__((noinline)) int printer(void)
{
	char text[99];

	for (int i = 0; i < 800; i++) {
		snprintf(text, sizeof text, "%f %d %s", i * 1.1, i, "abc");
		free(strdup(text));
	}
	return 1;
}

__attribute__((noinline)) void *work(void *unused)
{
	for (int i = 0; i < 8; i++) {
		sorter();
		printer();
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	work(NULL);
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
}
