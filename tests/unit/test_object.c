#include <stdio.h>
#include <sys/mman.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/embedded/embedded_format.h"
#include "symbols/function_registry.h"
#include "symbols/jit/jit_formats.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/uprobe_offset.h"
#include "unit.h"

TEST(ranges_find_what_a_scan_finds)
{
	CLEANUP(ranges_free) struct ranges ranges = { 0 };
	struct range added[300];
	uint64_t seed = 1;

	for (uint32_t i = 0; i < COUNT_OF(added); i++) {
		uint64_t start = random_below(&seed, 70000);

		added[i] = (struct range){ start, start + random_below(&seed, i % 20 ? 90 : 9000) };
		assert_ok(ranges_add(&ranges, start, added[i].end - start, i));
	}
	assert_ok(ranges_index(&ranges));
	for (uint64_t address = 0; address < 80000; address += 7) {
		uint64_t expected = 0, found = 0, start = UINT64_MAX;

		for (uint32_t i = 0; i < COUNT_OF(added); i++)
			expected +=
				added[i].start <= address && address < added[i].end ? i + 1000 : 0;
		ranges_each_at(range, &ranges, address) {
			assert_true(range->start <= start);
			start = range->start;
			found += range->value + 1000;
		}
		assert_int_equal(found, expected);
	}
}

static void assert_demangles(const char *symbol, const char *expected)
{
	AUTO_OUTPUT struct output shown = { 0 };

	demangle(symbol, &shown);
	assert_string_equal(output_string(&shown), expected);
}

TEST(names_are_demangled_without_parameters_or_hashes)
{
	assert_demangles("_ZNSt6vectorIiSaIiEE9push_backERKi",
			 "std::vector<int, std::allocator<int> >::push_back");
	assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
	assert_demangles("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
	assert_demangles("_Znwm@plt", "operator new@plt");
	assert_demangles("_Z3fooi.cold", "foo");
	assert_demangles("_Zbroken", "_Zbroken");
	assert_demangles("main.(*T).Run", "main.(*T).Run");
}

TEST(a_long_name_is_demangled_and_an_exploding_one_is_left)
{
	AUTO_OUTPUT struct output symbol = { 0 };
	AUTO_OUTPUT struct output shown = { 0 };

	output_text(&symbol, "_ZN");
	for (int i = 0; i < 200; i++)
		output_text(&symbol, "9abcdefghi");
	output_text(&symbol, "Ev");
	demangle(output_string(&symbol), &shown);
	assert_int_equal(shown.size, 200 * 11 - 2);

	symbol.size = 0;
	output_text(&symbol, "_Z1fI1aIiiE");
	for (const char *earlier = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *earlier; earlier++)
		output_format(&symbol, "S0_IS%c_S%c_E", *earlier, *earlier);
	output_text(&symbol, "Evv");
	assert_demangles(output_string(&symbol), output_string(&symbol));
}

TEST(a_name_that_would_exhaust_stack_or_time_is_left)
{
	AUTO_OUTPUT struct output symbol = { 0 };

	output_text(&symbol, "_Z1fI");
	for (int i = 0; i < 2000; i++)
		output_text(&symbol, i < 1000 ? "SaIiE" : "RT_");
	output_text(&symbol, "E");
	assert_demangles(output_string(&symbol), output_string(&symbol));
	assert_demangles("_RC1aINvC1a1bFGzzzzzzzzzz_EuE", "_RC1aINvC1a1bFGzzzzzzzzzz_EuE");
	assert_demangles("_RNvNtCs1234_7mycrate7CFGNode3bar", "mycrate::CFGNode::bar");
	assert_demangles("_RINvC1a1bFG_RL0_hEuE", "a::b::<for<'a> fn(&'a u8)>");
}

static void assert_shortens(const char *name, size_t width, const char *expected)
{
	AUTO_OUTPUT struct output shown = { 0 };

	demangle_shorten(name, width, &shown);
	assert_string_equal(output_string(&shown), expected);
}

TEST(the_deepest_template_arguments_go_first)
{
	const char *name = "map<string, vector<pair<int, long> > >::find";

	assert_shortens(name, 80, name);
	assert_shortens(name, 40, "map<string, vector<pair<...> > >::find");
	assert_shortens(name, 32, "map<string, vector<...> >::find");
	assert_shortens(name, 5, "map<...>::find");
	assert_shortens("stream<wide_character>::operator<<", 5, "stream<...>::operator<<");
	assert_shortens("<Vec<Element> as Drop>::drop", 5, "<Vec<...> as Drop>::drop");
	assert_shortens("call<fn() -> Answer>", 5, "call<...>");
	assert_shortens("unpaired<bracket<long_argument>", 5, "unpaired<bracket<long_argument>");
}

TEST(kernel_symbols_stay_within_their_module)
{
	CLEANUP(kallsyms_free) struct kallsyms list = { 0 };

	output_text(&list.text, "0000000000000000 A per_cpu\n"
				"ffffffff81000000 T _text\n"
				"ffffffff81000000 T first\n"
				"ffffffff81000100 t $x\n"
				"ffffffff81000200 T _etext\n"
				"ffffffffc0100000 t read_block\t[disk]\n"
				"ffffffffc0000000 t send\t[net]");
	assert_ok(kallsyms_parse(&list));
	assert_string_equal(kallsyms_find(&list, 0xffffffff81000180, NULL).name, "first");
	assert_null(kallsyms_find(&list, 0xffffffff81000200, NULL).name);
	assert_string_equal(kallsyms_find(&list, 0xffffffffc0000010, "[net]").name, "send");
	assert_null(kallsyms_find(&list, 0xffffffffc0000010, "[disk]").name);
	assert_null(kallsyms_find(&list, 0xffffffffc0080000, "[net]").name);
	assert_int_equal(kallsyms_address_of(&list, "_text"), 0xffffffff81000000);
}

TEST(a_list_of_zeros_is_a_hidden_kernel)
{
	CLEANUP(kallsyms_free) struct kallsyms list = { 0 };

	output_text(&list.text, "0000000000000000 T _text\n0000000000000000 T first\n");
	assert_ok(kallsyms_parse(&list));
	assert_int_equal(kallsyms_find(&list, 0xffffffff81000000, NULL).gap, NAME_KERNEL_HIDDEN);
}

static void add_lines(struct jit_table *table, const char *text, uint64_t after, uint64_t by)
{
	struct cursor input = cursor_over(text, strlen(text));

	assert_ok(perf_map_parse(&input, after, by, table));
}

static struct symbol code_at(struct jit_table *table, uint64_t address, uint64_t time)
{
	struct jit_choice choice = jit_table_at(table, address, time);

	if (!choice.code || choice.rival)
		return (struct symbol){ .gap = choice.code ? NAME_AMBIGUOUS : NAME_NO_SYMBOL };
	return (struct symbol){ .name = choice.code->name };
}

TEST(a_map_without_times_is_ambiguous_only_where_names_differ)
{
	CLEANUP(jit_table_free) struct jit_table table = { 0 };

	add_lines(&table,
		  "1000 20 old\n0x1010 0x20 JS:*new file.js:1\r\njunk\n2000 8 a\n2000 8 a\n3000 8 "
		  "cut",
		  0, TIME_UNKNOWN);
	assert_string_equal(code_at(&table, 0x1008, 5).name, "old");
	assert_int_equal(code_at(&table, 0x1018, 5).gap, NAME_AMBIGUOUS);
	assert_string_equal(code_at(&table, 0x1028, 5).name, "JS:*new file.js:1");
	assert_string_equal(code_at(&table, 0x2000, 5).name, "a");
	assert_int_equal(code_at(&table, 0x3000, 5).gap, NAME_NO_SYMBOL);
}

TEST(reused_code_is_ambiguous_only_between_two_looks_at_the_map)
{
	CLEANUP(jit_table_free) struct jit_table table = { 0 };

	add_lines(&table, "1000 20 old\n", 0, 100);
	add_lines(&table, "1000 20 new\n", 200, 300);
	assert_string_equal(code_at(&table, 0x1000, 50).name, "old");
	assert_string_equal(code_at(&table, 0x1000, 199).name, "old");
	assert_int_equal(code_at(&table, 0x1000, 250).gap, NAME_AMBIGUOUS);
	assert_string_equal(code_at(&table, 0x1000, 300).name, "new");
}

TEST(thinned_lines_give_the_same_names_from_two_for_each_range)
{
	static const char *const names[] = { "a", "a", "a", "a", "a", "b", "c" };
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		CLEANUP(jit_table_free) struct jit_table all = { 0 };
		CLEANUP(jit_table_free) struct jit_table thinned = { 0 };

		for (int i = 0; i < round; i++) {
			struct jit_code code = { names[random_below(&seed, COUNT_OF(names))],
						 .after = 100, .by = 200 };

			code.start = 2 * random_below(&seed, 8);
			code.size = 2 + random_below(&seed, 2);
			assert_ok(jit_table_add(&all, code));
		}
		assert_ok(jit_table_add_thinned(&thinned, &all));
		assert_true(thinned.codes.count <= 32);
		for (uint64_t address = 0; address < 20; address++) {
			for (uint64_t time = 50; time < 300; time += 100) {
				struct symbol found = code_at(&thinned, address, time);
				struct symbol expected = code_at(&all, address, time);

				assert_int_equal(found.gap, expected.gap);
				assert_string_equal(found.name ?: "", expected.name ?: "");
			}
		}
	}
}

TEST(a_language_function_outlasts_one_epoch_and_no_more)
{
	struct function_registry *registry = function_registry_new();
	char name[4000];
	struct language_function added = { LANGUAGE_PYTHON, "first", "app.py" }, found;
	uint64_t first = function_registry_add(registry, &added);

	added.name = name;
	for (int i = 0; i < 6000; i++) {
		snprintf(name, sizeof(name), "%03999d", i);
		assert_true(function_registry_add(registry, &added) != first);
		function_registry_forget(registry);
		assert_int_equal(function_registry_find(registry, first, &found),
				 function_registry_epoch(registry) < 2);
	}
	assert_true(function_registry_epoch(registry) >= 2);
	function_registry_free(registry);
}

static void write_dump(struct output *dump)
{
	const uint32_t header[10] = { 0x4a695444, 1, 40 };
	const uint64_t load[] = { 100, 0, 0x1000, 0x1000, 0x10, 7 };
	const uint64_t move[] = { 200, 0, 0x2000, 0x1000, 0x2000, 0x10, 7 };

	output_bytes(dump, header, sizeof(header));
	output_u32(dump, 0);
	output_u32(dump, 8 + sizeof(load) + sizeof("moving"));
	output_bytes(dump, load, sizeof(load));
	output_bytes(dump, "moving", sizeof("moving"));
	output_u32(dump, 1);
	output_u32(dump, 8 + sizeof(move));
	output_bytes(dump, move, sizeof(move));
}

TEST(a_jitdump_may_arrive_a_byte_at_a_time)
{
	CLEANUP(jit_table_free) struct jit_table table = { 0 };
	CLEANUP(jitdump_free) struct jitdump state_of_dump = { .use_times = true };
	AUTO_OUTPUT struct output dump = { 0 };

	write_dump(&dump);
	for (struct cursor input = cursor_over(dump.data, 0);
	     input.end < (uint8_t *)dump.data + dump.size;) {
		input.end++;
		assert_ok(jitdump_parse(&state_of_dump, &input, &table));
	}
	assert_null(code_at(&table, 0x1008, 99).name);
	assert_string_equal(code_at(&table, 0x1008, 199).name, "moving");
	assert_null(code_at(&table, 0x1008, 200).name);
	assert_null(code_at(&table, 0x2008, 199).name);
	assert_string_equal(code_at(&table, 0x2008, 200).name, "moving");
}

static struct bytes bytes_of(const struct output *output)
{
	return (struct bytes){ (const uint8_t *)output->data, output->size };
}

/* Every later version must read these very bytes. */
static const uint8_t VERSION_1[] = { 0x01, 0x18, 0x01, 0x6b, 0x09, 0x02, 0xab, 0xcd, 0x00, 0x00,
				     0x00, 0x00, 0x02, 0x00, 0x80, 0x40, 0x10, 0x66, 0x00, 0x60,
				     0x1f, 0x08, 0x05, 0x02, 0x67, 0x00, 0x7f, 0x6f, 0xcf, 0x2d };

TEST(embedded_names_keep_their_encoding)
{
	struct embedded_name names[] = {
		{ { "f", 0x1000, 16, .by = TIME_UNKNOWN } },
		{ { "g", 0xff0, 8, 5, 7 }, .is_dumped = true },
	};
	struct embedded_object object = { { (const uint8_t *)"k", 1 },
					  9,
					  { { 0xab, 0xcd }, 2 },
					  .names = { names, COUNT_OF(names) } };
	CLEANUP(embedded_names_free) struct embedded_names read = { 0 };
	AUTO_OUTPUT struct output written = { 0 };

	assert_ok(embedded_names_write(&object, 1, &written));
	assert_int_equal(written.size, sizeof(VERSION_1));
	assert_memory_equal(written.data, VERSION_1, sizeof(VERSION_1));
	assert_ok(embedded_names_read(bytes_of(&written), &read));

	const struct embedded_object *found = embedded_names_find(&read, object.key, 9);

	assert_true(found && build_id_equal(&found->build_id, &object.build_id));
	assert_int_equal(found->names.count, 2);
	assert_string_equal(found->names.items[1].code.name, "g");
	assert_int_equal(found->names.items[1].code.start, 0xff0);
	assert_int_equal(found->names.items[1].code.by, 7);
	assert_true(found->names.items[1].is_dumped);
}

TEST(embedded_names_with_any_bit_changed_or_cut_anywhere_are_refused)
{
	for (size_t bit = 0; bit < 8 * sizeof(VERSION_1); bit++) {
		CLEANUP(embedded_names_free) struct embedded_names read = { 0 };
		uint8_t copy[sizeof(VERSION_1)];

		memcpy(copy, VERSION_1, sizeof(copy));
		assert_fails(embedded_names_read((struct bytes){ copy, bit / 8 }, &read),
			     ERROR_DAMAGED, "damaged");
		copy[bit / 8] ^= 1 << bit % 8;
		assert_fails(embedded_names_read((struct bytes){ copy, sizeof(copy) }, &read),
			     ERROR_DAMAGED, "damaged");
	}
}

TEST(a_file_that_is_cut_after_it_was_opened_fails_to_read)
{
	AUTO_CLOSE int file = memfd_create("image", MFD_CLOEXEC);
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
	CLEANUP(file_image_close) struct file_image image;
	char byte;

	assert_int_equal(ftruncate(file, 100000), 0);
	assert_true(file_image_open(&image, path));
	assert_true(file_image_read(&image, 99999, 1, &byte));
	assert_int_equal(ftruncate(file, 10), 0);
	assert_false(file_image_read(&image, 0, 1, &byte));
	assert_true(image.changed);
}

__attribute__((used, no_sanitize("address", "undefined"))) static void (*choose(void))(void)
{
	return abort;
}
void indirect(void) __attribute__((ifunc("choose")));

static struct error *probe_find_offset(const char *path, const char *function, uint64_t *offset)
{
	AUTO(binary_close) struct binary *binary = NULL;

	TRY(probe_open_binary(path, &binary));
	return probe_find_in(binary, path, function, offset);
}

TEST(a_probe_goes_where_the_function_is)
{
	uint64_t offset;
	uint8_t code[16];
	CLEANUP(file_image_close) struct file_image image;

	assert_true(file_image_open(&image, "/proc/self/exe"));
	assert_ok(probe_find_offset("/proc/self/exe", "demangle_shorten", &offset));
	assert_true(file_image_read(&image, offset, sizeof(code), code));
	assert_memory_equal(code, (const void *)demangle_shorten, sizeof(code));
	assert_fails(probe_find_offset("/dev/null", "main", &offset), ERROR_USAGE, "not an ELF");
	assert_fails(probe_find_offset("/proc/self/exe", "indirect", &offset), ERROR_USAGE,
		     "is an indirect function");
	assert_ok(probe_find_offset("/proc/self/exe", "choose", &offset));

	AUTO(error_free)
	struct error *error = probe_find_offset("/proc/self/exe", "demangle_shortn", &offset);

	assert_true(error && strstr(error->hint, "'demangle_shorten'"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_find_what_a_scan_finds),
		cmocka_unit_test(names_are_demangled_without_parameters_or_hashes),
		cmocka_unit_test(a_long_name_is_demangled_and_an_exploding_one_is_left),
		cmocka_unit_test(a_name_that_would_exhaust_stack_or_time_is_left),
		cmocka_unit_test(the_deepest_template_arguments_go_first),
		cmocka_unit_test(kernel_symbols_stay_within_their_module),
		cmocka_unit_test(a_list_of_zeros_is_a_hidden_kernel),
		cmocka_unit_test(a_map_without_times_is_ambiguous_only_where_names_differ),
		cmocka_unit_test(reused_code_is_ambiguous_only_between_two_looks_at_the_map),
		cmocka_unit_test(thinned_lines_give_the_same_names_from_two_for_each_range),
		cmocka_unit_test(a_language_function_outlasts_one_epoch_and_no_more),
		cmocka_unit_test(a_jitdump_may_arrive_a_byte_at_a_time),
		cmocka_unit_test(embedded_names_keep_their_encoding),
		cmocka_unit_test(embedded_names_with_any_bit_changed_or_cut_anywhere_are_refused),
		cmocka_unit_test(a_file_that_is_cut_after_it_was_opened_fails_to_read),
		cmocka_unit_test(a_probe_goes_where_the_function_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
