/*
 * Several files as one recording: a source of parts (wire/source.h), of which one is open at a
 * time. Its reader has the header of the first file, and the times, counts and notes of all.
 */
#pragma once

#include "perfdata/read/series_files.h"

struct series;

/*
 * Reads the files that are not left out, of which there must be one. Refuses them unless their
 * events match. `files` must outlast the series.
 */
MUST_CHECK struct error *series_open(struct series_files *files, bool force,
				     struct series **series);
/* It is closed with the series. */
struct reader *series_reader(const struct series *series);
void series_close(struct series *series);
DEFINE_CLEANUP(struct series, series_close)
