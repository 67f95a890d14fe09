/* The functions and lines that one place in bytecode or machine code stands for. */
#pragma once

#include "runtime/v8/code.h"
#include "runtime/v8/function.h"

enum { V8_MAX_INLINED = 64, V8_CACHED_INLINED = 5 };

/* Innermost first. */
struct v8_site {
	size_t count;
	struct v8_frame frames[V8_MAX_INLINED];
};

/* One reader's, for all processes. All zeros is empty. */
struct v8_sites {
	struct v8_cached_site {
		uint64_t key;
		size_t count;
		struct v8_frame frames[V8_CACHED_INLINED];
	} by_key[4096];
};

/*
 * Each gives false if the objects do not parse. `bytecode` is the frame's BytecodeArray, or 0 if it
 * is not known. An `address` is inside an instruction; a return address less one will do.
 */
bool v8_site_interpreted(const struct v8_names *names, struct v8_sites *sites,
			 const struct v8_shared *shared, uint64_t bytecode, int64_t offset,
			 struct v8_site *site);
bool v8_site_baseline(const struct v8_names *names, struct v8_sites *sites,
		      const struct v8_shared *shared, uint64_t bytecode, const struct v8_code *code,
		      uint64_t address, struct v8_site *site);
bool v8_site_optimized(const struct v8_names *names, struct v8_sites *sites,
		       const struct v8_code *code, uint64_t pc, bool is_return,
		       struct v8_site *site);
