/* switches ROUNDS: two processes on one CPU pass a byte back and forth, so each round has two
 * switches. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void relay(int from, int to, long rounds)
{
	char byte;

	while (rounds-- && read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1)
		;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	int there[2], back[2];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe2(there, O_CLOEXEC) ||
	    pipe2(back, O_CLOEXEC) || write(there[1], "", 1) != 1)
		return 1;
	if (fork() == 0) {
		relay(there[0], back[1], rounds);
		return 0;
	}
	relay(back[0], there[1], rounds);
	wait(NULL);
}
