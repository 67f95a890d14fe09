/*
 * hidden HOW LIBRARY: all time is in the library's really_hot, which is replaced.c. The library is
 * loaded from a memfd, or after it is deleted, or by a thread that outlives the main one.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "spin.h"

static pthread_t main_thread;

static void run_from(int file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", file);
	((void (*)(unsigned long))dlsym(dlopen(path, RTLD_NOW), "really_hot"))(100 * MILLION);
	exit(0);
}

static int open_and_delete(const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);

	unlink(path);
	return file;
}

static void *outlive(void *path)
{
	pthread_join(main_thread, NULL);
	run_from(open_and_delete(path));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		return 1;
	if (strcmp(argv[1], "orphan") == 0) {
		main_thread = pthread_self();
		pthread_create(&thread, NULL, outlive, argv[2]);
		pthread_exit(NULL);
	}

	int file = open_and_delete(argv[2]);

	if (strcmp(argv[1], "memfd") == 0) {
		int copy = memfd_create("code", MFD_CLOEXEC);

		sendfile(copy, file, NULL, 1 << 30);
		file = copy;
	}
	run_from(file);
}
