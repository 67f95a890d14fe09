/* What is read from the C library's code must be what its compiler wrote in the unwind tables. */
#include <link.h>

#include "unit.h"
#include "unwind/code_rule.h"
#include "unwind/scan.h"

struct tally {
	void (*scan)(const struct code_site *site, struct unwind_rule *rule);
	size_t functions, misread; /* those whose last instruction does not end where they do */
	size_t asked, scanned, wrong;
};

static const uint8_t *memory_at(uint64_t address)
{
	return (const uint8_t *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static struct cfi_section section_of(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
	uint64_t address = library->dlpi_addr + segment->p_vaddr;

	return (struct cfi_section){ { memory_at(address), segment->p_filesz }, address };
}

/* The tables are in the same segment as their header. */
static int libc_table_open(struct dl_phdr_info *library, UNUSED size_t size, void *table)
{
	const ElfW(Phdr) *first = library->dlpi_phdr, *end = first + library->dlpi_phnum;
	const ElfW(Phdr) *header = first;

	while (header < end && header->p_type != PT_GNU_EH_FRAME)
		header++;
	if (header == end || !strstr(library->dlpi_name, "/libc.so"))
		return 0;
	for (const ElfW(Phdr) *load = first; load < end; load++) {
		if (load->p_type == PT_LOAD && header->p_vaddr - load->p_vaddr < load->p_filesz)
			assert_ok(cfi_table_open_eh_frame(table, section_of(library, load),
							  section_of(library, header)));
	}
	return 1;
}

static void instruction_compare(const struct cfi_table *table, const struct cfi_entry *function,
				size_t at, bool is_return, struct tally *tally)
{
	const struct unwind_arch *arch = unwind_arch_of(ARCH_HOST);
	struct unwind_rule truth, guess = { .depth = at };

	if (!rule_from_table(arch, table, function->start + at - is_return, &truth) ||
	    truth.kind != RULE_FROM_SP)
		return;
	tally->scan(&(struct code_site){ arch,
					 { memory_at(function->start), function->size },
					 at,
					 is_return,
					 CODE_FUNCTION },
		    &guess);
	/* In an epilogue on arm64, tables still name the slot that the link register came from. */
	if (!is_return && guess.return_offset == 0)
		guess.return_offset = truth.return_offset;
	tally->asked++;
	tally->scanned += guess.is_scanned;
	tally->wrong += guess.is_scanned && (guess.cfa_offset != truth.cfa_offset ||
					     guess.return_offset != truth.return_offset);
}

static void function_compare(const struct cfi_table *table, const struct cfi_entry *function,
			     struct tally *tally)
{
	struct cursor code = cursor_over(memory_at(function->start), function->size);

	for (size_t count = 1; cursor_left(&code) > 0; count++) {
		enum effect effect = unwind_arch_of(ARCH_HOST)->decode(&code).effect;
		bool calls = effect == EFFECT_CALL || effect == EFFECT_CALL_INDIRECT;
		/* What follows any other transfer may be padding, which never runs. */
		bool goes_on = calls || effect == EFFECT_MOVE_SP || effect == EFFECT_BRANCH;

		if (goes_on && count % 4 == 0)
			instruction_compare(table, function, function->size - cursor_left(&code),
					    calls, tally);
	}
	tally->functions++;
	tally->misread += code.failed;
}

static void libc_compare(void (*scan)(const struct code_site *site, struct unwind_rule *rule))
{
	struct cfi_table table = { 0 };
	struct tally tally = { scan };
	struct cfi_entry function;

	assert_int_equal(dl_iterate_phdr(libc_table_open, &table), 1);
	for (uint64_t address = table.section.address - MIN(table.section.address, 4 << 20);
	     address < table.linker_index.address; address += 16) {
		if (!cfi_table_find(&table, address, &function))
			continue;
		function_compare(&table, &function, &tally);
		address = (function.start + function.size - 1) / 16 * 16;
	}
	assert_true(tally.functions > 1000 && tally.misread < tally.functions / 500);
	assert_true(tally.scanned > tally.asked * 3 / 4);
	assert_true(tally.wrong < tally.scanned / 200);
	cfi_table_close(&table);
}

static void scan_to_return(const struct code_site *site, struct unwind_rule *rule)
{
	epilogue_scan(site, rule);
}

TEST(the_epilogues_of_libc_tell_what_its_tables_do)
{
	libc_compare(scan_to_return);
}

static void scan_from_entry(const struct code_site *site, struct unwind_rule *rule)
{
	prologue_scan(site, rule);
}

TEST(the_prologues_of_libc_tell_what_its_tables_do)
{
	if (unwind_arch_of(ARCH_HOST)->link != NO_REGISTER)
		skip();
	libc_compare(scan_from_entry);
}

static struct unwind_rule jit_rule(struct bytes code, size_t at, bool is_return)
{
	return rule_from_code(
		&(struct code_site){ &unwind_arch_x86_64, code, at, is_return, CODE_JIT });
}

#define CODE(...)                                          \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ }, \
			 sizeof((const uint8_t[]){ __VA_ARGS__ }) })

TEST(a_jit_frame_is_known_before_it_is_made_and_after_it_is_left)
{
	/* sub $24, %rsp; mov %rbp, 16(%rsp); mov %rsp, %rbp; add $16, %rbp; leave; ret */
	struct bytes code = CODE(0x48, 0x83, 0xec, 24, 0x48, 0x89, 0x6c, 0x24, 16, 0x48, 0x8b, 0xec,
				 0x48, 0x83, 0xc5, 16, 0xc9, 0xc3);

	assert_int_equal(jit_rule(code, 0, false).cfa_offset, 8);
	assert_int_equal(jit_rule(code, 4, false).cfa_offset, 32);
	assert_false(jit_rule(code, 16, false).is_scanned);
	assert_int_equal(jit_rule(code, 17, false).cfa_offset, 8);
}

TEST(a_stub_that_jumps_on_has_no_frame)
{
	struct bytes code =
		CODE(0x48, 0x8b, 0x18, 0xff, 0x63, 0x40); /* mov (%rax), %rbx; jmp *64(%rbx) */

	assert_int_equal(jit_rule(code, 0, false).cfa_offset, 8);
	assert_false(jit_rule(code, 0, true).is_scanned);
}

TEST(the_function_after_a_call_that_never_returns_is_not_believed)
{
	struct bytes code =
		CODE(0xff, 0xd0, 0x53, 0x5b, 0xc3); /* call *%rax; push %rbx; pop %rbx; ret */

	assert_false(jit_rule(code, 0, false).is_scanned);
	assert_false(jit_rule(code, 2, true).is_scanned);
}

TEST(a_function_that_never_returns_is_found_with_no_symbol)
{
	/* ret; push %rbp; push %rbx; sub $8, %rsp; call *%rax; call *%rax; hlt */
	struct bytes code =
		CODE(0xc3, 0x55, 0x53, 0x48, 0x83, 0xec, 8, 0xff, 0xd0, 0xff, 0xd0, 0xf4);
	struct unwind_rule rule = rule_from_code(
		&(struct code_site){ &unwind_arch_x86_64, code, 9, true, CODE_FILE });

	assert_int_equal(rule.cfa_offset, 32);
	assert_int_equal(rule.fp_offset, -16);
}

TEST(a_lazy_plt_has_pushed_up_to_two_words)
{
	/* push GOT; jmp *GOT; nop; and a stub: jmp *GOT; push $0; jmp header */
	struct bytes code =
		CODE(0xff, 0x35, 1, 1, 0, 0, 0xff, 0x25, 1, 1, 0, 0, 0x0f, 0x1f, 0x40, 0, 0xff,
		     0x25, 1, 1, 0, 0, 0x68, 0, 0, 0, 0, 0xe9, 0xe0, 0xff, 0xff, 0xff);
	const int cfa_at[][2] = { { 0, 16 }, { 6, 24 }, { 22, 8 }, { 27, 16 } };
	struct unwind_rule rule;

	for (size_t i = 0; i < COUNT_OF(cfa_at); i++) {
		assert_true(rule_from_lazy_plt(
			&(struct code_site){ &unwind_arch_x86_64, code, (size_t)cfa_at[i][0] },
			&rule));
		assert_int_equal(rule.cfa_offset, cfa_at[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_epilogues_of_libc_tell_what_its_tables_do),
		cmocka_unit_test(the_prologues_of_libc_tell_what_its_tables_do),
		cmocka_unit_test(a_function_that_never_returns_is_found_with_no_symbol),
		cmocka_unit_test(a_lazy_plt_has_pushed_up_to_two_words),
		cmocka_unit_test(a_jit_frame_is_known_before_it_is_made_and_after_it_is_left),
		cmocka_unit_test(a_stub_that_jumps_on_has_no_frame),
		cmocka_unit_test(the_function_after_a_call_that_never_returns_is_not_believed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
