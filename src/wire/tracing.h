/* Walks a recording's tracing data, which holds the formats of its tracepoints. */
#pragma once

#include "base/cursor.h"

/* Everything points into the data. */
struct tracepoint_format {
	const char *system;
	struct bytes name;
	uint64_t id; /* the config of its events */
	struct bytes text; /* as in tracefs */
};

struct tracing_walk {
	bool big_endian; /* as are the samples' raw data, then */
	uint8_t long_size;
	uint32_t page_size;
	struct bytes kallsyms, printk_formats; /* set when the walk has ended */

	struct cursor cursor; /* it has failed if the data is malformed */
	const char *system;
	uint32_t formats_left, systems_left;
	bool in_ftrace; /* the first system, which is stored apart */
};

struct tracing_walk tracing_walk_begin(struct bytes data);
/* Gives false after the last format, and is then not called again. */
bool tracing_walk_next(struct tracing_walk *walk, struct tracepoint_format *format);
/* False if the data has no format with that id. */
bool tracing_find(struct bytes data, uint64_t id, struct tracepoint_format *format);
