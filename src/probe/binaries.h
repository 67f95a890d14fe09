/* The programs and libraries in which a probe is looked for. */
#pragma once

#include "base/interner.h"
#include "event/catalogue.h"

/* Their paths: a command's program and the libraries that it needs, or what processes have mapped.
 */
MUST_CHECK struct error *binaries_of_target(const struct probe_scope *scope,
					    struct interner *paths);
/* The programs in PATH, and the libraries that the loader knows. */
MUST_CHECK struct error *binaries_of_system(struct interner *paths);
/*
 * `name` is a path, a file here, or a short name such as "libc": one of the target's binaries, a
 * library of the system, or a program in PATH.
 */
MUST_CHECK struct error *binary_find(const struct probe_scope *scope, const char *name,
				     struct arena *arena, const char **path);
