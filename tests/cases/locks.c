/* locks [ROUNDS [PAGES]]: four threads map and unmap memory, and so wait for the mmap lock. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { THREADS = 4 };

static long rounds;
static size_t size;

static void *churn(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (memory == MAP_FAILED)
			exit(1);
		munmap(memory, size);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	rounds = argc > 1 ? atol(argv[1]) : 500;
	size = (argc > 2 ? (size_t)atol(argv[2]) : 64) * 4096;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, churn, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}
