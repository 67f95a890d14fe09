/* The kernel's descriptions of its tracepoints. Paths are relative to the root of tracefs. */
#pragma once

#include "kernel/sysfs.h"

/* Where tracefs is mounted, or NULL. $TRACEFS_PATH overrides the search. */
const char *tracefs_mount_point(void);

/*
 * Gives an fd of the root, for the caller to close. If tracefs is not mounted and this user
 * may mount it, the mount is attached to no folder and ends with the fd. The error says
 * what to run.
 */
MUST_CHECK struct error *tracefs_open(int *root);

/* Appends a file, such as "events/header_page" or "events/sched/sched_switch/format". */
PRINTF_LIKE(3, 4)
MUST_CHECK struct error *tracefs_read(int root, struct output *into, const char *path_format, ...);

/* A tracepoint's attr.config. If there is no such tracepoint, the error's number is ENOENT. */
MUST_CHECK struct error *tracefs_tracepoint_id(int root, const char *system, const char *name,
					       uint64_t *id);

/* Adds "system:name" for every tracepoint that matches the two shell patterns, in order. */
MUST_CHECK struct error *tracefs_match(int root, const char *system, const char *name,
				       struct folder_names *matches);
