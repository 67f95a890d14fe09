#include "cli/common/options.h"
#include "unit.h"

struct settings {
	bool all, no_inherit;
	enum choice children;
	int verbose;
	int64_t repeat, level;
	const char *graph, *mode;
};

#define AT(kind, member) OPTION_AT(kind, struct settings, member)

static const struct cli_option rows[] = {
	{ 'a', "all", NULL, "", AT(FLAG, all) },
	{ 'i', "no-inherit", NULL, "", AT(FLAG, no_inherit) },
	{ 0, "children", NULL, "", AT(CHOICE, children) },
	{ 'v', "verbose", NULL, "", AT(COUNT, verbose) },
	{ 'r', "repeat", "N", "", AT(INTEGER, repeat), .maximum = 100 },
	{ 'z', "level", "N", "", AT(INTEGER, level), .implied = "1", .attached_only = true },
	{ 'g', "graph", "KIND", "", AT(TEXT, graph), .implied = "flat" },
	{ 0, "mode", "MODE", "", AT(TEXT, mode), .choices = "min|max" },
	{ 0, "report", NULL, "use something else", .type = OPTION_REFUSED },
	{ 0 },
};

static struct settings settings;
static struct operands operands;

static struct error *parse_words(bool mixed, char **words)
{
	static const struct option_table tables[] = { { "", rows }, { 0 } };

	settings = (struct settings){ 0 };
	return options_parse(tables, &settings, words, mixed, &operands);
}

#define PARSE(...) parse_words(false, (char *[]){ "tacho", __VA_ARGS__, NULL })

TEST(letters_group_and_take_values)
{
	assert_ok(PARSE("-avvr7", "-z", "-g"));
	assert_true(settings.all);
	assert_int_equal(settings.verbose, 2);
	assert_int_equal(settings.repeat, 7);
	assert_int_equal(settings.level, 1);
	assert_string_equal(settings.graph, "flat");
	assert_ok(PARSE("-z3", "-g", "none"));
	assert_int_equal(settings.level, 3);
	assert_string_equal(settings.graph, "none");
}

TEST(names_abbreviate_and_negate)
{
	assert_ok(PARSE("--repe=3", "--no-child", "--no-inherit"));
	assert_int_equal(settings.repeat, 3);
	assert_int_equal(settings.children, CHOICE_NO);
	assert_true(settings.no_inherit);
	assert_ok(PARSE("-i", "--inherit"));
	assert_false(settings.no_inherit);
}

TEST(a_command_keeps_its_own_options)
{
	char *launch[] = { "tacho", "-z", "ls", "-a", NULL };
	char *mixed[] = { "tacho", "one", "-a", "--", "-v", NULL };

	assert_ok(parse_words(false, launch));
	assert_false(settings.all);
	assert_int_equal(operands.count, 2);
	assert_ok(parse_words(true, mixed));
	assert_true(settings.all);
	assert_string_equal(operands.words[1], "-v");
	assert_null(operands.words[2]);
}

TEST(mistakes_are_named)
{
	assert_fails(PARSE("--rep"), ERROR_USAGE, "ambiguous");
	assert_fails(PARSE("--report"), ERROR_USAGE, "--report is not supported");
	assert_fails(PARSE("-r"), ERROR_USAGE, "-r needs a value");
	assert_fails(PARSE("-r", "101"), ERROR_USAGE, "from 0 to 100");
	assert_fails(PARSE("--mode", "mi"), ERROR_USAGE, "one of min|max");
	assert_fails(PARSE("--all=1"), ERROR_USAGE, "takes no value");
	AUTO(error_free) struct error *error = PARSE("--chidlren");
	assert_string_equal(error->hint, "did you mean '--children'?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(letters_group_and_take_values),
		cmocka_unit_test(names_abbreviate_and_negate),
		cmocka_unit_test(a_command_keeps_its_own_options),
		cmocka_unit_test(mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
