/* The words of -g, which may come in any order and be abbreviated. */
#include "base/text.h"
#include "cli/report/settings.h"

enum word_kind { WORD_STYLE, WORD_ORDER, WORD_KEY, WORD_VALUE };

static const struct word {
	const char *name;
	enum word_kind kind;
	int value;
} words[] = {
	{ "graph", WORD_STYLE, GRAPH_ABSOLUTE },      { "flat", WORD_STYLE, GRAPH_FLAT },
	{ "fractal", WORD_STYLE, GRAPH_FRACTAL },     { "folded", WORD_STYLE, GRAPH_FOLDED },
	{ "none", WORD_STYLE, GRAPH_NONE },	      { "caller", WORD_ORDER, GRAPH_CALLER_FIRST },
	{ "callee", WORD_ORDER, GRAPH_CALLEE_FIRST }, { "function", WORD_KEY, GRAPH_BY_FUNCTION },
	{ "address", WORD_KEY, GRAPH_BY_ADDRESS },    { "srcline", WORD_KEY, GRAPH_BY_LINE },
	{ "percent", WORD_VALUE, GRAPH_PERCENT },     { "period", WORD_VALUE, GRAPH_PERIOD },
	{ "count", WORD_VALUE, GRAPH_COUNT },
};

static const struct word *word_find(const char *typed)
{
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (text_after(words[i].name, typed))
			return &words[i];
	}
	return NULL;
}

static void word_apply(struct graph_options *options, const struct word *word)
{
	if (word->kind == WORD_STYLE)
		options->style = (enum graph_style)word->value;
	else if (word->kind == WORD_ORDER)
		options->order = (enum graph_order)word->value;
	else if (word->kind == WORD_KEY)
		options->key = (enum graph_key)word->value;
	else
		options->value = (enum graph_value)word->value;
}

/* The first number is the threshold, and the second the print limit. */
static bool number_apply(struct graph_options *options, const char *typed, int earlier_numbers)
{
	if (earlier_numbers > 0)
		return earlier_numbers == 1 && text_to_u64(typed, &options->print_limit);
	return text_to_double(typed, &options->threshold) && options->threshold >= 0 &&
	       options->threshold <= 100;
}

static struct error *word_unknown(const char *typed)
{
	if (text_equal(typed, "branch"))
		return error_hint(error_new(ERROR_USAGE, "-g branch is not supported"),
				  "-b shows the branches as a table");
	return error_hint(error_new(ERROR_USAGE, "-g does not take '%s'", typed),
			  "give a style (graph, fractal, flat, folded, none), a threshold in "
			  "percent, a limit, "
			  "an order (caller, callee), a key (function, address, srcline) or a "
			  "value (percent, "
			  "period, count)");
}

struct error *graph_options_parse(void *field, const char *text)
{
	struct graph_options *options = field;
	AUTO_FREE char *copy = strdup(text ? text : "");
	char *rest = copy;
	int numbers = 0;

	TRY_ALLOCATE(copy);
	options->requested = true;
	for (const char *typed; (typed = strsep(&rest, ","));) {
		const struct word *word = word_find(typed);

		if (!*typed)
			continue;
		if (word)
			word_apply(options, word);
		else if (!number_apply(options, typed, numbers++))
			return word_unknown(typed);
	}
	return NULL;
}
