/*
 * Whether a map or jitdump that is found when a recording is read was written by the recorded
 * process. Pids come round again, every host has the same ones, and nobody deletes these files.
 */
#pragma once

#include "symbols/mapping.h"

/* NULL if the open file is that of the mapping's process; else why not, as in "is older than". */
const char *jit_file_objection(const struct object_options *options,
			       const struct object_mapping *mapping, int fd, bool is_dump);
