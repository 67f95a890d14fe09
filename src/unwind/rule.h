/*
 * How to get from one instruction's frame to its caller's, worked out once for each distinct
 * address. Nearly every row of call frame information comes down to a base register and three
 * offsets; the rest keep a reference to their table.
 */
#pragma once

#include "unwind/cfi_row.h"

enum rule_kind {
	RULE_NO_BINARY, /* the code is not at hand, so nothing is known */
	RULE_OUTERMOST, /* nothing called this frame */
	RULE_FAKE_RETURN, /* no call left this return address: it is the entry of a function */
	RULE_FROM_SP, /* the CFA is the stack pointer plus an offset */
	RULE_FROM_FP,
	RULE_IN_TABLE, /* the table's row must be evaluated in full */
	RULE_SIGNAL_RETURN, /* the kernel saved every register here */
	/* With no table, the caller is guessed and the guess is checked. */
	RULE_FRAME_RECORD, /* the function has set up the frame pointer, or its kind of code does */
	RULE_NO_FRAME_RECORD, /* it seems not to have */
	RULE_STACK_SWITCH, /* the frame pointer leads to another stack, or is 0 if none called */
	RULE_THUNK, /* it only calls on, from a frame of two words */
};

struct unwind_rule {
	uint8_t kind;
	bool is_signal_frame : 1; /* what comes next was interrupted, and did not call this */
	bool has_frame_record : 1; /* the frame pointer leads to the caller's, and to its address */
	bool fp_is_under_sp : 1; /* so that its slot is in the copy only if a callee is */
	bool is_scanned : 1; /* a guess that has the three offsets, from reading the code */
	int32_t cfa_offset;
	/* From the CFA; 0 means that the value is still in its register. */
	int32_t return_offset, fp_offset;
	const struct cfi_table *table; /* or NULL */
	union {
		uint64_t address; /* with a table: the instruction's, in the table's terms */
		uint64_t depth; /* without: how far it is past its function's entry, or
				   RULE_NO_DEPTH */
	};
};

#define RULE_NO_DEPTH UINT64_MAX

/* Each gives false if it has no answer for the address. */
bool rule_from_table(const struct unwind_arch *arch, const struct cfi_table *table,
		     uint64_t address, struct unwind_rule *rule);
/* `code` starts at the instruction. */
bool rule_from_signal_code(const struct unwind_arch *arch, struct bytes code,
			   struct unwind_rule *rule);

/* For Go, which knows how far the stack pointer has moved since the function's entry. */
struct unwind_rule rule_from_frame_size(const struct unwind_arch *arch, uint32_t size);
/* `code` is the function's, or the start of it. The instruction is `depth` bytes in. */
struct unwind_rule rule_from_code(const struct unwind_arch *arch, struct bytes code, uint64_t depth,
				  bool is_return);

/* The most code that rule_from_epilogue() looks at. */
#define EPILOGUE_SCAN_SIZE 16384

/*
 * Adds to a guess what can be read from the code that would run from `at` on, if anything. If the
 * rule has a depth, `code` is that one function.
 */
void rule_from_epilogue(struct unwind_rule *rule, const struct unwind_arch *arch, struct bytes code,
			size_t at, bool is_return);
