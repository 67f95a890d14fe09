/* For the commands that fill a folder in the layout of perf's cache of binaries. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Copies the file `from`, as the build `id` of the binary at the absolute `path`. */
MUST_CHECK struct error *cache_add(const char *cache, const char *from, const char *path,
				   const struct build_id *id);
