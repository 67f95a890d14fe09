/* What must hold for any text at all. The seeded test and the fuzzer share it. */
#pragma once

#include <math.h>

#include "metric/evaluate.h"

/* Makes each leaf but a number an operand of its own, whose index is that of its node. */
static inline bool expression_link_plainly(struct expression *expression)
{
	for (uint32_t i = 0; i < expression->nodes.count; i++) {
		struct node *node = &expression->nodes.items[i];

		if (node->kind >= NODE_NAME && node->kind <= NODE_CPUID_MATCHES)
			*node = (struct node){ NODE_OPERAND, .operand = i };
		for (size_t input = 0; input < node_input_count(node); input++) {
			if (node->inputs[input] >= i)
				return false;
		}
	}
	return expression->nodes.count > 0;
}

/* A result is finite or missing, and the operands that are said not to be needed are not. */
static inline bool expression_evaluates_soundly(const struct expression *expression)
{
	size_t count = expression->nodes.count;
	AUTO_FREE struct value *operands = calloc(count, sizeof(*operands));
	AUTO_FREE struct value *values = calloc(count, sizeof(*values));
	AUTO_FREE bool *needed = calloc(count, sizeof(*needed));

	if (!operands || !values || !needed)
		return false;
	for (size_t i = 0; i < count; i++)
		operands[i].varies = true;
	expression_evaluate(expression, operands, values);
	needed[count - 1] = true;
	expression_spread_need(expression, values, needed);
	for (size_t i = 0; i < count; i++)
		operands[i] = (struct value){ (double)(i % 3) };
	expression_evaluate(expression, operands, values);
	struct value whole = values[count - 1];
	for (size_t i = 0; i < count; i++)
		operands[i].missing = needed[i] ? NULL : "not needed";
	expression_evaluate(expression, operands, values);
	struct value spared = values[count - 1];
	if (whole.missing || spared.missing)
		return whole.missing && spared.missing;
	return isfinite(whole.number) && whole.number == spared.number;
}

static inline bool expression_holds(const char *text)
{
	AUTO_EXPRESSION struct expression expression = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	size_t fault;

	if (error_discard(expression_parse(&expression, text, &arena, &fault)))
		return fault <= strlen(text);
	return expression_link_plainly(&expression) && expression_evaluates_soundly(&expression);
}
