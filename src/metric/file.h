/* Metrics as JSON, in the form of Linux's tables. */
#pragma once

#include "event/tables.h"
#include "metric/definition.h"

/* The strings stay the entry's. */
struct metric_definition metric_definition_from(const struct table_entry *entry);

/* Reads a user's file into the arena, and checks it all. A fault gives ERROR_DAMAGED. */
MUST_CHECK struct error *metric_file_read(const char *path, struct arena *arena,
					  struct metric_definition **definitions, size_t *count);
