#include "base/memory.h"

#include <sys/mman.h>

enum { WORTH_A_CALL = 32 << 10 };

void memory_expect_filling(UNUSED void *start, UNUSED size_t size)
{
#ifdef MADV_POPULATE_WRITE
	if (size < WORTH_A_CALL)
		return;

	size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)start % page;

	if (size >= skipped + page)
		madvise((char *)start + skipped, (size - skipped) / page * page,
			MADV_POPULATE_WRITE);
#endif
}

void *memory_for_table(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (memory)
		memory_expect_filling(memory, count * size);
	return memory;
}
