/* The start of a kernel's list gives the same symbols as the whole of it. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"
#include "symbols/kernel/kallsyms_head.h"
#include "unit.h"

#define FIRST UINT64_C(0xffffffff81000000)

enum { SYMBOLS = 20000, MEAN_SIZE = 32 };

/* It has aliases, types that name nothing, an end mark, and modules in no order. */
static char *list_write(int fd, uint64_t *seed)
{
	uint64_t address = FIRST;

	for (int i = 0; i < SYMBOLS; i++) {
		char type = "TtWDA"[random_below(seed, 5)];

		address += random_below(seed, 5) * MEAN_SIZE / 2;
		dprintf(fd, i % 1000 ? "%" PRIx64 " %c f%d\n" : "%" PRIx64 " %c _etext\n", address,
			type, i);
	}
	for (int i = 0; i < SYMBOLS / 10; i++)
		dprintf(fd, "%" PRIx64 " t m%d\t[ext4]\n",
			FIRST - 8192 - random_below(seed, 1 << 20), i);
	return text_format("/proc/self/fd/%d", fd);
}

static void list_finish(struct kallsyms_head *head, const char *path, struct kallsyms *list)
{
	assert_ok(kallsyms_head_finish(head, path, &list->text));
	assert_ok(kallsyms_parse(list));
}

TEST(the_head_agrees_with_the_whole_list)
{
	AUTO_CLOSE int fd = memfd_create("kallsyms", MFD_CLOEXEC);
	uint64_t seed = 1;
	AUTO_FREE char *path = list_write(fd, &seed);
	CLEANUP(kallsyms_free) struct kallsyms whole = { 0 };
	int answered = 0;

	list_finish(&(struct kallsyms_head){ 0 }, path, &whole);
	for (int round = 0; round < 10; round++) {
		CLEANUP(kallsyms_head_free) struct kallsyms_head head = { 0 };
		CLEANUP(kallsyms_free) struct kallsyms finished = { 0 };

		for (int i = 1; i <= 100; i++) {
			uint64_t address =
				FIRST - 64 + random_below(&seed, SYMBOLS * MEAN_SIZE / 95) * i;
			struct symbol found, wanted = kallsyms_find(&whole, address, NULL);

			if (!kallsyms_head_find(&head, path, address, &found))
				continue;
			answered++;
			assert_non_null(wanted.name);
			assert_string_equal(found.name, wanted.name);
			assert_true(found.start == wanted.start && found.size == wanted.size);
		}
		list_finish(&head, path, &finished);
		assert_int_equal(finished.text.size, whole.text.size);
		assert_memory_equal(finished.text.data, whole.text.data, whole.text.size);
	}
	assert_in_range(answered, 800, 1000);
}

TEST(a_low_address_needs_little_of_the_list)
{
	AUTO_CLOSE int fd = memfd_create("kallsyms", MFD_CLOEXEC);
	uint64_t seed = 2;
	AUTO_FREE char *path = list_write(fd, &seed);
	CLEANUP(kallsyms_head_free) struct kallsyms_head head = { 0 };
	struct symbol symbol;

	assert_true(kallsyms_head_find(&head, path, FIRST + 4096, &symbol));
	assert_in_range(head.text.size, 1, (size_t)lseek(fd, 0, SEEK_END) / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_head_agrees_with_the_whole_list),
		cmocka_unit_test(a_low_address_needs_little_of_the_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
