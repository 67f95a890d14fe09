/* Writes sheets in perf stat's layouts: the table, CSV (-x) and JSON lines (-j). One thread. */
#pragma once

#include "render/stat/style.h"

/* Write failures stay in the output, for the caller's next flush. */
MUST_CHECK struct error *stat_write(struct stat_writer *writer, const struct stat_sheet *sheet);
/* A remark among the rows, in a form that leaves the format valid. `hint` may be NULL. */
void stat_write_remark(struct stat_writer *writer, const char *message, const char *hint);
void stat_writer_free(struct stat_writer *writer);
