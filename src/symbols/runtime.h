/* The language runtimes that can name their JIT code, and how each is asked to. */
#pragma once

#include "base/common.h"

/* The runtime that a program or library belongs to, by its file name; 0 if none. Recordings store
 * the number. */
uint32_t runtime_of_file(const char *name);
/* What the user can do to get names from it. Accepts any number. */
const char *runtime_hint(uint32_t runtime);
