/* Fetches files from the debuginfod servers of DEBUGINFOD_URLS, one at a time. Any thread. */
#pragma once

#include <pthread.h>

#include "base/build_id.h"
#include "base/error.h"

/* Called about once a second with the progress of a download, on any thread; `name` is NULL when it
 * is over. */
typedef void download_watcher(const char *name, uint64_t done, uint64_t total);

/* Start with `lock` initialized, and the rest 0 but for `watch`. */
struct downloads {
	download_watcher *watch; /* or NULL */
	pthread_mutex_t lock;
	bool has_given_up;
};

enum download_kind { DOWNLOAD_BINARY, DOWNLOAD_DEBUG_FILE };

bool download_has_servers(void);
/*
 * Gives the path of the copy for the caller to free, or NULL if no server has the file. After a
 * time-out or a refused connection it asks no more. `name` says whose file it is.
 */
MUST_CHECK struct error *download_file(struct downloads *downloads, enum download_kind kind,
				       const struct build_id *id, const char *name, char **path);
