/*
 * One function's instructions and source lines with their samples, as plain data for a printer or a
 * screen. Texts are any bytes: whoever shows them escapes them. It lasts no longer than the
 * session.
 */
#pragma once

#include "analysis/hot_addresses.h"
#include "render/annotate/disassembler.h"

enum annotation_kind {
	ANNOTATION_SOURCE,
	ANNOTATION_INSTRUCTION,
	ANNOTATION_LINE, /* of a language's function, which has no instructions */
};

/* An instruction, or the source line of the instructions that follow. */
struct annotation_row {
	enum annotation_kind kind;
	/* The mnemonic and operands, or the source with tabs expanded: "" if it cannot be read. */
	const char *text;
	const char *file; /* or NULL */
	uint32_t line;
	const char *inlined; /* the inlined function that the line is in, or NULL */
	struct weight *weights; /* by column; a source row has those of the instructions under it */

	/* The rest is for instructions. */
	uint64_t offset; /* object.h's */
	uint64_t address; /* as the ELF file has it */
	struct bytes code;
	enum branch_kind branch;
	const char *target; /* what the operand refers to, as "name" or "name+0x1c"; or NULL */
	uint32_t target_row; /* NO_ID unless it branches to an instruction of this function */
	bool is_target;
};

struct annotation {
	const struct function *function;
	uint32_t column_count;
	struct weight *totals; /* by column: the sum over the instructions */
	VECTOR(struct annotation_row) rows; /* by address */
	struct notes notes; /* a source file that is missing, or newer than the binary */
	struct arena arena;
};
