#include "cli/common/options.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

struct parser {
	const struct option_table *tables;
	char *settings;
	char **next; /* the next word */
};

/* An option as the user named it. */
struct match {
	const struct cli_option *option;
	void *field;
	bool negated;
	char spelling[72];
};

static struct match match_make(const struct parser *parser, const struct option_table *table,
			       const struct cli_option *option)
{
	return (struct match){ .option = option,
			       .field = parser->settings + table->offset + option->offset };
}

static struct error *value_rejected(const struct match *match, const char *value,
				    const char *wanted)
{
	return error_new(ERROR_USAGE, "%s needs %s, not '%s'", match->spelling, wanted, value);
}

static struct error *check_range(const struct match *match, const char *value, double number)
{
	const struct cli_option *option = match->option;

	if ((!option->minimum && !option->maximum) ||
	    (number >= (double)option->minimum && number <= (double)option->maximum))
		return NULL;
	return error_new(ERROR_USAGE, "%s needs a number from %" PRId64 " to %" PRId64 ", not '%s'",
			 match->spelling, option->minimum, option->maximum, value);
}

static struct error *store_value(const struct match *match, const char *value)
{
	void *field = match->field;

	switch (match->option->type) {
	case OPTION_INTEGER:
		if (!text_to_i64(value, field))
			return value_rejected(match, value, "a whole number");
		return check_range(match, value, (double)*(int64_t *)field);
	case OPTION_REAL:
		if (!text_to_double(value, field))
			return value_rejected(match, value, "a number");
		return check_range(match, value, *(double *)field);
	case OPTION_SIZE:
		return text_to_size(value, field) ?
			       NULL :
			       value_rejected(match, value, "a size such as 512K or 2G");
	case OPTION_TEXT:
		*(const char **)field = value;
		return NULL;
	case OPTION_LIST:
		return vector_push(&((struct text_list *)field)->texts, value);
	default:
		return NULL;
	}
}

static void store_negation(const struct match *match)
{
	static const size_t sizes[OPTION_REFUSED + 1] = {
		[OPTION_FLAG] = sizeof(bool),	    [OPTION_COUNT] = sizeof(int),
		[OPTION_INTEGER] = sizeof(int64_t), [OPTION_REAL] = sizeof(double),
		[OPTION_SIZE] = sizeof(uint64_t),   [OPTION_TEXT] = sizeof(char *),
	};
	enum option_type type = match->option->type;

	if (type == OPTION_CHOICE)
		*(enum choice *)match->field = CHOICE_NO;
	else if (type == OPTION_LIST)
		((struct text_list *)match->field)->texts.count = 0;
	else if (type == OPTION_CUSTOM)
		match->option->negate(match->field);
	else if (sizes[type])
		memset(match->field, 0, sizes[type]);
}

static struct error *store(const struct match *match, const char *value)
{
	const struct cli_option *option = match->option;

	if (value && option->choices && !text_is_listed(option->choices, '|', value))
		return error_new(ERROR_USAGE, "%s needs one of %s, not '%s'", match->spelling,
				 option->choices, value);
	if (option->type == OPTION_CUSTOM)
		return option->parse(match->field, value);
	if (option->type == OPTION_FLAG)
		*(bool *)match->field = true;
	else if (option->type == OPTION_CHOICE)
		*(enum choice *)match->field = CHOICE_YES;
	else if (option->type == OPTION_COUNT)
		++*(int *)match->field;
	else
		return store_value(match, value ? value : "");
	return NULL;
}

/* `attached` is the value in the option's own word, or NULL. */
static struct error *apply(struct parser *parser, const struct match *match, const char *attached)
{
	const struct cli_option *option = match->option;
	const char *next = *parser->next;

	if (option->type == OPTION_REFUSED)
		return error_hint(error_new(ERROR_USAGE, "%s is not supported", match->spelling),
				  "%s", option->help);
	if (attached && (match->negated || !option->value_name))
		return error_new(ERROR_USAGE, "%s takes no value", match->spelling);
	if (match->negated) {
		store_negation(match);
		return NULL;
	}
	if (attached || !option->value_name)
		return store(match, attached);
	if (option->implied && (option->attached_only || !next || next[0] == '-'))
		return store(match, option->implied[0] ? option->implied : NULL);
	if (!next)
		return error_new(ERROR_USAGE, "%s needs a value: %s", match->spelling,
				 option->value_name);
	return store(match, *parser->next++);
}

/* Gives false if the option has no such form. */
static bool match_spell(struct match *match, bool negated)
{
	const struct cli_option *option = match->option;

	if (!option->name || (negated && option->type == OPTION_CUSTOM && !option->negate))
		return false;
	const char *positive = negated ? text_after(option->name, "no-") : NULL;
	match->negated = negated;
	snprintf(match->spelling, sizeof(match->spelling), "--%s%s",
		 negated && !positive ? "no-" : "", positive ? positive : option->name);
	return true;
}

static struct error *long_unknown(const struct parser *parser, const char *typed)
{
	struct error *error = error_new(ERROR_USAGE, "unknown option '%s'", typed);
	struct nearest nearest = { .typed = typed + 2 };

	option_table_each(table, parser->tables) {
		option_each(option, table) {
			if (option->name)
				nearest_offer(&nearest, option->name);
		}
	}
	return nearest.best ? error_hint(error, "did you mean '--%s'?", nearest.best) : error;
}

struct search {
	const char *typed;
	struct match best, rival;
	int rank; /* of `best`: a whole name beats an abbreviation, and a name beats a negation */
};

static void search_offer(struct search *search, struct match match, bool negated)
{
	if (!match_spell(&match, negated) || !text_after(match.spelling, search->typed))
		return;
	int rank = text_equal(match.spelling, search->typed) ? 3 - negated : 1;
	if (rank > search->rank)
		*search = (struct search){ .typed = search->typed, .best = match, .rank = rank };
	else if (rank == 1 && search->rank == 1 &&
		 !text_equal(match.spelling, search->best.spelling))
		search->rival = match;
}

static struct error *parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO_FREE char *typed = strndup(word, strcspn(word, "="));
	struct search search = { .typed = typed };

	TRY_ALLOCATE(typed);
	option_table_each(table, parser->tables) {
		option_each(option, table) {
			search_offer(&search, match_make(parser, table, option), false);
			search_offer(&search, match_make(parser, table, option), true);
		}
	}
	if (!search.best.option)
		return long_unknown(parser, typed);
	if (search.rival.option)
		return error_new(ERROR_USAGE, "'%s' is ambiguous: it could be %s or %s", typed,
				 search.best.spelling, search.rival.spelling);
	return apply(parser, &search.best, equals ? equals + 1 : NULL);
}

static struct match letter_find(const struct parser *parser, char letter)
{
	option_table_each(table, parser->tables) {
		option_each(option, table) {
			if (option->letter == letter)
				return match_make(parser, table, option);
		}
	}
	return (struct match){ 0 };
}

static struct error *parse_letters(struct parser *parser, const char *word)
{
	for (const char *at = word + 1; *at; at++) {
		struct match match = letter_find(parser, *at);

		if (!match.option)
			return error_new(ERROR_USAGE, "unknown option '-%c'", *at);
		snprintf(match.spelling, sizeof(match.spelling), "-%c", *at);
		if (match.option->value_name)
			return apply(parser, &match, at[1] ? at + 1 : NULL);
		TRY(apply(parser, &match, NULL));
	}
	return NULL;
}

struct error *options_parse(const struct option_table *tables, void *settings, char **argv,
			    bool mixed, struct operands *operands)
{
	struct parser parser = { .tables = tables, .settings = settings, .next = argv + 1 };
	bool ended = false;

	*operands = (struct operands){ .words = argv + 1 };
	while (*parser.next) {
		char *word = *parser.next++;

		if (ended || word[0] != '-' || word[1] == '\0') {
			operands->words[operands->count++] = word;
			ended = ended || !mixed;
		} else if (text_equal(word, "--")) {
			ended = operands->after_dashes = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&parser, word) :
					     parse_letters(&parser, word));
		}
	}
	operands->words[operands->count] = NULL;
	return NULL;
}

struct cli_option option_among(const struct option_table *tables, const struct cli_option *option)
{
	struct cli_option row = *option;

	option_table_each(table, tables) {
		option_each(other, table) {
			if (other == option)
				return row;
			if (other->letter == option->letter)
				row.letter = 0;
		}
	}
	return row;
}

bool option_shows_negation(const struct cli_option *option)
{
	return option->type == OPTION_CHOICE && option->name && !text_after(option->name, "no-");
}

void option_write_synopsis(const struct cli_option *option, struct output *output)
{
	if (option->letter)
		output_format(output, "-%c%s", option->letter, option->name ? ", " : "");
	if (option->name)
		output_format(output, "--%s%s", option_shows_negation(option) ? "[no-]" : "",
			      option->name);
	if (!option->value_name)
		return;
	if (option->attached_only)
		output_format(output, option->name ? "[=%s]" : "[%s]", option->value_name);
	else
		output_format(output, option->implied ? " [%s]" : " %s", option->value_name);
}
