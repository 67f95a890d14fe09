/* An object that is known only by its path and its build id. It opens no file, and names nothing.
 */
#pragma once

#include "base/arena.h"
#include "symbols/object.h"

/* It lives in the arena, and the strings stay the caller's. NULL when memory runs out. */
struct object *described_object_new(struct arena *arena, struct object_info info,
				    struct build_id build_id);
