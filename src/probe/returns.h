/*
 * The instructions by which a function returns. Probing those leaves the stack alone, whereas the
 * kernel's return probes replace the return address, which Go's runtime and exceptions need.
 */
#pragma once

#include "symbols/binary.h"

enum { MAX_RETURNS = 512 };

struct returns {
	VECTOR(uint64_t) addresses;
	bool loops_to_entry; /* a jump leads to the function's first instruction */
};

/*
 * An error unless every way out is found. With `follows_tail_calls`, the returns of the functions
 * that it ends by jumping to count too, though they also end other calls.
 */
MUST_CHECK struct error *returns_find(struct binary *binary, uint64_t entry,
				      bool follows_tail_calls, struct returns *returns);
/* An error unless an instruction begins at the address: a probe within one would corrupt it. */
MUST_CHECK struct error *instruction_check(struct binary *binary, uint64_t address);
