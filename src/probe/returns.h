/*
 * The instructions by which a function returns. Probing those leaves the stack alone, whereas the
 * kernel's return probes replace the return address, which Go's runtime and exceptions need.
 */
#pragma once

#include "base/interner.h"
#include "symbols/binary.h"

#define TAIL_CALL_HINT "build it with -fno-optimize-sibling-calls, or probe its caller"

enum { MAX_RETURNS = 512 };

struct returns {
	VECTOR(uint64_t) addresses;
	struct interner imports; /* the functions that it jumps to through the PLT or the GOT */
	bool loops_to_entry; /* a jump leads to the function's first instruction */
};

/*
 * An error unless every way out is found. With `follows_tail_calls`, the returns of the functions
 * that it ends by jumping to count too, though they also end other calls, and it may have imports.
 */
MUST_CHECK struct error *returns_find(struct binary *binary, uint64_t entry,
				      bool follows_tail_calls, struct returns *returns);
void returns_free(struct returns *returns);
/* An error unless an instruction begins at the address: a probe within one would corrupt it. */
MUST_CHECK struct error *instruction_check(struct binary *binary, uint64_t address);
