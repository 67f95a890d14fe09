/* Which objects and functions of two recordings are the same, although rebuilt or renamed. */
#pragma once

#include "analysis/profile.h"
#include "base/interner.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT };

/* A sampled function's identity. Matching functions have equal ids. */
struct counterpart {
	uint32_t object;
	uint32_t name; /* in `texts` */
	uint64_t samples; /* 0 if the function was never sampled, and then the ids are not set */
	const struct function *function;
};

struct diff_match {
	struct interner texts;
	VECTOR(struct counterpart) by_function[SIDE_COUNT];
};

/* Starts from all zeros, and is to be freed even after an error. */
MUST_CHECK struct error *diff_match_find(struct diff_match *diff_match,
					 const struct profile profiles[SIDE_COUNT]);
void diff_match_free(struct diff_match *diff_match);

/* As a table shows it, but the same for the JIT code of every process. */
const char *dso_lasting_name(const struct dso *dso);
/* How much of a function's name is the same in every build. */
size_t lasting_name_length(const char *name);
/* The name of unnamed code whose address differs between builds. */
#define LASTING_UNNAMED "[unnamed]"

/* All zeros if it has none. */
struct build_id dso_build_id(const struct dso *dso);
/* Whether both are known, and equal. */
bool builds_agree(const struct build_id *before, const struct build_id *after);
