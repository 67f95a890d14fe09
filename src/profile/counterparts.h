/* Which objects and functions of two recordings are the same, although rebuilt or renamed. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT };

/* What a sampled function is known by. Counterparts have equal ids. */
struct counterpart {
	uint32_t object;
	uint32_t name; /* in `texts` */
	uint64_t samples; /* 0 if the function was never sampled, and then the ids are not set */
	const struct function *function;
};

struct counterparts {
	struct interner texts;
	VECTOR(struct counterpart) by_function[SIDE_COUNT];
};

/* Starts from all zeros, and is to be freed even after an error. */
MUST_CHECK struct error *counterparts_find(struct counterparts *counterparts,
					   const struct profile profiles[SIDE_COUNT]);
void counterparts_free(struct counterparts *counterparts);

/* As a table shows it, but the same for the JIT code of every process. */
const char *module_lasting_name(const struct module *module);
