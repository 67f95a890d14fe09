/* Spends some milliseconds in one function. */
__attribute__((noinline)) static void hot(void)
{
	for (volatile long i = 0; i < 20000000; i++)
		continue;
}

int main(void)
{
	hot();
	return 0;
}
