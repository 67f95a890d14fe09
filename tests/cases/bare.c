/* Needs no C library, so it links for any machine. Its symbols are of each awkward kind. */
int imported(int);

static inline __attribute__((always_inline)) int inner(int x)
{
	return imported(x) + 1;
}

int preferred(int x)
{
	return inner(x) * 3;
}

int __with_underscores(int x) __attribute__((alias("preferred"))); /* NOLINT: that is the point */
int weak_and_much_longer(int x) __attribute__((weak, alias("preferred")));
int brief(int x) __attribute__((alias("preferred")));

__asm__(".text\n"
	".balign 16\n"
	".globl sizeless\n"
	".type sizeless, %function\n"
	"sizeless: .fill 16\n"
	".type unexported, %function\n"
	"unexported: .fill 8\n"
	"label_inside: .fill 8\n"
	".size unexported, 16\n"
	".fill 16\n");
