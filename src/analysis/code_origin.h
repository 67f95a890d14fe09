/*
 * Whose code a frame is. A wait or a slow request is named after the first frame outside the
 * kernel, libc and the language's standard library, since that is the one its author can change.
 */
#pragma once

#include "session/item.h"

/* The greater, the closer to the program. */
enum code_origin {
	CODE_NONE, /* a cut mark, or an address in no object */
	CODE_KERNEL,
	CODE_STARTUP, /* what calls main() or a thread's function: _start, start_thread */
	CODE_LIBC,
	CODE_STANDARD, /* a language's standard library or its runtime */
	CODE_PROGRAM,
};

/* `frame` is one of names_source()'s for the location. */
enum code_origin code_origin_of(const struct location *location, const struct source_frame *frame);

/*
 * Of a stack's origins, innermost first, the index of the frame that names the stack: the first of
 * the program. Failing that, the first of the standard library, or the function by which libc
 * was entered. `count` is at least 1.
 */
size_t code_origin_choose(const enum code_origin *origins, size_t count);
