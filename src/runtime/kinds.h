/* The language runtimes that can be read. */
#pragma once

#include "runtime/runtime.h"

/* The runtime that the binary holds, or NULL. */
const struct runtime_kind *runtime_kind_of(struct object *object);
