/* The functions that can be probed, in a target and in the kernel. */
#pragma once

#include "base/interner.h"
#include "event/catalogue.h"

/* The first of the target's binaries that defines the function; NULL if none does. */
MUST_CHECK struct error *probe_find_function(const struct probe_scope *scope, const char *function,
					     struct arena *arena, const char **path);
MUST_CHECK struct error *probe_kernel_has_function(const char *function, bool *found);
/* Adds the symbols of a binary's functions, or for NULL the kernel's. */
MUST_CHECK struct error *probe_list_functions(const char *path, struct interner *names);
