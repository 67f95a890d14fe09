/* Machine code as text, through capstone, for any machine on any host. */
#pragma once

#include "base/error.h"

enum branch_kind { BRANCH_NONE, BRANCH_JUMP, BRANCH_CALL, BRANCH_RETURN };

struct disassembled {
	size_t size; /* at least 1 */
	char text[208];
	bool is_unknown; /* to capstone; the text is then just its bytes */
	bool is_guess; /* not even its size is known, so those that follow may be misread */
	enum branch_kind branch;
	bool has_target,
		target_is_direct; /* direct: it branches there, and does not load from it */
	uint64_t target; /* an address */
};

struct disassembler;

/* `machine` is an ELF one, such as EM_X86_64; one that is not known is ERROR_UNSUPPORTED. */
MUST_CHECK struct error *disassembler_open(uint16_t machine, bool intel_syntax,
					   struct disassembler **disassembler);
/* The first instruction of the code, which must not be empty. */
void disassembler_read(struct disassembler *disassembler, struct bytes code, uint64_t address,
		       struct disassembled *instruction);
void disassembler_close(struct disassembler *disassembler);
DEFINE_CLEANUP(struct disassembler, disassembler_close)
