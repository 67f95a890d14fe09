/*
 * Pairs of overloads. Of each pair, the first has as many tenths of the pair's time as the argument
 * says, and the second has the rest. alone() has no overload.
 */
#include <cstdlib>

#define SPIN(n) for (volatile int i = (n); i > 0; i = i - 1)
#define CALLED __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

enum { STEPS = 1000000 };

CALLED void scale(int n)
{
	SPIN(n);
}
template <typename T> CALLED void scale(T *n)
{
	SPIN(*n + 1);
}
CALLED void scale(double x)
{
	SPIN((int)x);
}
CALLED void alone(int n)
{
	SPIN(n + 2);
}

namespace shapes
{
struct Box {
	CALLED void area()
	{
		SPIN(STEPS + 3);
	}
	CALLED void area() const
	{
		SPIN(STEPS + 4);
	}
	CALLED void take() &
	{
		SPIN(STEPS + 5);
	}
	CALLED void take() &&
	{
		SPIN(STEPS + 6);
	}
};
} // namespace shapes

INLINED void shift(int n)
{
	SPIN(n);
}
INLINED void shift(double x)
{
	SPIN((int)x);
}
static INLINED void local(const char *, const long n)
{
	SPIN((int)n);
}
static INLINED void local(shapes::Box &)
{
	SPIN(STEPS);
}
CALLED void mixed(int n)
{
	SPIN(n + 7);
}
static INLINED void mixed(double x)
{
	SPIN((int)x);
}
static INLINED void single(int n)
{
	SPIN(n);
}

int main(int, char **argv)
{
	int tenths = atoi(argv[1]);
	volatile int steps = STEPS;
	shapes::Box box;
	const shapes::Box &fixed = box;

	for (int round = 0; round < 100; round++) {
		bool first = round % 10 < tenths;

		first ? scale(steps) : scale((double)steps);
		if (!argv[2])
			continue;
		first ? box.area() : fixed.area();
		first ? box.take() : shapes::Box().take();
		first ? shift(steps) : shift((double)steps);
		first ? local("", steps) : local(box);
		first ? mixed(steps) : mixed((double)steps);
		scale(&steps);
		alone(steps);
		single(steps);
	}
}
