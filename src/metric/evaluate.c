#include "metric/evaluate.h"

#include <math.h>

static bool is_settled(struct value value)
{
	return !value.missing && !value.varies;
}

static double operation_apply(enum node_kind kind, double left, double right)
{
	switch (kind) {
	case NODE_ADD:
		return left + right;
	case NODE_SUBTRACT:
		return left - right;
	case NODE_MULTIPLY:
		return left * right;
	case NODE_DIVIDE:
		return left / right;
	case NODE_REMAINDER:
		return fmod(trunc(left), trunc(right));
	case NODE_LESS:
		return left < right;
	case NODE_GREATER:
		return left > right;
	case NODE_AND:
		return left != 0 && right != 0;
	case NODE_OR:
		return left != 0 || right != 0;
	case NODE_EXCLUSIVE_OR:
		return (left != 0) != (right != 0);
	case NODE_MINIMUM:
		return fmin(left, right);
	case NODE_MAXIMUM:
		return fmax(left, right);
	default:
		return right == 0 ? 0 : left / right;
	}
}

static struct value operation_evaluate(enum node_kind kind, struct value left, struct value right)
{
	if (left.missing || right.missing)
		return left.missing ? left : right;
	if (left.varies || right.varies)
		return (struct value){ .varies = true };
	double number = operation_apply(kind, left.number, right.number);
	if (isfinite(number))
		return (struct value){ number, .is_default = left.is_default || right.is_default };
	bool by_zero = kind == NODE_REMAINDER || right.number == 0;
	return (struct value){ .missing = by_zero ? "division by zero" : "it is too large" };
}

/* One side can settle & and |, whatever becomes of the other. */
static struct value logic_evaluate(enum node_kind kind, struct value left, struct value right)
{
	bool decisive = kind == NODE_OR;

	if (is_settled(left) && (left.number != 0) == decisive)
		return (struct value){ decisive, .is_default = left.is_default };
	if (is_settled(right) && (right.number != 0) == decisive)
		return (struct value){ decisive, .is_default = right.is_default };
	if (left.varies || right.varies)
		return (struct value){ .varies = true };
	return operation_evaluate(kind, left, right);
}

static uint32_t branch_taken(const struct node *node, const struct value *values)
{
	return node->inputs[values[node->inputs[1]].number != 0 ? 0 : 2];
}

static struct value condition_evaluate(const struct node *node, const struct value *values)
{
	struct value condition = values[node->inputs[1]];

	if (!is_settled(condition))
		return condition;
	struct value result = values[branch_taken(node, values)];
	result.is_default |= condition.is_default;
	return result;
}

static struct value node_evaluate(const struct node *node, const struct value *operands,
				  const struct value *values)
{
	const uint32_t *inputs = node->inputs;

	switch (node->kind) {
	case NODE_NUMBER:
		return (struct value){ node->number };
	case NODE_OPERAND:
		return operands[node->operand];
	case NODE_NEGATE:
		return operation_evaluate(NODE_SUBTRACT, (struct value){ 0 }, values[inputs[0]]);
	case NODE_AND:
	case NODE_OR:
		return logic_evaluate(node->kind, values[inputs[0]], values[inputs[1]]);
	case NODE_IF:
		return condition_evaluate(node, values);
	default:
		if (!node_input_count(node))
			return (struct value){ .missing = node->text };
		return operation_evaluate(node->kind, values[inputs[0]], values[inputs[1]]);
	}
}

void expression_evaluate(const struct expression *expression, const struct value *operands,
			 struct value *values)
{
	for (size_t i = 0; i < expression->nodes.count; i++)
		values[i] = node_evaluate(&expression->nodes.items[i], operands, values);
}

void expression_spread_need(const struct expression *expression, const struct value *values,
			    bool *needed)
{
	for (size_t i = expression->nodes.count; i-- > 0;) {
		const struct node *node = &expression->nodes.items[i];

		needed[i] &= values[i].varies;
		if (!needed[i])
			continue;
		if (node->kind == NODE_IF && is_settled(values[node->inputs[1]])) {
			needed[branch_taken(node, values)] = true;
			continue;
		}
		for (size_t input = 0; input < node_input_count(node); input++)
			needed[node->inputs[input]] = true;
	}
}
