/* A line on stderr that shows how far long work has come. It appears only on a terminal. */
#pragma once

#include "base/common.h"

/* All zeros shows nothing. */
struct progress {
	const char *label; /* NULL if nothing is to be shown */
	uint64_t due; /* when the line is next drawn */
	bool shown;
};

/* Work that ends within a moment is never shown. The label stays the caller's. */
struct progress progress_start(const char *label);
/* With a `total` of 0, `done` is a number of bytes. Reads the clock, and seldom does more. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
/* A download_watcher. With no terminal, it prints the download's name once. */
void progress_of_download(const char *name, uint64_t done, uint64_t total);
/* Erases the line, which a later update draws again. Call it before any other output. */
void progress_clear(struct progress *progress);
