#include "cli/common/heap.h"

#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/common.h"

enum { HUGE_PAGE = 2 << 20, STRETCH = 256 << 20, USUAL_MMAP_MAX = 65536 };

/* Advice does not reach what the heap gains later, so it grows now, by a stretch of addresses. */
void heap_use_huge_pages(void)
{
	struct rlimit addresses;

	if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY)
		return;
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_MMAP_MAX, 0);
	AUTO_FREE char *stretch = malloc(STRETCH);
	mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
	if (stretch)
		madvise(stretch + -(uintptr_t)stretch % HUGE_PAGE, STRETCH - HUGE_PAGE,
			MADV_HUGEPAGE);
}
