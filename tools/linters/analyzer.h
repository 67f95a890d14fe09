/*
 * Read by clang-tidy before each file. Its analyzer ignores returns_nonnull, and would follow paths
 * on which a function returns a new error and its caller sees success.
 */
#pragma once

#include "base/error.h"

static inline struct error *error_not_null(struct error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define error_new(...) error_not_null(error_new(__VA_ARGS__))
#define error_system(...) error_not_null(error_system(__VA_ARGS__))
#define error_no_memory() error_not_null(error_no_memory())
#define error_hint(...) error_not_null(error_hint(__VA_ARGS__))
#define error_prefix(...) error_not_null(error_prefix(__VA_ARGS__))
