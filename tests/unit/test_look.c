/* What a runtime's reader stands on: a binary's exports, a process's memory, and the look. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "kernel/remote_memory.h"
#include "runtime/runtime.h"
#include "symbols/object_set.h"
#include "unit.h"

struct exports {
	const char *names[1 << 14];
	size_t count;
};

static bool export_note(void *context, const char *name, UNUSED uint64_t address,
			UNUSED uint64_t size)
{
	struct exports *exports = context;

	exports->names[exports->count++] = name;
	return exports->count < COUNT_OF(exports->names);
}

TEST(a_lookup_finds_each_export_that_a_scan_finds)
{
	static struct exports exports;
	void *function = dlsym(RTLD_DEFAULT, "getppid");
	struct object_set *set;
	struct object *object;
	struct stat status;
	uint64_t address;
	Dl_info libc;

	assert_true(dladdr(function, &libc));
	assert_int_equal(stat(libc.dli_fname, &status), 0);
	struct object_mapping mapping = { libc.dli_fname, .size = 1, .major = major(status.st_dev),
					  .minor = minor(status.st_dev), .inode = status.st_ino };

	assert_ok(object_set_open(&(struct object_options){ 0 }, &set));
	assert_ok(object_set_find(set, &mapping, &object));
	object_each_export(object, "", export_note, &exports);
	assert_true(exports.count > 1000);
	for (size_t i = 0; i < exports.count; i++)
		assert_true(object_find_export(object, exports.names[i], &address));
	assert_true(object_find_export(object, "getppid", &address));
	assert_int_equal(address, (uintptr_t)function - (uintptr_t)libc.dli_fbase);
	assert_false(object_find_export(object, "getppi", &address));
	/* libc uses this one, and the loader defines it. */
	assert_false(object_find_export(object, "_rtld_global", &address));
	object_set_close(set);
}

TEST(a_look_reads_what_is_there_now)
{
	size_t page = (size_t)getpagesize();
	uint8_t *pages =
		mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct remote_memory *memory = remote_memory_new();
	uint64_t seed = 1;
	uint8_t copy[600];

	assert_int_equal(mprotect(pages + 2 * page, page, PROT_NONE), 0);
	for (size_t look = 0, at = 0; look < 20; look++) {
		for (size_t i = 0; i < 2 * page; i++)
			pages[i] = (uint8_t)random_next(&seed);
		remote_memory_begin(memory, getpid());
		/* A look begins where the last one ended. */
		for (int i = 0; i < 100; i++) {
			size_t size = 1 + random_below(&seed, i % 2 ? 8 : sizeof(copy));

			at = i % 3 ? random_below(&seed, 2 * page + sizeof(copy)) : at;
			bool is_readable = at + size <= 2 * page;

			assert_int_equal(
				remote_memory_read(memory, (uintptr_t)pages + at, copy, size),
				is_readable);
			if (is_readable)
				assert_memory_equal(copy, pages + at, size);
		}
	}
	remote_memory_free(memory);
	munmap(pages, 3 * page);
}

static bool cycle_read(UNUSED struct walk_memory *memory, uint64_t address, void *into, size_t size)
{
	memcpy(into, &address, size);
	return true;
}

static bool list_describe(UNUSED struct runtime *runtime, struct look *look,
			  UNUSED const struct walk_frame *frames, UNUSED size_t count)
{
	for (uint64_t link = 0x1000; link;)
		link = look_u64(look, link);
	look_add_frame(look, language_function_address(LANGUAGE_PYTHON, 1), 1);
	return true;
}

TEST(a_list_without_end_gives_native_frames)
{
	static const struct runtime_kind kind = { .describe = list_describe };
	AUTO_OUTPUT struct output words = { 0 };
	struct look look = { unwind_arch_of(ARCH_X86_64), .registers = &(struct registers){ 0 },
			     .memory = &(struct walk_memory){ cycle_read }, .words = &words,
			     .runtime = &(struct runtime){ &kind } };
	const uint64_t native[] = { (uint64_t)PERF_CONTEXT_USER, 0x4000 };

	look_finish(&look, &(struct walk_frame){ .address = 0x4000 }, 1);
	assert_int_equal(words.size, sizeof(native));
	assert_memory_equal(words.data, native, sizeof(native));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lookup_finds_each_export_that_a_scan_finds),
		cmocka_unit_test(a_look_reads_what_is_there_now),
		cmocka_unit_test(a_list_without_end_gives_native_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
