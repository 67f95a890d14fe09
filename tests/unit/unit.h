/* cmocka, and the few helpers that every unit test shares. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(UNUSED void **state)

#define assert_ok(expression)                                                  \
	do {                                                                   \
		struct error *unexpected_ = (expression);                      \
		if (unexpected_) {                                             \
			fail_msg("%s: %s", #expression, unexpected_->message); \
			__builtin_unreachable();                               \
		}                                                              \
	} while (0)

/* The expression must give an error of this kind, whose message holds `text`. */
#define assert_fails(expression, wanted_kind, text)                      \
	do {                                                             \
		AUTO(error_free) struct error *expected_ = (expression); \
		assert_non_null(expected_);                              \
		if (!expected_ || !strstr(expected_->message, text))     \
			fail_msg("'%s' is not in the message: %s", text, \
				 expected_ ? expected_->message : "");   \
		else                                                     \
			assert_int_equal(expected_->kind, wanted_kind);  \
	} while (0)

/* For seeded tests: the same seed gives the same numbers everywhere (SplitMix64). */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t value = *seed += 0x9e3779b97f4a7c15;

	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}
