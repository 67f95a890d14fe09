/* A stretch of code, and what can be told by decoding it in order. */
#pragma once

#include "unwind/arch.h"

enum code_kind {
	CODE_FILE, /* a stretch of a binary, with no known function bounds */
	CODE_FUNCTION, /* one function, from its entry */
	CODE_JIT, /* a stretch of generated code, which may follow no ABI */
};

/* An instruction, and the code around it. */
struct code_site {
	const struct unwind_arch *arch;
	struct bytes code;
	size_t at; /* may be past the end of `code` */
	bool is_return; /* `at` follows a call that is under way */
	enum code_kind kind;
};

/* These decode the code from its start, and follow no branch. */
bool code_has_effect(const struct unwind_arch *arch, struct bytes code, enum effect effect);
/* Where the first jump or trap ends; 0 if there is none, or a return comes first. */
size_t code_dead_end(const struct unwind_arch *arch, struct bytes code);
/* The size of a function that begins the code, but at most up to its first call; 0 if it runs on.
 */
size_t code_leaf_size(const struct unwind_arch *arch, struct bytes code);
/* Whether it only makes a direct call that must not return, as to _exit(). */
bool code_calls_and_stops(const struct unwind_arch *arch, struct bytes code);
