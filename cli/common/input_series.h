/* Which files and times of a series the options choose. For input.c. */
#pragma once

#include "cli/common/input_state.h"

/* Whether the options name several files, or a folder of them. */
bool input_is_series(const struct input_options *options);
/* Sets the reader and the name, and `extent` and `time`, by which it has chosen the files. */
MUST_CHECK struct error *input_open_series(struct input *input);
/* Sets `time`, once `extent` is known. `wall_offset` is 0 if the file `name` has no clock. */
MUST_CHECK struct error *input_resolve_time(struct input *input, uint64_t wall_offset,
					    const char *name);
/* Refuses a --host that a single file is not from. */
MUST_CHECK struct error *input_check_host(const struct input *input);
