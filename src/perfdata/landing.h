/*
 * Where a path leads, found one name at a time through descriptors. A symbolic link is judged and
 * read through one descriptor, so nobody can swap it meanwhile, and another user's is refused.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct landing {
	int folder; /* an O_PATH descriptor, or -1 */
	char *path; /* as the last links spell it; its base name is the entry in `folder` */
	mode_t type; /* S_IFREG or the like; 0 if there is no such entry */
	bool is_proc_link; /* the entry is a link of /proc, to a pipe or device */
};

/* The landing must be freed even if this fails. */
MUST_CHECK struct error *landing_find(struct landing *landing, const char *path);
void landing_free(struct landing *landing);
