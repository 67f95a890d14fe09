/* What tacho says of itself, and of the commands of perf's that it lacks. */
#pragma once

#include "base/error.h"

/* "perf" if tacho was run through a link of that name, and otherwise "tacho". */
const char *identity_name(void);
/* Refuses a command of perf's by name, with what to use. NULL for any other word. */
MUST_CHECK struct error *identity_refuse(const char *command);
