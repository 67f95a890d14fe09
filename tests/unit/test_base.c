#include <errno.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/interner.h"
#include "base/notes.h"
#include "base/number_set.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/trie.h"
#include "unit.h"

TEST(notes_are_ordered_and_filtered_by_level)
{
	AUTO_NOTES struct notes notes = { .reported = 1 };

	notes_add_as(&notes, NOTE_INFO, NULL, "shown");
	notes_add_as(&notes, NOTE_FALLBACK, NULL, "fallback");
	notes_add(&notes, NULL, "cut");
	notes_add(&notes, NULL, "unnamed");
	notes_add_as(&notes, NOTE_LOSS, "hint", "lost");
	assert_string_equal(notes_most_serious(&notes)->message, "lost");
	notes_filter(&notes, LEVEL_WARNING);
	assert_int_equal(notes.list.count, 4);
	for (size_t i = 0; i < 4; i++)
		assert_string_equal(notes.list.items[i].message,
				    ((const char *[]){ "shown", "lost", "cut", "unnamed" })[i]);
}

TEST(errors_keep_their_cause_and_hint)
{
	struct error *error = error_system(EACCES, "cannot open '%s'", "x");

	error = error_prefix(error_hint(error, "ask %s", "root"), "line %d", 3);
	assert_string_equal(error->message, "line 3: cannot open 'x': Permission denied");
	assert_string_equal(error->hint, "ask root");
	assert_int_equal(error->kind, ERROR_PERMISSION);
	error_free(error);
}

TEST(id_map_agrees_with_an_array)
{
	uint32_t model[500];
	struct id_map map = { 0 };
	uint64_t seed = 1;

	memset(model, 0xff, sizeof(model));
	for (uint32_t step = 0; step < 100000; step++) {
		uint64_t key = random_below(&seed, COUNT_OF(model));

		assert_int_equal(id_map_get(&map, key << 40), model[key]);
		model[key] = random_below(&seed, 2) ? step : NO_ID;
		if (model[key] == NO_ID)
			id_map_remove(&map, key << 40);
		else
			assert_ok(id_map_set(&map, key << 40, step));
	}
	id_map_free(&map);
}

TEST(interner_and_trie_number_in_order_of_first_sight)
{
	struct interner interner = { 0 };
	struct trie trie = { 0 };

	for (uint32_t step = 0; step < 2000; step++) {
		uint32_t value = step % 1000, id;

		assert_ok(interner_add(&interner, &value, sizeof(value), &id));
		assert_int_equal(id, value);
		assert_ok(trie_child(&trie, value, 7, &id));
		assert_int_equal(id, value + 1);
	}
	assert_int_equal(interner_find(&interner, "", 0), NO_ID);
	interner_free(&interner);
	trie_free(&trie);
}

TEST(trie_finds_every_node_again)
{
	struct trie trie = { 0 };
	uint64_t seed = 3;

	for (int sequence = 0; sequence < 3000; sequence++) {
		uint32_t node = TRIE_ROOT;

		for (uint64_t left = random_below(&seed, 12); left > 0; left--)
			assert_ok(trie_child(&trie, node, (uint32_t)random_below(&seed, 4), &node));
	}
	assert_true(trie.hashed > 1000 && trie.hashed < trie.nodes.count / 2);
	for (uint32_t node = 1, count = (uint32_t)trie.nodes.count, found; node < count; node++) {
		assert_ok(trie_child(&trie, trie_parent(&trie, node), trie_value(&trie, node),
				     &found));
		assert_int_equal(found, node);
	}
	trie_free(&trie);
}

TEST(trie_follows_each_path_as_far_as_it_was_added)
{
	enum { DEPTH = 7 };
	struct trie trie = { 0 };
	uint64_t seed = 5;

	for (int round = 0; round < 100; round++) {
		struct trie_step steps[TRIE_MAX_PATHS][DEPTH];
		struct trie_path paths[TRIE_MAX_PATHS];
		size_t old_count = trie.nodes.count;

		for (size_t i = 0; i < TRIE_MAX_PATHS; i++) {
			paths[i] = (struct trie_path){ steps[i], 1 + random_below(&seed, DEPTH) };
			for (size_t depth = 0; depth < DEPTH; depth++)
				steps[i][depth].value = (uint32_t)random_below(&seed, 4);
		}
		trie_follow(&trie, paths, TRIE_MAX_PATHS);
		for (size_t i = 0; i < TRIE_MAX_PATHS; i++) {
			for (uint32_t depth = 0, node = TRIE_ROOT; depth < paths[i].length;
			     depth++) {
				assert_ok(trie_child(&trie, node, steps[i][depth].value, &node));
				assert_int_equal(depth < paths[i].known, node < old_count);
				if (node < old_count)
					assert_int_equal(steps[i][depth].node, node);
			}
		}
	}
	trie_free(&trie);
}

TEST(cursor_fails_for_good_past_the_end)
{
	struct cursor cursor = cursor_over("\x7f\xe5\x8e\x26\x01\x02", 6);

	assert_int_equal(cursor_sleb(&cursor), -1);
	assert_int_equal(cursor_uleb(&cursor), 624485);
	assert_false(cursor.failed);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
}

TEST(hostile_text_stays_text)
{
	const char *text = "a\n\"</b>\x1b\xff\xc3\xa9";
	AUTO_OUTPUT struct output output = { 0 };

	escape_terminal(&output, text);
	assert_string_equal(output_string(&output), "a\\n\"</b>\\x1b\\xff\xc3\xa9");
	assert_int_equal(escape_width(text), 17);
	output.size = 0;
	escape_json(&output, text);
	assert_string_equal(output_string(&output), "\"a\\n\\\"\\u003c/b>\\u001b\\ufffd\xc3\xa9\"");
	output.size = 0;
	escape_markup(&output, text);
	assert_string_equal(output_string(&output), "a\\n&quot;&lt;/b&gt;\\x1b\\xff\xc3\xa9");
	output.size = 0;
	escape_csv(&output, "a,b", ";");
	escape_csv(&output, "a,\"", ",");
	assert_string_equal(output_string(&output), "a,b\"a,\"\"\"");
}

TEST(csv_keeps_formulas_as_text_and_numbers_as_numbers)
{
	static const char *const cases[][2] = {
		{ "=1+1", "'=1+1" },	 { "+a", "'+a" },
		{ "-2+3", "'-2+3" },	 { "@SUM(A1)", "'@SUM(A1)" },
		{ " =a", "' =a" },	 { "\t=a", "'\t=a" },
		{ "\r=a", "\"'\r=a\"" }, { "'a", "''a" },
		{ "\"a", "\"\"\"a\"" },	 { "=a,b", "\"'=a,b\"" },
		{ "-1-23", "'-1-23" },	 { "-1.5", "-1.5" },
		{ "+2.50%", "+2.50%" },	 { "  -3", "  -3" },
		{ "a=b", "a=b" },	 { "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_OUTPUT struct output output = { 0 };

		escape_csv(&output, cases[i][0], ",");
		assert_string_equal(output_string(&output), cases[i][1]);
	}
}

TEST(long_formats_are_whole)
{
	AUTO_OUTPUT struct output output = { 0 };

	output_format(&output, "%1000s|", "x");
	output_hex(&output, 255, 4);
	assert_int_equal(output.size, 1005);
	assert_string_equal(output_string(&output) + 999, "x|  ff");
}

TEST(numbers_are_parsed_whole_or_not_at_all)
{
	uint64_t value;
	int64_t signed_value;

	assert_false(text_to_u64("-1", &value));
	assert_false(text_to_u64("12x", &value));
	assert_false(text_to_i64("9223372036854775808", &signed_value));
	assert_true(text_to_i64("-9223372036854775808", &signed_value));
	assert_int_equal(signed_value, INT64_MIN);
}

TEST(sizes_and_durations_are_read_as_people_type_them)
{
	static const struct {
		bool (*parse)(const char *text, uint64_t *value);
		const char *text;
		uint64_t value; /* 0 if it is refused */
	} cases[] = {
		{ text_to_size, "4096", 4096 },
		{ text_to_size, "0x1B", 27 },
		{ text_to_size, "100b", 100 },
		{ text_to_size, "3m", 3 << 20 },
		{ text_to_size, "1GB", 1 << 30 },
		{ text_to_size, "1.5G", 3 << 29 },
		{ text_to_size, ".5kb", 512 },
		{ text_to_size, "2 MiB", 2 << 20 },
		{ text_to_size, "512Mi", 512 << 20 },
		{ text_to_size, "2T", UINT64_C(2) << 40 },
		{ text_to_size, "99999999999G" },
		{ text_to_size, "1.5" },
		{ text_to_size, "1,5G" },
		{ text_to_size, "-1K" },
		{ text_to_size, "1GBB" },
		{ text_to_size, "1iB" },
		{ text_to_size, "G" },
		{ text_to_size, "" },
		{ text_to_duration, "7ns", 7 },
		{ text_to_duration, "0.3s", 300000000 },
		{ text_to_duration, "10 ms", 10000000 },
		{ text_to_duration, "1.5m", UINT64_C(90000000000) },
		{ text_to_duration, "2d", UINT64_C(172800000000000) },
		{ text_to_duration, "999999999d" },
		{ text_to_duration, "5M" },
		{ text_to_duration, "5" },
		{ text_to_duration, "infs" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint64_t value;
		bool is_read = cases[i].parse(cases[i].text, &value);

		assert_int_equal(is_read, cases[i].value != 0);
		assert_int_equal(is_read ? value : 0, cases[i].value);
	}
}

TEST(number_sets_round_trip)
{
	AUTO_NUMBER_SET struct number_set set = { 0 };
	AUTO_OUTPUT struct output output = { 0 };

	assert_ok(number_set_parse(&set, "8,0-3,2,10-11"));
	number_set_remove(&set, 1);
	number_set_write(&set, &output);
	assert_string_equal(output_string(&output), "0,2-3,8,10-11");
	assert_fails(number_set_parse(&set, "3-1"), ERROR_USAGE, "not a list");
}

static struct error *fail_on_odd(void *context, size_t index)
{
	((int *)context)[index]++;
	return index % 2 ? error_new(ERROR_FAILED, "job %zu.", index) : NULL;
}

TEST(pool_runs_every_job_once_and_gives_the_first_error)
{
	for (unsigned threads = 1; threads <= 4; threads++) {
		AUTO(pool_close) struct pool *pool = NULL;
		int runs[100] = { 0 };

		assert_ok(pool_open(threads, &pool));
		assert_fails(pool_for_each(pool, COUNT_OF(runs), fail_on_odd, runs), ERROR_FAILED,
			     "job 1.");
		for (size_t i = 0; i < COUNT_OF(runs); i++)
			assert_int_equal(runs[i], 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(notes_are_ordered_and_filtered_by_level),
		cmocka_unit_test(errors_keep_their_cause_and_hint),
		cmocka_unit_test(id_map_agrees_with_an_array),
		cmocka_unit_test(interner_and_trie_number_in_order_of_first_sight),
		cmocka_unit_test(trie_finds_every_node_again),
		cmocka_unit_test(trie_follows_each_path_as_far_as_it_was_added),
		cmocka_unit_test(cursor_fails_for_good_past_the_end),
		cmocka_unit_test(hostile_text_stays_text),
		cmocka_unit_test(csv_keeps_formulas_as_text_and_numbers_as_numbers),
		cmocka_unit_test(long_formats_are_whole),
		cmocka_unit_test(numbers_are_parsed_whole_or_not_at_all),
		cmocka_unit_test(sizes_and_durations_are_read_as_people_type_them),
		cmocka_unit_test(number_sets_round_trip),
		cmocka_unit_test(pool_runs_every_job_once_and_gives_the_first_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
