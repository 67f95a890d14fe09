#include "unwind/cfi_row.h"

/* DWARF 5, section 6.4.2. The first three keep an operand in their low six bits. */
enum {
	CFA_ADVANCE = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_NOP = 0x00,
	CFA_ADVANCE_1 = 0x02,
	CFA_ADVANCE_2,
	CFA_ADVANCE_4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEFINE,
	CFA_DEFINE_REGISTER,
	CFA_DEFINE_OFFSET,
	CFA_DEFINE_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_SIGNED,
	CFA_DEFINE_SIGNED,
	CFA_DEFINE_OFFSET_SIGNED,
	CFA_VALUE_OFFSET,
	CFA_VALUE_OFFSET_SIGNED,
	CFA_VALUE_EXPRESSION,
	CFA_TOGGLE_SIGNING_WITH_PC = 0x2c,
	CFA_TOGGLE_SIGNING,
	CFA_ARGUMENTS_SIZE,
	CFA_OFFSET_NEGATIVE,
};

/* Compilers remember one state at a time. */
enum { MAX_REMEMBERED = 8 };

struct program {
	const struct cfi_entry *entry;
	struct cursor code;
	uint64_t distance; /* from the function's start to the instruction that is asked about */
	bool arrived;
	struct cfi_row *row;
	struct cfi_row initial;
	struct cfi_row remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static void advance(struct program *program, uint64_t steps)
{
	uint64_t bytes = steps * program->entry->code_factor;

	program->arrived = bytes > program->distance;
	program->distance -= bytes;
}

/* Unsigned, since a hostile factor must wrap rather than overflow. */
static int64_t scaled(const struct program *program, uint64_t factored)
{
	return (int64_t)(factored * (uint64_t)program->entry->data_factor);
}

static uint32_t register_read(struct cursor *code)
{
	uint64_t number = cursor_uleb(code);

	return (uint32_t)MIN(number, NO_REGISTER);
}

static struct cfi_place expression_read(struct cursor *code, bool is_value)
{
	struct cursor block = cursor_part(code, cursor_uleb(code));

	return (struct cfi_place){ is_value ? PLACE_IS_EXPRESSION : PLACE_AT_EXPRESSION,
				   (uint32_t)cursor_left(&block), .expression = block.at };
}

static struct cfi_place place_read(struct program *program, uint8_t operation, uint32_t number)
{
	struct cursor *code = &program->code;

	switch (operation) {
	case CFA_OFFSET_EXTENDED:
		return (struct cfi_place){ PLACE_AT_OFFSET,
					   .offset = scaled(program, cursor_uleb(code)) };
	case CFA_OFFSET_SIGNED:
		return (struct cfi_place){ PLACE_AT_OFFSET,
					   .offset = scaled(program, (uint64_t)cursor_sleb(code)) };
	case CFA_OFFSET_NEGATIVE:
		return (struct cfi_place){ PLACE_AT_OFFSET,
					   .offset = scaled(program, 0 - cursor_uleb(code)) };
	case CFA_VALUE_OFFSET:
		return (struct cfi_place){ PLACE_IS_OFFSET,
					   .offset = scaled(program, cursor_uleb(code)) };
	case CFA_VALUE_OFFSET_SIGNED:
		return (struct cfi_place){ PLACE_IS_OFFSET,
					   .offset = scaled(program, (uint64_t)cursor_sleb(code)) };
	case CFA_REGISTER:
		return (struct cfi_place){ PLACE_REGISTER, register_read(code) };
	case CFA_EXPRESSION:
	case CFA_VALUE_EXPRESSION:
		return expression_read(code, operation == CFA_VALUE_EXPRESSION);
	case CFA_RESTORE_EXTENDED:
		return number < REGISTER_COUNT ? program->initial.registers[number] :
						 (struct cfi_place){ 0 };
	case CFA_UNDEFINED:
		return (struct cfi_place){ PLACE_UNDEFINED };
	case CFA_SAME_VALUE:
		return (struct cfi_place){ PLACE_UNCHANGED };
	default:
		cursor_fail(code);
		return (struct cfi_place){ 0 };
	}
}

/* Vector registers are read past: no frame is found through one. */
static void register_define(struct program *program, uint8_t operation, uint32_t number)
{
	struct cfi_place place = place_read(program, operation, number);

	if (number < REGISTER_COUNT)
		program->row->registers[number] = place;
}

static void cfa_define(struct program *program, uint8_t operation)
{
	struct cfi_place *cfa = &program->row->cfa;
	struct cursor *code = &program->code;

	if (operation == CFA_DEFINE_EXPRESSION) {
		*cfa = expression_read(code, true);
		return;
	}
	if (cfa->kind != PLACE_REGISTER)
		*cfa = (struct cfi_place){ PLACE_REGISTER, NO_REGISTER };
	if (operation == CFA_DEFINE || operation == CFA_DEFINE_SIGNED ||
	    operation == CFA_DEFINE_REGISTER)
		cfa->number = register_read(code);
	if (operation == CFA_DEFINE || operation == CFA_DEFINE_OFFSET)
		cfa->offset = (int64_t)cursor_uleb(code);
	else if (operation != CFA_DEFINE_REGISTER)
		cfa->offset = scaled(program, (uint64_t)cursor_sleb(code));
}

static void state_move(struct program *program, bool remember)
{
	if (program->remembered_count == (remember ? MAX_REMEMBERED : 0))
		cursor_fail(&program->code);
	else if (remember)
		program->remembered[program->remembered_count++] = *program->row;
	else
		*program->row = program->remembered[--program->remembered_count];
}

static void operation_run(struct program *program, uint8_t operation)
{
	struct cursor *code = &program->code;

	switch (operation) {
	case CFA_NOP:
	case CFA_TOGGLE_SIGNING_WITH_PC: /* every return address is stripped, signed or not */
	case CFA_TOGGLE_SIGNING:
		break;
	case CFA_ADVANCE_1:
		advance(program, cursor_u8(code));
		break;
	case CFA_ADVANCE_2:
		advance(program, cursor_u16(code));
		break;
	case CFA_ADVANCE_4:
		advance(program, cursor_u32(code));
		break;
	case CFA_REMEMBER_STATE:
	case CFA_RESTORE_STATE:
		state_move(program, operation == CFA_REMEMBER_STATE);
		break;
	case CFA_DEFINE:
	case CFA_DEFINE_REGISTER:
	case CFA_DEFINE_OFFSET:
	case CFA_DEFINE_EXPRESSION:
	case CFA_DEFINE_SIGNED:
	case CFA_DEFINE_OFFSET_SIGNED:
		cfa_define(program, operation);
		break;
	case CFA_ARGUMENTS_SIZE:
		cursor_uleb(code);
		break;
	default:
		register_define(program, operation, register_read(code));
	}
}

static bool program_run(struct program *program, struct bytes code)
{
	program->code = cursor_over(code.data, code.size);
	while (cursor_left(&program->code) && !program->arrived) {
		uint8_t operation = cursor_u8(&program->code), operand = operation & 0x3f;

		if (operation >= CFA_RESTORE)
			register_define(program, CFA_RESTORE_EXTENDED, operand);
		else if (operation >= CFA_OFFSET)
			register_define(program, CFA_OFFSET_EXTENDED, operand);
		else if (operation >= CFA_ADVANCE)
			advance(program, operand);
		else
			operation_run(program, operation);
	}
	return !program->code.failed;
}

bool cfi_row_at(const struct cfi_entry *entry, uint64_t address, struct cfi_row *row)
{
	struct program program; /* not zeroed: the remembered rows are most of it */

	*row = (struct cfi_row){ 0 };
	program.entry = entry;
	program.distance = address - entry->start;
	program.arrived = false;
	program.row = row;
	program.initial = *row;
	program.remembered_count = 0;
	if (entry->return_register >= REGISTER_COUNT ||
	    !program_run(&program, entry->common_program))
		return false;
	program.initial = *row;
	return program_run(&program, entry->program) && row->cfa.kind != PLACE_UNCHANGED;
}
