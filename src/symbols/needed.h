/* The files that a program has from its start and never unloads: itself, and all of DT_NEEDED. */
#pragma once

#include "base/interner.h"
#include "symbols/object.h"

/* These are for a live set's objects. Without its file, an object is no program and needs nothing.
 */
MUST_CHECK struct error *object_add_needed(struct object *object, struct interner *names);
/* Whether it is a program, or a library with one of those names. */
bool object_is_needed(struct object *object, const struct interner *names);
