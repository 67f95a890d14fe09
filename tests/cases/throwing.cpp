/* Every stack is under main;catcher. As an exception lands, libgcc overwrites its saved registers.
 */
struct Guard {
	~Guard()
	{
		asm volatile("" ::: "memory");
	}
};

__attribute__((noipa)) int thrower(int i)
{
	Guard g;
	if (i >= 0)
		throw i;
	return 1;
}
__attribute__((noipa)) int middle(int i)
{
	Guard g;
	return thrower(i) + 1;
}
__attribute__((noipa)) int catcher(int i)
{
	try {
		return middle(i) + 1;
	} catch (int) {
		return 0;
	}
}

int main()
{
	int sum = 0;

	for (int i = 0; i < 80000; i++)
		sum += catcher(i);
	return sum;
}
