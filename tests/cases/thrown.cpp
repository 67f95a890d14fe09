// Of 100 calls of risky(), 20 are left by an exception, which must still be caught.
#include <cstdio>
#include <stdexcept>

namespace shop
{
__attribute__((noipa)) int risky(int number)
{
	if (number % 5 == 0)
		throw std::runtime_error("five");
	return number;
}
} // namespace shop

int main()
{
	int caught = 0;

	for (int i = 0; i < 100; i++) {
		try {
			shop::risky(i);
		} catch (const std::exception &) {
			caught++;
		}
	}
	std::printf("%d\n", caught);
}
