/* Joins its arguments into argv[0], as servers do, and says so. Then it waits for end of input. */
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		argv[i][-1] = ' ';
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
