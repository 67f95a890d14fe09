/* Calls greet() 10 times with known arguments. A USDT probe fires only if its semaphore is up. */
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

struct pair {
	long first, second;
};

__attribute__((section(".probes"))) volatile unsigned short semaphore;
volatile long sink;

/* The note that sys/sdt.h would make. */
#define USDT(number, text)                                                             \
	__asm__ volatile("990: nop\n"                                                  \
			 ".pushsection .note.stapsdt, \"\", \"note\"\n"                \
			 ".balign 4\n.4byte 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"   \
			 "991: .8byte 990b, 0, semaphore\n"                            \
			 ".asciz \"shop\", \"sale\", \"-4@%0 8@%1\"\n992: .balign 4\n" \
			 ".popsection" ::"nor"(number),                                \
			 "r"(text)                                                     \
			 : "memory")

OPAQUE int greet(double weight, const char *name, int count, const struct pair *pair)
{
	if (count % 2)
		return -count;
	sink = (long)weight + name[0] + pair->second; /* the even line */
	return count;
}

OPAQUE long by_value(struct pair pair, int after)
{
	return pair.first + after;
}

OPAQUE int tail(int count)
{
	sink = count;
	return greet(0, "tail", 1, NULL);
}

OPAQUE void release(void *memory)
{
	free(memory);
}

/* Has a table of jumps, and no frame. */
OPAQUE long choose(int which)
{
	switch (which) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink - 7;
	case 3:
		return sink ^ 11;
	case 4:
		return sink << 2;
	default:
		return 0;
	}
}

int main(int argc, char **argv)
{
	struct pair pair = { 7, 42 };

	for (int i = 0; i < 10; i++) {
		greet(1.5, "world", i, &pair);
		choose(i);
		if (semaphore)
			USDT(-i, "apples");
	}
	if (semaphore)
		USDT(99, "pears");
	for (int i = 1; i < argc; i++)
		release(strdup(argv[tail(i) + 1]));
	return by_value(pair, -7) != 0;
}
