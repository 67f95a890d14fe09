/* Tells the native frames that only carry a call from one function to the next. */
#pragma once

#include "runtime/python/reader.h"

enum native_role {
	ROLE_FOREIGN, /* it is not in the interpreter's binary */
	ROLE_WORK,
	ROLE_UNNAMED, /* the binary is stripped */
	ROLE_PLUMBING,
	ROLE_EVAL,
};

enum native_role python_role_of(struct python_reader *reader, const struct walk_frame *frame);
