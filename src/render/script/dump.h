/* Every record as bytes and as fields, in the layout of perf's -D. */
#pragma once

#include "session/session.h"

/* `position` counts the bytes of the records so far, and starts at 0. */
void dump_write(const struct item *item, const char *file, uint64_t *position,
		struct output *output);
