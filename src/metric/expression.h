/*
 * The language of MetricExpr and MetricThreshold; see docs/reference/metrics.md. An expression
 * is a flat list in which every node follows its inputs, so only the parser needs recursion.
 */
#pragma once

#include "event/event.h"

/* How deep parentheses, calls, signs and conditions may nest; and metrics within metrics. */
#define METRIC_NESTING_LIMIT 100

#define WHITE_SPACE " \t\r\n"

enum node_kind {
	NODE_NUMBER,
	NODE_MISSING, /* `text` says why there is no value */
	NODE_OPERAND, /* supplied at each evaluation */

	/* The parser gives these, and linking replaces them with the three above. */
	NODE_NAME,
	NODE_LITERAL,
	NODE_SOURCE_COUNT,
	NODE_AGGREGATED_COUNT,
	NODE_HAS_EVENT,
	NODE_CPUID_MATCHES,

	NODE_NEGATE,
	NODE_ADD,
	NODE_SUBTRACT,
	NODE_MULTIPLY,
	NODE_DIVIDE,
	NODE_REMAINDER,
	NODE_LESS,
	NODE_GREATER,
	NODE_AND,
	NODE_OR,
	NODE_EXCLUSIVE_OR,
	NODE_MINIMUM,
	NODE_MAXIMUM,
	NODE_RATIO,
	NODE_IF, /* inputs[0] if inputs[1] else inputs[2] */
};

struct node {
	enum node_kind kind;
	uint32_t inputs[3];
	double number;
	const char *text; /* a name as -e would take it: without escapes, and with / for @ */
	enum event_tool literal;
	uint32_t operand;
	bool before_hyphen; /* the name runs into "-word", and so may be half of one */
};

/* All zeros is empty. */
struct expression {
	VECTOR(struct node) nodes;
};

#define AUTO_EXPRESSION CLEANUP(expression_free)

/*
 * Fills an empty expression, whose last node is then its result. Names go in the arena. A wrong
 * text gives ERROR_USAGE, and the offset of the fault.
 */
MUST_CHECK struct error *expression_parse(struct expression *expression, const char *text,
					  struct arena *arena, size_t *fault);
void expression_free(struct expression *expression);

/* Puts "line 1, column 7: " before the message, for an offset in UTF-8 text. */
RETURNS_ERROR struct error *error_locate(struct error *error, const char *text, size_t offset);

static inline size_t node_input_count(const struct node *node)
{
	if (node->kind == NODE_IF)
		return 3;
	return node->kind > NODE_NEGATE ? 2 : node->kind == NODE_NEGATE;
}
