/* loop N: executes exactly 2N instructions more than `loop 1` does, less two. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}
