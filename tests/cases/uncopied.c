/*
 * Stacks of which the kernel copies only a part. The argument says where the time goes: to
 * main;raiser;...;in_handler, on a signal stack, or to main;sparse, whose frame is mostly
 * untouched.
 */
#include <signal.h>
#include <string.h>

#include "spin.h"

FRAME void in_handler(int number)
{
	(void)number;
	spin(300 * MILLION);
}

FRAME void raiser(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

FRAME void sparse(void)
{
	char room[48 * 1024];

	__asm__ volatile("" ::"r"(room) : "memory");
	spin(300 * MILLION);
	__asm__ volatile("" ::"r"(room) : "memory");
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "sparse") == 0)
		sparse();
	else
		raiser();
	return 0;
}
