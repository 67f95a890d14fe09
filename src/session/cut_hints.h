/* The advice for each reason that a stack is cut. It leaves out what the user has done already. */
#pragma once

#include "session/state.h"
#include "wire/recording.h"

/* NULL if nothing would help. */
const char *cut_hint(const struct recording *recording, const struct quality *quality,
		     enum stack_end end);
