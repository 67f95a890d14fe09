/* Calls step() 100 times, and each call writes `total` once. */
volatile long total;

__attribute__((noinline)) static void step(void)
{
	total++;
}

int main(void)
{
	for (int i = 0; i < 100; i++)
		step();
	return 0;
}
