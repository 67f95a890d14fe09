#include "base/text.h"
#include "expression_invariants.h"
#include "unit.h"

/* Every name in the text has that value. */
static struct value value_of(const char *text, struct value name)
{
	AUTO_EXPRESSION struct expression expression = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct value operands[64], values[64];
	size_t fault;

	assert_ok(expression_parse(&expression, text, &arena, &fault));
	assert_true(expression_link_plainly(&expression));
	for (size_t i = 0; i < COUNT_OF(operands); i++)
		operands[i] = name;
	expression_evaluate(&expression, operands, values);
	return values[expression.nodes.count - 1];
}

static struct error *parse(const char *text)
{
	AUTO_EXPRESSION struct expression expression = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	size_t fault;
	struct error *error = expression_parse(&expression, text, &arena, &fault);

	return error ? error_locate(error, text, fault) : NULL;
}

TEST(operators_bind_as_in_perf)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1 + 2 * 3", 7 },
		{ "(1 + 2) * 3", 9 },
		{ "8 - 4 - 2", 2 },
		{ "8 / 4 / 2", 1 },
		{ "7.9 % 4", 3 },
		{ "-2 * -3 - -1", 7 },
		{ "1e3 + .5 + 25e-2 + 0x10", 1016.75 },
		{ "1 + 1 > 1", 1 },
		{ "2 < 1 | 1 < 2", 1 },
		{ "1 | 0 & 0", 1 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "2 & 4", 1 },
		{ "2 ^ 4", 0 },
		{ "1 + 1 if 0 else 2 + 3", 5 },
		{ "1 if 0 else 2 if 0 else 3", 3 },
		{ "1 if 1 else 2 if 0 else 3", 1 },
		{ "min(1 if 0 else 5, 7) + max(2, 3)", 8 },
		{ "d_ratio(6, 4) + d_ratio(1, 0)", 1.5 },
		{ "1 / 0 if 0 else\r\n\t4", 4 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct value value = value_of(cases[i].text, (struct value){ 0 });

		if (value.missing || value.number != cases[i].value)
			fail_msg("%s is %g", cases[i].text, value.number);
	}
}

TEST(what_is_missing_never_becomes_a_number)
{
	const struct value gone = { .missing = "gone" };

	assert_string_equal(value_of("0 * x", gone).missing, "gone");
	assert_string_equal(value_of("max(x, 0)", gone).missing, "gone");
	assert_string_equal(value_of("d_ratio(x, 0)", gone).missing, "gone");
	assert_string_equal(value_of("1 if x else 1", gone).missing, "gone");
	assert_string_equal(value_of("x & 1", gone).missing, "gone");
	assert_string_equal(value_of("min(1 / 0, 1)", gone).missing, "division by zero");
	assert_string_equal(value_of("1 % 0.5", gone).missing, "division by zero");
	assert_string_equal(value_of("1e308 * 10", gone).missing, "it is too large");
	assert_null(value_of("x if 0 else 1", gone).missing);
	assert_null(value_of("(x & 0) + (1 | x)", gone).missing);
}

TEST(a_default_marks_only_what_rests_on_it)
{
	const struct value assumed = { 5, .is_default = true };

	assert_true(value_of("1 + 2 * x", assumed).is_default);
	assert_true(value_of("1 if x else 2", assumed).is_default);
	assert_false(value_of("x if 0 else 2", assumed).is_default);
}

TEST(names_become_event_syntax)
{
	static const char *const cases[][2] = {
		{ "cpu@EV\\,cmask\\=1\\,edge@", "cpu/EV,cmask=1,edge/" },
		{ "msr@tsc\\,cpu=cpu_core@", "msr/tsc,cpu=cpu_core/" },
		{ "power@energy-pkg,percore@u", "power/energy-pkg,percore/u" },
		{ "A.B:R", "A.B:R" },
		{ "hv@x\\,chip\\=?@", "hv/x,chip=?/" },
		{ "4k_aliasing", "4k_aliasing" },
		{ "minor\\-faults", "minor-faults" },
		{ "iffy", "iffy" },
		{ "max", "max" },
		{ "strcmp_cpuid_str(0x410fd490)", "0x410fd490" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_EXPRESSION struct expression expression = { 0 };
		CLEANUP(arena_free) struct arena arena = { 0 };
		size_t fault;

		assert_ok(expression_parse(&expression, cases[i][0], &arena, &fault));
		assert_int_equal(expression.nodes.count, 1);
		assert_string_equal(expression.nodes.items[0].text, cases[i][1]);
	}
}

TEST(a_fault_has_its_line_and_column)
{
	static const char *const cases[][2] = {
		{ "", "line 1, column 1: expected a number, a name or '(', but the" },
		{ "a +\n  * b", "line 2, column 3: expected a number, a name or '(', not '*'" },
		{ "a b", "column 3: expected an operator, not 'b'" },
		{ "a \xc3\x97 b", "column 3: expected an operator, not '\xc3\x97'" },
		{ "(a", "column 3: expected ')'" },
		{ "min(a)", "column 6: expected ','" },
		{ "has_event()", "column 11: expected a name" },
		{ "a if b", "column 7: expected 'else'" },
		{ "1 + #smt", "column 5: unknown literal '#smt'" },
		{ "2 * ratio (a, b)", "column 5: unknown function 'ratio'" },
		{ "a >=b", "column 4: expected a number, a name or '(', not '='" },
		{ "a==b", "column 2: expected an operator, not '='" },
		{ "1.2.3", "column 1: expected a number, not '1.2.3'" },
		{ "1e999", "column 1: the number is too large" },
		{ "a\\", "column 2: expected an operator" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_fails(parse(cases[i][0]), ERROR_USAGE, cases[i][1]);
}

static struct error *parse_repeated(const char *before, const char *after, int count)
{
	AUTO_OUTPUT struct output text = { 0 };

	for (int i = 0; i <= 2 * count; i++)
		output_text(&text, i < count ? before : i == count ? "1" : after);
	return parse(output_string(&text));
}

TEST(nesting_is_limited_and_length_is_not)
{
	static const char *const forms[][2] = {
		{ "(", ")" }, { "-", "" }, { "min(1, ", ")" }, { "1 if 1 else ", "" }
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		assert_ok(parse_repeated(forms[i][0], forms[i][1], METRIC_NESTING_LIMIT));
		assert_fails(parse_repeated(forms[i][0], forms[i][1], METRIC_NESTING_LIMIT + 1),
			     ERROR_USAGE, "limit of 100");
	}
	assert_ok(parse_repeated("1 + ", "", 100000));
}

/* In a form, each $ stands for another. */
static void text_grow(struct output *text, uint64_t *seed, int depth)
{
	static const char *const forms[] = {
		"a",
		"0",
		"1",
		"#slots",
		"1e308",
		"NaN",
		"$ + $",
		"$ * $",
		"$ / $",
		"$ % $",
		"$ & $",
		"$ | $",
		"$ < $",
		"min($, $)",
		"d_ratio($, $)",
		"-$",
		"($ if $ else $)",
	};

	for (const char *next = forms[random_below(seed, depth ? COUNT_OF(forms) : 6)]; *next;
	     next++) {
		if (*next == '$')
			text_grow(text, seed, depth - 1);
		else
			output_char(text, *next);
	}
}

TEST(seeded_texts_and_their_mutations_hold)
{
	uint64_t seed = 7;

	for (int round = 0; round < 20000; round++) {
		AUTO_OUTPUT struct output text = { 0 };

		text_grow(&text, &seed, 4);
		assert_ok(parse(output_string(&text)));
		assert_true(expression_holds(text.data));
		text.data[random_below(&seed, text.size)] = (char)random_next(&seed);
		assert_true(expression_holds(text.data));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_perf),
		cmocka_unit_test(what_is_missing_never_becomes_a_number),
		cmocka_unit_test(a_default_marks_only_what_rests_on_it),
		cmocka_unit_test(names_become_event_syntax),
		cmocka_unit_test(a_fault_has_its_line_and_column),
		cmocka_unit_test(nesting_is_limited_and_length_is_not),
		cmocka_unit_test(seeded_texts_and_their_mutations_hold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
