/* JavaScript in Node's V8. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_kind runtime_v8;
