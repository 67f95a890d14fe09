/*
 * jit_churn N [FAULT_EVERY]: compiles N functions into 100 reused slots, lists each in a perf map,
 * and runs it once. With FAULT_EVERY, only each function whose number is a multiple of that runs:
 * it takes one page fault, and is in a slot that only such functions use.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLOTS = 100, SLOT_SIZE = 64, PAGE = 65536 };

#ifdef __x86_64__
static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static const unsigned char store[] = { 0x88, 0x07, 0xc3 };
#else
static const unsigned count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
static const unsigned store[] = { 0x3900001f, 0xd65f03c0 };
#endif

static char *map_memory(int protection)
{
	return mmap(NULL, PAGE, PROT_READ | PROT_WRITE | protection, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 500000, every = argc > 2 ? atol(argv[2]) : 0;
	char *code = map_memory(PROT_EXEC), path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (!map)
		return 1;
	for (long slot = 0; slot < SLOTS; slot++)
		memcpy(code + slot * SLOT_SIZE, count_down, sizeof(count_down));
	memcpy(code + (long)SLOTS * SLOT_SIZE, store, sizeof(store));
	__builtin___clear_cache(code, code + PAGE);
	for (long i = 0; i < count; i++) {
		int faults = every && i % every == 0;
		char *function = code + (faults ? SLOTS : i % SLOTS) * SLOT_SIZE;

		fprintf(map, "%lx c JS:*function%ld /srv/app/lib/file.js:%ld:1\n", (long)function,
			i, i);
		fflush(map);
		if (faults) {
			usleep(250000);
			((void (*)(char *))function)(map_memory(0));
			usleep(250000);
		} else if (!every) {
			((void (*)(long))function)(10000);
		}
	}
	fclose(map);
	return unlink(path);
}
