/* Some of the names that a recording keeps, for a recording that is a part of it. */
#pragma once

#include "base/output.h"
#include "symbols/object.h"

/*
 * Appends, in the encoding of embedded_format.h, the stored names that cover an offset which was
 * given to object_keep(). An object with no such offset is left out.
 */
MUST_CHECK struct error *embedded_part_write(struct object *const *objects, size_t count,
					     struct output *output);
