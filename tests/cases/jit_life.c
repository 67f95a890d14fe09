/*
 * jit_life STORY: a JIT whose code has a history. It prints the pid of each of its processes.
 * Code that runs under a name ends in _ran; every other name is of code that never runs.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
static const uint8_t count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
enum { MACHINE = EM_X86_64 };
#else
static const uint32_t count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
enum { MACHINE = EM_AARCH64 };
#endif

enum { LOAD, MOVE, DEBUG_INFO, CYCLE_TIMES = 1, SLOT = 256, SLOTS = 4, SIZE = sizeof(count_down) };

static char *area;

static uint64_t at(long slot)
{
	return (uint64_t)(area + slot * SLOT);
}

static void run(long slot)
{
	((void (*)(long))(area + slot * SLOT))(200000000);
}

static void map_add(long slot, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "ae");
	fprintf(map, "%lx %x %s\n", at(slot), SIZE, name);
	fclose(map);
}

static FILE *dump_open(const char *folder, uint32_t flags)
{
	const uint32_t header[10] = {
		0x4a695444, 1, sizeof(header), MACHINE, [5] = getpid(), [8] = flags
	};
	char path[64];

	mkdir(folder, 0755);
	snprintf(path, sizeof(path), "%s/jit-%d.dump", folder, getpid());
	FILE *dump = fopen(path, "w+e");
	fwrite(header, sizeof(header), 1, dump);
	fflush(dump);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		_exit(1);
	return dump;
}

static void dump_add(FILE *dump, uint64_t kind, const uint64_t *words, size_t size,
		     const char *text)
{
	size_t code_size = kind == LOAD ? SIZE : 0;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	uint64_t head[2] = { kind | (sizeof(head) + size + strlen(text) + 1 + code_size) << 32,
			     now.tv_sec * 1000000000UL + now.tv_nsec };
	fwrite(head, sizeof(head), 1, dump);
	fwrite(words, size, 1, dump);
	fwrite(text, strlen(text) + 1, 1, dump);
	fwrite(count_down, code_size, 1, dump);
	fflush(dump);
}

static void dump_load(FILE *dump, long slot, const char *name)
{
	const uint64_t words[] = { getpid(), at(slot), at(slot), SIZE, slot };

	dump_add(dump, LOAD, words, sizeof(words), name);
}

static void forks(void)
{
	int turn[2];
	char byte = 0;

	map_add(0, "inherited_ran");
	run(0);
	if (pipe(turn) != 0)
		_exit(1);
	if (fork() != 0) {
		map_add(1, "parents");
		if (write(turn[1], &byte, 1) == 1)
			wait(NULL);
	} else if (read(turn[0], &byte, 1) == 1) {
		map_add(1, "childs_ran");
		run(0);
		for (int i = 0; i < 8; i++)
			run(1);
	}
}

static void moves(void)
{
	const uint64_t move[] = { getpid(), at(1), at(0), at(1), SIZE, 0 };
	FILE *dump = dump_open(".", 0);

	dump_load(dump, 0, "moved_ran");
	dump_add(dump, MOVE, move, sizeof(move), "");
	run(0);
	run(1);
}

static void has_lines(uint64_t shift, const char *file)
{
	const uint64_t line[] = { at(0), 1, at(0) + shift, 42 };
	FILE *dump = dump_open(".", 0);

	dump_add(dump, DEBUG_INFO, line, sizeof(line), file);
	dump_load(dump, 0, "lined_ran");
	run(0);
}

int main(int argc, char **argv)
{
	const char *story = argv[argc - 1];

	area = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	for (long slot = 0; slot < SLOTS; slot++)
		memcpy(area + slot * SLOT, count_down, SIZE);
	__builtin___clear_cache(area, area + 4096);
	if (strcmp(story, "fork") == 0) {
		forks();
	} else if (strcmp(story, "move") == 0) {
		moves();
	} else if (strstr(story, "lines")) {
		has_lines(strstr(story, "shifted") ? 64 : 0,
			  strstr(story, "garbled") ? "|\x8d\xc5&" : "/src/script.toy");
	} else if (strcmp(story, "early") == 0) {
		FILE *dump = dump_open(".", 0);

		run(0);
		dump_load(dump, 0, "loaded_later");
	} else if (strcmp(story, "two") == 0) {
		dump_load(dump_open("one", 0), 0, "first_ran");
		run(0);
		dump_load(dump_open("two", 0), 1, "second_ran");
		run(1);
	} else if (strcmp(story, "wait") == 0) {
		getchar();
		run(0);
		dprintf(STDOUT_FILENO, "done\n");
		getchar();
	} else if (strcmp(story, "cycles") == 0) {
		FILE *dump = dump_open(".", CYCLE_TIMES);

		dump_load(dump, 0, "replaced");
		dump_load(dump, 0, "replacement_ran");
		run(0);
	}
	printf("%d\n", getpid());
}
