/* The parameters of the running kernel's functions, from its description of its types. */
#pragma once

#include "base/arena.h"
#include "symbols/dwarf/parameters.h"

/* From /sys/kernel/btf/vmlinux. */
MUST_CHECK struct error *btf_parameters(const char *function, struct arena *arena,
					struct parameters *parameters);
