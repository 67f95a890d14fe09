/*
 * usage: archive FILE OFFSET...
 * Maps in place the library that is stored at each offset, and spends its time in main;entry;LEAF.
 * With LEAF defined, this is such a library: its offsets are its addresses, and need no relocation.
 */
#include "spin.h"

#ifdef LEAF
static FRAME void LEAF(void)
{
	spin(100 * MILLION);
}

void entry(void)
{
	LEAF();
	NO_TAIL_CALL();
}
#else
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	size_t page = (size_t)getpagesize();
	int fd = open(argv[1], O_RDONLY);

	for (int i = 2; i < argc; i++) {
		char *member =
			mmap(NULL, 4 * page, PROT_READ, MAP_PRIVATE, fd, strtol(argv[i], NULL, 10));

		if (member == MAP_FAILED)
			return 1;
		size_t entry = ((Elf64_Ehdr *)member)->e_entry;
		mprotect(member + entry / page * page, page, PROT_READ | PROT_EXEC);
		((void (*)(void))(member + entry))();
	}
	return 0;
}
#endif
