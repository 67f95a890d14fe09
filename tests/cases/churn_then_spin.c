/* churn_then_spin THREADS MS: starts that many threads, one at a time, and then computes. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void *nothing(void *argument)
{
	return argument;
}

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	for (long left = atol(words[1]); left > 0; left--) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	for (clock_t end = clock() + atol(words[2]) * (CLOCKS_PER_SEC / 1000); clock() < end;) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
	return 0;
}
