/*
 * hot() has half of the time, and can be folded with never_called(), which does not run. aliased()
 * has the other half, and several names. With -DLINKAGE=static, GCC itself does the folding.
 */
#ifndef LINKAGE
#define LINKAGE
#endif
#define SPIN(step) for (volatile long i = 0; i < n; i += (step))

LINKAGE __attribute__((noinline)) int never_called(long n)
{
	SPIN(1);
	return (int)n;
}

LINKAGE __attribute__((noinline)) int hot(long n)
{
	SPIN(1);
	return (int)n;
}

__attribute__((noinline)) void aliased(long n)
{
	SPIN(2);
}

void __lib_aliased(long n) __attribute__((alias("aliased")));
void weak_name(long n) __attribute__((weak, alias("aliased")));
#ifdef STRONG_ALIAS
void other(long n) __attribute__((alias("aliased")));
#endif

int main(int argc, char **argv)
{
	(void)argv;
	aliased(argc * 200000000L);
	return (argc > 5 ? never_called(argc) + 1 : hot(argc * 100000000L)) == 0;
}
