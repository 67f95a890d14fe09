// Each function is called 20 times, and can end with a jump.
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

// As a compiler does for a path that cannot be taken, it branches to the padding after its end.
extern "C" int branch_past_end(int number);
__asm__(".pushsection .text\n"
	".p2align 4\n"
	".type branch_past_end, %function\n"
	"branch_past_end:\n"
#ifdef __x86_64__
	"test %edi, %edi; js 1f\n"
#else
	"tbnz w0, 31, 1f\n"
#endif
	"ret\n"
	"1: .size branch_past_end, . - branch_past_end\n"
	".p2align 4\n"
	".popsection");

int main()
{
	for (int round = 0; round < 20; round++) {
		void *volatile memory = malloc(1);

		nap(2000);
		usleep(1);
		discard(new long);
		measure("text");
		branch_past_end(round);
		try {
			release(memory, round);
		} catch (int) {
			// This return is at the depth of the call that was left.
			free(memory);
		}
	}
	puts("done");
}
