/* CPython 3.9 to 3.14. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_kind runtime_python;
