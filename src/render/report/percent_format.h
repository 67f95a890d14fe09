/* The percentages of a report, of which one can hold millions. */
#pragma once

#include "base/output.h"

/* In percent. A share is middling above the one, and large from the other on. */
#define MIDDLING_SHARE 0.5
#define LARGE_SHARE 5.0

/* As "%*.2f%%". With `colour`, a large share is red and a middling one green. Gives its width. */
int percent_format_write(struct output *output, double percent, int width, bool colour);
