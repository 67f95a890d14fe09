/* The name and place of a function, from its SharedFunctionInfo. */
#pragma once

#include "runtime/v8/script.h"

struct v8_function {
	uint64_t key;
	uint64_t address; /* from look_function() */
	uint32_t start, end; /* positions in its script */
};

/* One reader's, for all processes. All zeros is empty. */
struct v8_functions {
	struct v8_function by_key[4096];
};

/* What naming a frame needs. */
struct v8_names {
	struct v8_heap heap;
	struct v8_scripts *scripts;
	struct v8_functions *functions;
	uint64_t seed; /* of every key: it differs between processes and between epochs */
};

/* A SharedFunctionInfo that has been checked. */
struct v8_shared {
	uint64_t object;
	uint64_t script; /* 0 for a builtin */
	uint64_t key; /* never that of another function, whatever the collector does */
};

bool v8_shared_load(const struct v8_names *names, uint64_t object, struct v8_shared *shared);

struct v8_frame {
	uint64_t function; /* from look_function() */
	uint32_t line; /* or 0 */
};

#define V8_NO_POSITION (-1)

/* `position` is in the function's script. False if the function does not parse, or has no name and
 * no script. */
bool v8_frame_at(const struct v8_names *names, const struct v8_shared *shared, int64_t position,
		 struct v8_frame *frame);
