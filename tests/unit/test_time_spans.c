#include "analysis/time_spans.h"
#include "base/clock.h"
#include "unit.h"

static const struct time_span extent = { 1000, 2000 };

TEST(every_form_gives_its_spans)
{
	static const struct {
		const char *text;
		struct time_span spans[2];
	} cases[] = {
		{ "1.5,2.000000001", { { 1500 * MILLISECOND, 2 * SECOND + 1 } } },
		{ ",3", { { 0, 3 * SECOND } } },
		{ "3,", { { 3 * SECOND, UINT64_MAX } } },
		{ "1,2  4,", { { SECOND, 2 * SECOND }, { 4 * SECOND, UINT64_MAX } } },
		{ "10%", { { 1000, 1099 } } },
		{ "10%/2,10%/10", { { 1100, 1199 }, { 1900, 2000 } } },
		{ "0%-12.5%,30%-100%", { { 1000, 1124 }, { 1300, 2000 } } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct time_spans spans = { 0 };
		size_t count = cases[i].spans[1].last ? 2 : 1;

		assert_ok(time_spans_parse(&spans, cases[i].text, extent));
		assert_int_equal(spans.list.count, count);
		assert_memory_equal(spans.list.items, cases[i].spans,
				    count * sizeof(struct time_span));
		time_spans_free(&spans);
	}
}

TEST(a_wrong_span_is_refused)
{
	static const char *const texts[] = { "2,1",  "x",      "1,2,3",	       "10%/11",  "10%/0",
					     "0%",   "101%",   "20%-10%",      "10%/1.5", "1,10%",
					     "-1,2", "10%-20", "1.0000000001," };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct time_spans spans = { 0 };

		assert_fails(time_spans_parse(&spans, texts[i], extent), ERROR_USAGE, texts[i]);
		time_spans_free(&spans);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_gives_its_spans),
		cmocka_unit_test(a_wrong_span_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
