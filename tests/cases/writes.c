/* Writes 20,000 bytes from `bulk` in 2 calls, and 1,000 from `trickle` in 110 calls of 9 or 10. */
#include <fcntl.h>
#include <unistd.h>

#include "spin.h"

static char bytes[10000];
static volatile long written;

FRAME void bulk(int fd)
{
	for (int i = 0; i < 2; i++)
		written += write(fd, bytes, sizeof(bytes));
}

FRAME void trickle(int fd)
{
	for (int i = 0; i < 110; i++)
		written += write(fd, bytes, i < 100 ? 9 : 10);
}

int main(void)
{
	int fd = open("/dev/null", O_WRONLY);

	bulk(fd);
	trickle(fd);
	return write(-1, bytes, 0) != -1;
}
