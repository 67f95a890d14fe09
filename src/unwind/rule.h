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
	RULE_FAKE_RETURN, /* a return address that was planted to catch the end of a coroutine */
	RULE_NOT_A_RETURN, /* no call comes before it, so the step that found it went wrong */
	RULE_LANDING, /* an exception is landing, and has overwritten the way to the caller */
	/* The kinds above end a walk. */
	RULE_FROM_SP, /* the CFA is the stack pointer plus an offset */
	RULE_FROM_FP,
	RULE_IN_TABLE, /* the table's row must be evaluated in full */
	RULE_SIGNAL_RETURN, /* the kernel saved every register at sp plus `cfa_offset` */
	/* With no table, a heuristic finds the caller and checks it. */
	RULE_FRAME_RECORD, /* the function has set up the frame pointer, or its kind of code does */
	RULE_NO_FRAME_RECORD, /* its code shows no sign of setting one up */
	RULE_STACK_SWITCH, /* the frame pointer leads to another stack, or is 0 if none called */
	RULE_THUNK, /* CPython's trampoline: one call, from a frame of two words */
};

struct unwind_rule {
	uint8_t kind;
	bool is_signal_frame : 1; /* the next frame was interrupted, and made no call */
	bool has_frame_record : 1; /* the frame pointer leads to the caller's, and to its address */
	bool fp_is_under_sp : 1; /* Go on arm64: the saved frame pointer is below sp, yet valid */
	bool is_scanned : 1; /* it has no table, but a scan of the code gave the three offsets */
	bool may_land : 1; /* it saves register 0, which carries an exception to its handler */
	bool is_32_bit : 1; /* it was made from a 32-bit binary */
	int32_t cfa_offset;
	/* From the CFA; 0 means that the value is still in its register. */
	int32_t return_offset, fp_offset;
	const struct cfi_table *table; /* or NULL */
	union {
		uint64_t address; /* with a table: the instruction's, in the table's terms */
		uint64_t
			depth; /* without: the bytes since the function's entry, or RULE_NO_DEPTH */
	};
};

#define RULE_NO_DEPTH UINT64_MAX

/* The rule for code of which nothing is known. */
extern const struct unwind_rule rule_frame_pointer;

/* Each gives false if it has no answer for the address. */
bool rule_from_table(const struct unwind_arch *arch, const struct cfi_table *table,
		     uint64_t address, struct unwind_rule *rule);
/* `code` starts at the instruction. */
bool rule_from_signal_code(const struct unwind_arch *arch, struct bytes code,
			   struct unwind_rule *rule);

/* For Go, which knows how far the stack pointer has moved since the function's entry. */
struct unwind_rule rule_from_frame_size(const struct unwind_arch *arch, uint32_t size);
/* The frame as a call leaves it, after `size` more bytes have been taken from the stack. */
struct unwind_rule rule_after_call(const struct unwind_arch *arch, int32_t size);
