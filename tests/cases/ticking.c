/* Says that it is up, and then calls tick(), which sleeps a millisecond, for a minute. */
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) int tick(int count)
{
	usleep(1000);
	return count + 1;
}

int main(void)
{
	puts("up");
	fflush(stdout);
	for (int count = 0; count < 60000;)
		count = tick(count);
}
