/* lasting MILLISECONDS: runs until the process has had that much CPU time. */
#include <stdlib.h>
#include <time.h>

#include "spin.h"

int main(int argc, char **argv)
{
	while (clock() < atol(argv[argc - 1]) * (CLOCKS_PER_SEC / 1000))
		spin(20000);
}
