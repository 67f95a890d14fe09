/* Finds the value at a place, which may take a DWARF expression (DWARF 5, section 2.5.1). */
#include "unwind/cfi_row.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST_1U = 0x08,
	OP_CONST_8S = 0x0f,
	OP_CONST_U,
	OP_CONST_S,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_CONST,
	OP_SHL,
	OP_SHR,
	OP_XOR = 0x27,
	OP_BRANCH,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LITERAL_0,
	OP_LITERAL_31 = 0x4f,
	OP_REGISTER_0 = 0x70,
	OP_REGISTER_31 = 0x8f,
	OP_REGISTER_N = 0x92,
	OP_NOP = 0x96,
};

/* The limit on steps ends an expression that loops. */
enum { MAX_VALUES = 32, MAX_STEPS = 512 };

struct evaluation {
	const struct cfi_frame *frame;
	struct bytes expression;
	struct cursor code;
	enum cfi_outcome outcome;
	uint64_t values[MAX_VALUES];
	size_t count;
};

static uint64_t fail(struct evaluation *evaluation, enum cfi_outcome outcome)
{
	if (evaluation->outcome == CFI_DONE)
		evaluation->outcome = outcome;
	return 0;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->count == MAX_VALUES)
		fail(evaluation, CFI_MALFORMED);
	else
		evaluation->values[evaluation->count++] = value;
}

static uint64_t peek(struct evaluation *evaluation, size_t depth)
{
	if (depth >= evaluation->count)
		return fail(evaluation, CFI_MALFORMED);
	return evaluation->values[evaluation->count - 1 - depth];
}

static uint64_t pop(struct evaluation *evaluation)
{
	uint64_t value = peek(evaluation, 0);

	evaluation->count -= evaluation->count > 0;
	return value;
}

static uint64_t register_plus_operand(struct evaluation *evaluation, uint64_t number)
{
	if (!register_known(evaluation->frame->registers, number))
		return fail(evaluation, CFI_NEEDS_REGISTER);
	return evaluation->frame->registers->values[number] +
	       (uint64_t)cursor_sleb(&evaluation->code);
}

static uint64_t memory_at(struct evaluation *evaluation, uint64_t address)
{
	uint64_t word;

	return stack_read(evaluation->frame->stack, address, &word) ?
		       word :
		       fail(evaluation, CFI_NEEDS_MEMORY);
}

/* The operations go in pairs, unsigned and then signed, for 1, 2, 4 and 8 bytes. */
static uint64_t constant_read(struct cursor *code, unsigned form)
{
	unsigned size = 1U << (form / 2);
	uint64_t value = 0, sign = UINT64_C(1) << (size * 8 - 1);

	cursor_copy(code, &value, size);
	return form % 2 ? (value ^ sign) - sign : value;
}

static void jump(struct evaluation *evaluation, bool taken)
{
	struct cursor *code = &evaluation->code;
	int16_t distance = (int16_t)cursor_u16(code);
	uint64_t target = evaluation->expression.size - cursor_left(code) + (uint64_t)distance;

	if (!taken || code->failed)
		return;
	*code = cursor_over(evaluation->expression.data, evaluation->expression.size);
	cursor_take(code, target);
}

static uint64_t combine(struct evaluation *evaluation, uint8_t operation)
{
	uint64_t right = pop(evaluation), left = pop(evaluation);
	int order = COMPARE((int64_t)left, (int64_t)right);

	switch (operation) {
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	case OP_PLUS:
		return left + right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_SHL:
		return right < 64 ? left << right : 0;
	case OP_SHR:
		return right < 64 ? left >> right : 0;
	case OP_EQ:
	case OP_NE:
		return (order == 0) == (operation == OP_EQ);
	case OP_LT:
	case OP_GE:
		return (order < 0) == (operation == OP_LT);
	case OP_GT:
	case OP_LE:
		return (order > 0) == (operation == OP_GT);
	default:
		return fail(evaluation, CFI_MALFORMED);
	}
}

/* For the operations that leave one new value on top. */
static uint64_t compute(struct evaluation *evaluation, uint8_t operation)
{
	struct cursor *code = &evaluation->code;

	if (operation >= OP_LITERAL_0 && operation <= OP_LITERAL_31)
		return operation - OP_LITERAL_0;
	if (operation >= OP_REGISTER_0 && operation <= OP_REGISTER_31)
		return register_plus_operand(evaluation, operation - OP_REGISTER_0);
	if (operation >= OP_CONST_1U && operation <= OP_CONST_8S)
		return constant_read(code, operation - OP_CONST_1U);
	switch (operation) {
	case OP_REGISTER_N:
		return register_plus_operand(evaluation, cursor_uleb(code));
	case OP_CONST_U:
		return cursor_uleb(code);
	case OP_CONST_S:
		return (uint64_t)cursor_sleb(code);
	case OP_DEREF:
		return memory_at(evaluation, pop(evaluation));
	case OP_DUP:
	case OP_OVER:
		return peek(evaluation, operation == OP_OVER);
	case OP_PICK:
		return peek(evaluation, cursor_u8(code));
	case OP_NEG:
		return 0 - pop(evaluation);
	case OP_NOT:
		return ~pop(evaluation);
	case OP_PLUS_CONST:
		return pop(evaluation) + cursor_uleb(code);
	default:
		return combine(evaluation, operation);
	}
}

static void operation_run(struct evaluation *evaluation, uint8_t operation)
{
	if (operation == OP_SKIP || operation == OP_BRANCH) {
		jump(evaluation, operation == OP_SKIP || pop(evaluation) != 0);
	} else if (operation == OP_DROP) {
		pop(evaluation);
	} else if (operation == OP_SWAP) {
		uint64_t top = pop(evaluation), below = pop(evaluation);

		push(evaluation, top);
		push(evaluation, below);
	} else if (operation != OP_NOP) {
		push(evaluation, compute(evaluation, operation));
	}
}

static enum cfi_outcome expression_value(const struct cfi_place *place,
					 const struct cfi_frame *frame, uint64_t *value)
{
	struct evaluation evaluation = {
		.frame = frame,
		.expression = { place->expression, place->number },
		.code = cursor_over(place->expression, place->number),
	};

	push(&evaluation, frame->cfa);
	for (int steps = 0; cursor_left(&evaluation.code) && evaluation.outcome == CFI_DONE;
	     steps++) {
		operation_run(&evaluation, cursor_u8(&evaluation.code));
		if (evaluation.code.failed || steps == MAX_STEPS)
			fail(&evaluation, CFI_MALFORMED);
	}
	*value = pop(&evaluation);
	return evaluation.outcome;
}

enum cfi_outcome cfi_place_value(const struct cfi_place *place, const struct cfi_frame *frame,
				 uint64_t *value)
{
	if (place->kind == PLACE_REGISTER) {
		if (!register_known(frame->registers, place->number))
			return CFI_NEEDS_REGISTER;
		*value = frame->registers->values[place->number] + (uint64_t)place->offset;
	} else if (place->kind == PLACE_AT_OFFSET || place->kind == PLACE_IS_OFFSET) {
		*value = frame->cfa + (uint64_t)place->offset;
	} else {
		enum cfi_outcome outcome = expression_value(place, frame, value);

		if (outcome != CFI_DONE)
			return outcome;
	}
	if (place->kind != PLACE_AT_OFFSET && place->kind != PLACE_AT_EXPRESSION)
		return CFI_DONE;
	return stack_read(frame->stack, *value, value) ? CFI_DONE : CFI_NEEDS_MEMORY;
}
