/*
 * Command lines as perf parses them: grouped letters, --name=value, unique abbreviations, --no-
 * forms and optional values. One table for each command feeds parsing, help, manual and completion.
 */
#pragma once

#include "base/output.h"
#include "base/vector.h"

struct text_list {
	VECTOR(const char *) texts; /* the strings are argv's */
};

/* Each names the type of the field at `offset`. --no-NAME zeroes the field. */
enum option_type {
	OPTION_END,
	OPTION_FLAG, /* bool */
	OPTION_CHOICE, /* enum choice: a flag whose default depends on something else */
	OPTION_COUNT, /* int: how often it was given */
	OPTION_INTEGER, /* int64_t, within minimum and maximum if either is not 0 */
	OPTION_REAL, /* double, likewise */
	OPTION_SIZE, /* uint64_t, as text_to_size() takes it */
	OPTION_TEXT, /* const char * */
	OPTION_LIST, /* struct text_list: every value given; the command frees it */
	OPTION_CUSTOM, /* whatever `parse` makes of it */
	OPTION_IGNORED, /* perf's, with no meaning for tacho; `help` says why */
	OPTION_REFUSED, /* perf's, absent from tacho; `help` says what to do instead */
};

enum choice { CHOICE_UNSET, CHOICE_YES, CHOICE_NO };

struct cli_option {
	char letter; /* or 0 */
	const char *name; /* or NULL. If it begins with "no-", the rest is its negative form. */
	const char *value_name; /* such as "FILE"; NULL if it takes no value */
	const char *help; /* a sentence without its full stop, lower case first */
	enum option_type type;
	size_t offset;
	/* `value` is NULL if the option takes none or left it out. Options are parsed in order. */
	struct error *(*parse)(void *field, const char *value);
	/* For a custom option that has a negative form. */
	void (*negate)(void *field);
	/*
	 * Makes the value optional: it is taken if attached, or if the next word exists and does
	 * not begin with '-'. Otherwise this stands in; "" reaches `parse` as NULL.
	 */
	const char *implied;
	bool attached_only; /* an optional value is never the next word: -z3, --name=3 */
	int64_t minimum, maximum;
	const char
		*choices; /* "mean|min|max": the only values allowed, also offered by completion */
};

/* For a row of a table: { 'q', "quiet", NULL, "say nothing", OPTION_AT(FLAG, struct settings,
 * quiet) } */
#define OPTION_AT(kind, settings, member) \
	.type = OPTION_##kind, .offset = offsetof(settings, member)

#define IGNORED .type = OPTION_IGNORED
#define REFUSED .type = OPTION_REFUSED

/* Commands share tables by embedding the tables' structs in their own settings. */
struct option_table {
	const char *title;
	const struct cli_option *options; /* ends with OPTION_END; NULL ends a list of tables */
	size_t offset; /* of this table's struct within the command's settings */
};

/* What is left after the options. The words are argv's, and NULL follows the last. */
struct operands {
	char **words;
	int count;
	bool after_dashes; /* they followed "--" */
};

/*
 * argv[0] is skipped. With `mixed`, options may follow operands and argv is reordered; without,
 * the first operand ends the options, as it must when it starts a command to launch.
 */
MUST_CHECK struct error *options_parse(const struct option_table *tables, void *settings,
				       char **argv, bool mixed, struct operands *operands);

/*
 * A row as it is among these tables. A letter belongs to the first row that has it, so a command
 * can take one from a shared table.
 */
struct cli_option option_among(const struct option_table *tables, const struct cli_option *option);

/* Whether it is shown as --[no-]NAME. */
bool option_shows_negation(const struct cli_option *option);

/* As in "-o, --output FILE". */
void option_write_synopsis(const struct cli_option *option, struct output *output);

#define option_table_each(table, tables) \
	for (const struct option_table *(table) = (tables); (table)->options; (table)++)
#define option_each(row, table) \
	for (const struct cli_option *(row) = (table)->options; (row)->type != OPTION_END; (row)++)

static inline bool choice_or(enum choice choice, bool otherwise)
{
	return choice == CHOICE_UNSET ? otherwise : choice == CHOICE_YES;
}
