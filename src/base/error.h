/*
 * A function that can fail returns a struct error *, NULL on success. Whoever receives an error
 * owns it, and either returns it or frees it. Making an error never fails: when memory is short,
 * the result is the shared out-of-memory error, which every function here accepts.
 */
#pragma once

#include "base/common.h"

enum error_kind {
	ERROR_FAILED, /* anything that has no kind of its own */
	ERROR_USAGE, /* the request is wrong: a bad option, event name or expression */
	ERROR_DAMAGED, /* an input file is cut, corrupt or of another format */
	ERROR_PERMISSION,
	ERROR_UNSUPPORTED, /* this kernel or hardware cannot do it */
	ERROR_NO_MEMORY,
};

struct error {
	enum error_kind kind;
	int number; /* the errno behind it, or 0 */
	const char *message; /* what failed and why: lower case, no full stop */
	const char *hint; /* what the user can do, or NULL */
};

/* Returns from the calling function if the expression gives an error. */
#define TRY(expression)                              \
	do {                                         \
		struct error *tried_ = (expression); \
		if (UNLIKELY(tried_))                \
			return tried_;               \
	} while (0)

/* Returns the out-of-memory error from the calling function if the allocation gives NULL. */
#define TRY_ALLOCATE(allocation)                  \
	do {                                      \
		if (UNLIKELY(!(allocation)))      \
			return error_no_memory(); \
	} while (0)

#define RETURNS_ERROR __attribute__((returns_nonnull, warn_unused_result))

PRINTF_LIKE(2, 3)
RETURNS_ERROR struct error *error_new(enum error_kind kind, const char *format, ...);
/* The message is followed by the system's text for the errno `number`, which also sets the kind. */
PRINTF_LIKE(2, 3)
RETURNS_ERROR struct error *error_system(int number, const char *format, ...);
RETURNS_ERROR struct error *error_no_memory(void);

/* These take an error and give it back changed. error_prefix() puts "TEXT: " before the message. */
PRINTF_LIKE(2, 3)
RETURNS_ERROR struct error *error_hint(struct error *error, const char *format, ...);
PRINTF_LIKE(2, 3)
RETURNS_ERROR struct error *error_prefix(struct error *error, const char *format, ...);
PRINTF_LIKE(2, 3)
RETURNS_ERROR struct error *error_append(struct error *error, const char *format, ...);

/* The first of the two that is not NULL; the other is freed. For clean-up that can fail as well. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);

void error_free(struct error *error);
DEFINE_CLEANUP(struct error, error_free)

/* Frees the error and says whether there was one, for callers that have a way round it. */
static inline bool error_discard(struct error *error)
{
	bool failed = error != NULL;

	error_free(error);
	return failed;
}
