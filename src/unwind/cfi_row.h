/* What call frame information says about one instruction, in full. */
#pragma once

#include "unwind/arch.h"
#include "unwind/cfi_table.h"
#include "unwind/stack.h"

/* Where the caller's value of a register is. "CFA" is the stack pointer at the call. */
struct cfi_place {
	enum {
		PLACE_UNCHANGED,
		PLACE_UNDEFINED,
		PLACE_AT_OFFSET, /* in memory, at CFA + offset */
		PLACE_IS_OFFSET, /* it is CFA + offset */
		PLACE_REGISTER, /* it is register `number` + offset */
		PLACE_AT_EXPRESSION,
		PLACE_IS_EXPRESSION,
	} kind;
	uint32_t number; /* a register, or the size of the expression */
	union {
		int64_t offset;
		const uint8_t *expression;
	};
};

struct cfi_row {
	struct cfi_place cfa; /* PLACE_REGISTER or PLACE_IS_EXPRESSION */
	struct cfi_place registers[REGISTER_COUNT];
};

/* Runs the entry's programs up to the address. Gives false if they make no sense. */
bool cfi_row_at(const struct cfi_entry *entry, uint64_t address, struct cfi_row *row);

enum cfi_outcome { CFI_DONE, CFI_NEEDS_REGISTER, CFI_NEEDS_MEMORY, CFI_MALFORMED };

struct cfi_frame {
	const struct registers *registers;
	const struct stack_view *stack;
	uint64_t cfa;
};

/* The value at a place that is neither PLACE_UNCHANGED nor PLACE_UNDEFINED. */
enum cfi_outcome cfi_place_value(const struct cfi_place *place, const struct cfi_frame *frame,
				 uint64_t *value);
