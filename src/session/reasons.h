/* The words for why a stack is cut or a location has no name. */
#pragma once

#include "symbols/object.h"
#include "wire/chain.h"

/* A few words, such as "stack copy ran out". */
const char *stack_end_name(enum stack_end end);
const char *unresolved_reason_name(enum unresolved_reason reason);
