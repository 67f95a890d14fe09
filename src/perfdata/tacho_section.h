/* tacho's own section, which holds struct recording_extras. See docs/reference/file-format.md. */
#pragma once

#include "wire/recording.h"

void extras_encode(const struct recording_extras *extras, struct output *output);
/* What it fills in points into the section. A malformed one fails the cursor. */
MUST_CHECK struct error *extras_decode(struct cursor *cursor, struct recording *recording);
