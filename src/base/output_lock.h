/*
 * Keeps two recorders off one path. The name is locked from before the file exists, as one byte of
 * its folder, so there is no lock file to leave behind. The file is locked as well, which other
 * hosts of a network file system see. Both are OFD locks, which end when their fd is closed. Where
 * the file system has no locks, nothing is ever locked.
 */
#pragma once

#include "base/common.h"

/* False if another holds the name. `lock` is the fd that holds it, or -1. */
bool output_lock_name(int folder, const char *name, int *lock);
void output_lock_file(int fd);
/* Whether a lock is on the name, other than through `own_lock`, or on the file that has it. */
bool output_is_locked(int folder, const char *name, int own_lock);
