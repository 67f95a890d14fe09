/* Gives a linked expression its value: from counts, or beforehand from its constants alone. */
#pragma once

#include "metric/expression.h"

struct value {
	double number;
	const char *missing; /* why there is no number, or NULL */
	bool varies; /* it depends on counts that are yet to be taken */
	bool is_default; /* it rests on a table's default latency */
};

/* Fills `values`, one for each node. */
void expression_evaluate(const struct expression *expression, const struct value *operands,
			 struct value *values);
/*
 * After an evaluation with operands that vary: `needed` has a flag for each node, which spreads
 * from a flagged node to every input that can change its value.
 */
void expression_spread_need(const struct expression *expression, const struct value *values,
			    bool *needed);
