/* A fiber of Boost.Context, whose whole stack is make_fcontext;fiber_entry;in_fiber;spin. */
#include <boost/context/fiber.hpp>

using boost::context::fiber;

__attribute__((noipa)) int spin()
{
	for (volatile int i = 0; i < 40; i = i + 1)
		;
	return 1;
}
__attribute__((noipa)) int in_fiber()
{
	return spin() + 1;
}
__attribute__((noipa)) int in_main()
{
	return spin() + 1;
}

int main()
{
	fiber other{ [](fiber &&back) -> fiber {
		for (;;) {
			in_fiber();
			back = std::move(back).resume();
		}
	} };

	for (int i = 0; i < 6000000; i++) {
		in_main();
		other = std::move(other).resume();
	}
}
