// Each function is called 20 times, and ends by jumping into a library.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

#define OPAQUE extern "C" __attribute__((noipa))

OPAQUE int nap(unsigned time)
{
	return usleep(time);
}

// operator delete jumps on, to free() in another library.
OPAQUE void discard(long *number)
{
	delete number;
}

// The symbol of an indirect function is only its resolver.
OPAQUE size_t measure(const char *text)
{
	return strlen(text);
}

// Every other call is left by an exception.
OPAQUE void release(void *memory, int round)
{
	if (round % 2)
		throw round;
	free(memory);
}

int main()
{
	for (int round = 0; round < 20; round++) {
		void *volatile memory = malloc(1);

		nap(2000);
		usleep(1);
		discard(new long);
		measure("text");
		try {
			release(memory, round);
		} catch (int) {
			// This return is at the depth of the call that was left.
			free(memory);
		}
	}
	puts("done");
}
