/*
 * arguments PORT: makes system calls whose arguments are easy to get wrong, between two calls of
 * getppid. PORT is one on which 127.0.0.1 listens.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Afterwards the string is read-only again, but no longer what the binary has. */
static void constant_change(void)
{
	static const char constant[] = "/no/before";
	char *volatile path = (char *)constant;
	size_t size = (size_t)getpagesize();
	char *page = path - (uintptr_t)path % size;

	if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
		exit(1);
	path[1] = 'N';
	mprotect(page, size, PROT_READ | PROT_EXEC);
	(void)access(path, F_OK);
}

int main(int argc, char **argv)
{
	struct sockaddr_in peer = { .sin_family = AF_INET,
				    .sin_port = htons(argc > 1 ? atoi(argv[1]) : 0),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	char path[400];
	int ends[2];

	getppid();
	/* One buffer holds each path in turn, so a late reading gives the wrong one. */
	for (int i = 0; i < 200; i++) {
		snprintf(path, sizeof(path), "/no/%d", i);
		open(path, O_RDONLY);
	}
	memset(path, '/', sizeof(path) - 1);
	path[sizeof(path) - 1] = '\0';
	close(open(path, O_RDONLY | O_DIRECTORY));
	open("/no/é\"", O_WRONLY | O_SYNC);
	/* The kernel's copies of these have dots in place of some bytes. */
	open(strcpy(path, "/no/\033[2J\n"), O_RDWR);
	open(strcpy(path, "/no/日本"), O_RDWR);
	open("/no/literal\033[2J", O_RDWR);
	constant_change();
	syscall(SYS_openat, AT_FDCWD, 8L, 0L, 0L);

	int fd = open("/dev/null", O_RDWR);
	dup2(fd, 40);
	close(fd);
	/* The pipe takes the closed fd's number, and must not take its name. */
	if (pipe(ends) != 0 || ends[0] != fd)
		return 1;
	fsync(fd);
	fsync(40);

	signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)) == 0)
		fsync(fd);
	getppid();
}
