/*
 * measure REPORT SECONDS COMMAND...: runs the command for at most that long, and writes its wall
 * seconds, CPU seconds and peak RSS in bytes to the file REPORT. A child's peak RSS starts at its
 * parent's, so Python cannot do this.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	FILE *report = argc > 3 ? fopen(argv[1], "we") : NULL;
	struct rusage usage;
	int status;

	if (!report) {
		fputs("usage: measure REPORT SECONDS COMMAND...\n", stderr);
		return 125;
	}
	double start = now();
	pid_t child = fork();

	if (child == 0) {
		alarm((unsigned)strtoul(argv[2], NULL, 10));
		execvp(argv[3], argv + 3);
		perror(argv[3]);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
		perror("measure");
		return 125;
	}
	fprintf(report, "%.9f %.6f %ld\n", now() - start,
		seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024);
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		return 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
