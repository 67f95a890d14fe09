/* contended ROUNDS: threads seek in one open file, and so wait for the lock of its position. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4 };

static long rounds;
static int fd;

static void *seek(void *unused)
{
	char bytes[4096];

	for (long i = 0; i < rounds; i++) {
		if (lseek(fd, 0, SEEK_SET) < 0 || read(fd, bytes, sizeof(bytes)) < 0)
			exit(1);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, seek, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}
