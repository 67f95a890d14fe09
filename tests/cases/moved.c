/*
 * moved HOW FIRST SECOND, with two builds of this file as libraries: runs the code of FIRST's
 * in_first() somewhere that the kernel does not report as such, until stdin ends.
 *
 *	away	at a new address, by mremap()
 *	over	where SECOND's in_second() was, by mremap()
 *	copy	in place, but from anonymous memory, as a program does for huge pages
 *	patch	not at all: it puts a copy of in_second() there
 */
#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#ifdef LIBRARY
void LIBRARY(void)
{
	spin(ROUNDS);
}
#else
enum { PAGE = 4096 };

static char *page_of(char *code)
{
	return code - (uintptr_t)code % PAGE;
}

static char *map_anonymous(char *place)
{
	return mmap(place, PAGE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	char *first = dlsym(dlopen(argv[2], RTLD_NOW), "in_first");
	char *second = dlsym(dlopen(argv[3], RTLD_NOW), "in_second");
	char *page = page_of(first), *spare = map_anonymous(NULL);
	long offset = first - page;

	if (strcmp(argv[1], "away") == 0 || strcmp(argv[1], "over") == 0) {
		page = mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			      strcmp(argv[1], "over") == 0 ? page_of(second) : spare);
	} else {
		memcpy(spare, strcmp(argv[1], "copy") == 0 ? page : page_of(second), PAGE);
		memcpy(map_anonymous(page), spare, PAGE);
		mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	}
	while (poll(&(struct pollfd){ .events = POLLIN }, 1, 0) == 0)
		((void (*)(void))(page + offset))();
	_Exit(0); /* the libraries' destructors have moved too */
}
#endif
