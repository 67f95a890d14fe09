/*
 * Finds the Code object that holds an address. A function does not point to the code that its frame
 * runs once it has tiered up or down, so the search goes back from the address to a header.
 */
#pragma once

#include "runtime/v8/heap.h"

enum v8_tier { V8_TIER_NONE, V8_TIER_BASELINE, V8_TIER_MAGLEV, V8_TIER_TURBOFAN };

struct v8_code {
	uint64_t object;
	uint64_t start; /* of its instructions */
	enum v8_tier tier; /* none for a regular expression, a wrapper or a builtin's copy */
};

/* One reader's hints, each checked when it is used. All zeros is empty. */
struct v8_code_hints {
	struct v8_code_hint {
		uint64_t stream;
		uint32_t place;
		/* A search that fails is slow, and fails again in code that has no header. */
		uint16_t searches_to_skip, pause;
	} by_place[8192];
};

bool v8_code_find(const struct v8_heap *heap, struct v8_code_hints *hints, uint64_t address,
		  struct v8_code *code);
