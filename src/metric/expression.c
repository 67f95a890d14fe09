#include "metric/expression.h"

#include <math.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define NAME_CHARACTERS LETTERS DIGITS "_.:@?"

struct expression_parser {
	const char *next; /* never white space; after an error, the fault */
	struct expression *expression;
	struct arena *arena;
	int depth;
};

/* All bind to the left, and a higher level binds tighter. */
static const struct infix {
	char sign;
	int level;
	enum node_kind kind;
} infixes[] = {
	{ '|', 1, NODE_OR },	    { '^', 2, NODE_EXCLUSIVE_OR }, { '&', 3, NODE_AND },
	{ '<', 4, NODE_LESS },	    { '>', 4, NODE_GREATER },	   { '+', 5, NODE_ADD },
	{ '-', 5, NODE_SUBTRACT },  { '*', 6, NODE_MULTIPLY },	   { '/', 6, NODE_DIVIDE },
	{ '%', 6, NODE_REMAINDER },
};

/* A function with no inputs takes a name as its argument. */
static const struct function {
	const char *name;
	enum node_kind kind;
} functions[] = {
	{ "min", NODE_MINIMUM },
	{ "max", NODE_MAXIMUM },
	{ "d_ratio", NODE_RATIO },
	{ "source_count", NODE_SOURCE_COUNT },
	{ "has_event", NODE_HAS_EVENT },
	{ "strcmp_cpuid_str", NODE_CPUID_MATCHES },
	{ "aggr_nr", NODE_AGGREGATED_COUNT },
};

static const char *const literals[] = {
	[TOOL_HAS_PMEM] = "#has_pmem",
	[TOOL_NUM_CORES] = "#num_cores",
	[TOOL_NUM_CPUS] = "#num_cpus",
	[TOOL_NUM_CPUS_ONLINE] = "#num_cpus_online",
	[TOOL_NUM_DIES] = "#num_dies",
	[TOOL_NUM_PACKAGES] = "#num_packages",
	[TOOL_SLOTS] = "#slots",
	[TOOL_SMT_ON] = "#smt_on",
	[TOOL_SYSTEM_TSC_FREQ] = "#system_tsc_freq",
	[TOOL_CORE_WIDE] = "#core_wide",
	[TOOL_TARGET_CPU] = "#target_cpu",
};

static bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

static void advance(struct expression_parser *parser, size_t length)
{
	parser->next += length;
	parser->next += strspn(parser->next, WHITE_SPACE);
}

/* Between a pair of @, the signs of an event's terms need no escape. */
static size_t name_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (;; length++) {
		if (text[length] == '\\' && text[length + 1])
			length++;
		else if (text[length] == '@')
			in_terms = !in_terms;
		else if (!is_one_of(text[length],
				    in_terms ? NAME_CHARACTERS ",-=" : NAME_CHARACTERS))
			return length;
	}
}

static bool word_is(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static bool word_is_next(const struct expression_parser *parser, const char *word)
{
	return word_is(parser->next, name_length(parser->next), word);
}

static struct error *expected(const struct expression_parser *parser, const char *what)
{
	int length = (int)name_length(parser->next) ?: 1;

	if (!*parser->next)
		return error_new(ERROR_USAGE, "expected %s, but the expression ends", what);
	while ((parser->next[length] & 0xc0) == 0x80)
		length++;
	struct error *error =
		error_new(ERROR_USAGE, "expected %s, not '%.*s'", what, length, parser->next);
	if (is_one_of(*parser->next, "=!"))
		return error_hint(error, "the only comparisons are < and >");
	return error;
}

static struct error *unknown(const char *what, const struct nearest *nearest)
{
	struct error *error = error_new(ERROR_USAGE, "unknown %s '%s'", what, nearest->typed);

	return nearest->best ? error_hint(error, "did you mean '%s'?", nearest->best) : error;
}

static struct error *sign_take(struct expression_parser *parser, char sign)
{
	if (*parser->next != sign)
		return expected(parser, (const char[]){ '\'', sign, '\'', 0 });
	advance(parser, 1);
	return NULL;
}

static struct error *node_add(struct expression_parser *parser, struct node node)
{
	return vector_push(&parser->expression->nodes, node);
}

/* Each parsing function leaves its result as the last node. */
static uint32_t latest(const struct expression_parser *parser)
{
	return (uint32_t)parser->expression->nodes.count - 1;
}

static struct error *nested_parse(struct expression_parser *parser,
				  struct error *(*parse)(struct expression_parser *))
{
	if (parser->depth == METRIC_NESTING_LIMIT)
		return error_hint(error_new(ERROR_USAGE,
					    "the nesting is deeper than the limit of %d",
					    METRIC_NESTING_LIMIT),
				  "make a part of it a metric of its own");
	parser->depth++;
	TRY(parse(parser));
	parser->depth--;
	return NULL;
}

static struct error *name_parse(struct expression_parser *parser, enum node_kind kind)
{
	const char *from = parser->next, *end = from + name_length(from);
	struct node node = { kind, .before_hyphen = *end == '-' && is_one_of(end[1], LETTERS) };
	char *name;

	if (from == end || word_is_next(parser, "if") || word_is_next(parser, "else"))
		return expected(parser, kind == NODE_NAME ? "a number, a name or '('" : "a name");
	TRY_ALLOCATE(node.text = name = arena_allocate(parser->arena, (size_t)(end - from) + 1, 1));
	for (; from < end; from++) {
		if (*from == '\\')
			*name++ = *++from;
		else
			*name++ = (char)(*from == '@' ? '/' : *from);
	}
	advance(parser, (size_t)(end - parser->next));
	return node_add(parser, node);
}

static struct error *literal_parse(struct expression_parser *parser)
{
	size_t length = 1 + name_length(parser->next + 1);
	struct nearest nearest = { .typed = arena_text_span(parser->arena, parser->next, length) };

	TRY_ALLOCATE(nearest.typed);
	for (enum event_tool tool = TOOL_HAS_PMEM; tool < COUNT_OF(literals); tool++) {
		if (word_is(parser->next, length, literals[tool])) {
			advance(parser, length);
			return node_add(parser, (struct node){ NODE_LITERAL, .text = literals[tool],
							       .literal = tool });
		}
		nearest_offer(&nearest, literals[tool]);
	}
	return unknown("literal", &nearest);
}

static struct error *condition_parse(struct expression_parser *parser);

static struct error *arguments_parse(struct expression_parser *parser, enum node_kind kind)
{
	struct node node = { kind };

	TRY(sign_take(parser, '('));
	if (!node_input_count(&node)) {
		TRY(name_parse(parser, node.kind));
		return sign_take(parser, ')');
	}
	for (size_t i = 0; i < 2; i++) {
		TRY(nested_parse(parser, condition_parse));
		node.inputs[i] = latest(parser);
		TRY(sign_take(parser, ",)"[i]));
	}
	return node_add(parser, node);
}

static struct error *call_parse(struct expression_parser *parser, size_t length)
{
	struct nearest nearest = { .typed = arena_text_span(parser->arena, parser->next, length) };

	TRY_ALLOCATE(nearest.typed);
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (word_is(parser->next, length, functions[i].name)) {
			advance(parser, length);
			return arguments_parse(parser, functions[i].kind);
		}
		nearest_offer(&nearest, functions[i].name);
	}
	return unknown("function", &nearest);
}

static bool call_is_next(const struct expression_parser *parser, size_t length)
{
	const char *after = parser->next + length;

	return is_one_of(*parser->next, LETTERS) && after[strspn(after, WHITE_SPACE)] == '(';
}

/* A word that only begins like a number, such as 4k_aliasing, is a name. */
static struct error *word_parse(struct expression_parser *parser)
{
	size_t length = name_length(parser->next);
	char *end = NULL;

	if (word_is_next(parser, "NaN")) {
		advance(parser, length);
		return node_add(parser, (struct node){ NODE_MISSING, .text = "it is not defined" });
	}
	if (call_is_next(parser, length))
		return call_parse(parser, length);
	if (!is_one_of(*parser->next, DIGITS "."))
		return name_parse(parser, NODE_NAME);
	double number = strtod_l(parser->next, &end, text_plain_locale());
	if (end < parser->next + length)
		return *end == '.' ? expected(parser, "a number") : name_parse(parser, NODE_NAME);
	if (!isfinite(number))
		return error_new(ERROR_USAGE, "the number is too large");
	advance(parser, (size_t)(end - parser->next));
	return node_add(parser, (struct node){ NODE_NUMBER, .number = number });
}

static struct error *term_parse(struct expression_parser *parser)
{
	switch (*parser->next) {
	case '#':
		return literal_parse(parser);
	case '-':
		advance(parser, 1);
		TRY(nested_parse(parser, term_parse));
		return node_add(parser, (struct node){ NODE_NEGATE, { latest(parser) } });
	case '(':
		advance(parser, 1);
		TRY(nested_parse(parser, condition_parse));
		return sign_take(parser, ')');
	default:
		return word_parse(parser);
	}
}

static const struct infix *infix_find(char sign)
{
	for (size_t i = 0; i < COUNT_OF(infixes); i++) {
		if (infixes[i].sign == sign)
			return &infixes[i];
	}
	return NULL;
}

/* Takes the operators above that level. */
static struct error *infix_parse(struct expression_parser *parser, int level)
{
	const struct infix *infix;

	TRY(term_parse(parser));
	while ((infix = infix_find(*parser->next)) && infix->level > level) {
		uint32_t left = latest(parser);

		advance(parser, 1);
		TRY(infix_parse(parser, infix->level));
		TRY(node_add(parser, (struct node){ infix->kind, { left, latest(parser) } }));
	}
	return NULL;
}

static struct error *condition_parse(struct expression_parser *parser)
{
	struct node node = { NODE_IF };

	TRY(infix_parse(parser, 0));
	if (!word_is_next(parser, "if"))
		return NULL;
	node.inputs[0] = latest(parser);
	advance(parser, strlen("if"));
	TRY(infix_parse(parser, 0));
	node.inputs[1] = latest(parser);
	if (!word_is_next(parser, "else"))
		return expected(parser, "'else'");
	advance(parser, strlen("else"));
	TRY(nested_parse(parser, condition_parse));
	node.inputs[2] = latest(parser);
	return node_add(parser, node);
}

struct error *expression_parse(struct expression *expression, const char *text, struct arena *arena,
			       size_t *fault)
{
	struct expression_parser parser = { text, expression, arena };

	advance(&parser, 0);
	struct error *error = condition_parse(&parser);
	if (!error && *parser.next)
		error = expected(&parser, "an operator");
	*fault = (size_t)(parser.next - text);
	return error;
}

void expression_free(struct expression *expression)
{
	vector_free(&expression->nodes);
}

struct error *error_locate(struct error *error, const char *text, size_t offset)
{
	size_t line = 1, column = 1;

	for (size_t i = 0; i < offset; i++) {
		line += text[i] == '\n';
		column = text[i] == '\n' ? 1 : column + ((text[i] & 0xc0) != 0x80);
	}
	return error_prefix(error, "line %zu, column %zu", line, column);
}
