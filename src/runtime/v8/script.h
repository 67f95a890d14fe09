/*
 * A Script's file and lines. V8 works out where the lines end only when an error asks, so they are
 * found in the source, once for each script.
 */
#pragma once

#include <pthread.h>

#include "base/id_map.h"
#include "base/vector.h"
#include "runtime/v8/heap.h"

struct v8_lines {
	VECTOR(uint32_t) ends;
};

/* Any thread. */
struct v8_scripts {
	pthread_mutex_t lock;
	struct id_map by_key;
	VECTOR(struct v8_lines) lines;
	size_t size; /* in bytes */
};

/* Stands for the script until it moves. No later one at its address has the same. */
uint64_t v8_script_key(const struct v8_heap *heap, uint64_t script);
/* "" for text that was given to eval(). */
void v8_script_file(const struct v8_heap *heap, uint64_t script, char *file, size_t size);
/* The line that holds a position in the source; 0 if it is not known. */
uint32_t v8_script_line(struct v8_scripts *scripts, const struct v8_heap *heap, uint64_t script,
			uint32_t position);
/* Leaves the cache empty. */
void v8_scripts_clear(struct v8_scripts *scripts);
