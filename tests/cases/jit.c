/*
 * jit map|dump|silent: runs jit_first (25%), and then jit_second (75%). With "dump" the second
 * reuses the address of the first, and a jitdump says when. It prints its own pid.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
static const uint8_t count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const uint32_t count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static int open_names(const char *format)
{
	char path[64];

	snprintf(path, sizeof(path), format, getpid());
	return open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

static void dump_code(int file, const char *name, uint64_t address, uint64_t number)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	struct {
		uint32_t kind, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t place, address, code_size, number;
		char name[32];
	} load = { 0,	     sizeof(load),	 now.tv_sec * 1000000000UL + now.tv_nsec,
		   getpid(), getpid(),		 address,
		   address,  sizeof(count_down), number,
		   "" };

	snprintf(load.name, sizeof(load.name), "%s", name);
	if (write(file, &load, sizeof(load)) < 0)
		_exit(1);
}

int main(int argc, char **argv)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *how = argv[argc - 1];
	int map = strcmp(how, "map") == 0 ? open_names("/tmp/perf-%d.map") : -1;
	int dump = strcmp(how, "dump") == 0 ? open_names("jit-%d.dump") : -1;

	if (dump >= 0 &&
	    (write(dump, header, sizeof(header)) < 0 ||
	     mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED))
		return 1;
	printf("%d\n", getpid());
	for (int second = 0; second < 2; second++, code += dump < 0 ? 64 : 0) {
		const char *name = second ? "jit_second" : "jit_first";

		memcpy(code, count_down, sizeof(count_down));
		__builtin___clear_cache(code, code + sizeof(count_down));
		if (map >= 0)
			dprintf(map, "%lx %zx %s\n", (long)code, sizeof(count_down), name);
		if (dump >= 0)
			dump_code(dump, name, (uint64_t)code, second);
		((void (*)(long))code)(second ? 300000000 : 100000000);
	}
}
