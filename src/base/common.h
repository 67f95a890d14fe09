/* The few macros that every file may assume. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compat.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define ALIGN_UP(value, power_of_two) \
	(((value) + (power_of_two)-1) / (power_of_two) * (power_of_two))

/* Both evaluate an argument twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Stands for "none" wherever a dense 32-bit id is expected. */
#define NO_ID UINT32_MAX

/* Calls function(&variable) when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)

/* Defines AUTO(destroy) for a pointer whose destructor accepts NULL. */
#define DEFINE_CLEANUP(type, destroy)                        \
	static inline void destroy##_cleanup(type **pointer) \
	{                                                    \
		destroy(*pointer);                           \
	}
#define AUTO(destroy) CLEANUP(destroy##_cleanup)

/* Moves a pointer out of a variable that would otherwise be cleaned up. */
#define TAKE(variable) ((__typeof__(variable))pointer_take(&(variable)))

static inline void cleanup_free(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void *pointer_take(void *variable)
{
	void *pointer;

	__builtin_memcpy(&pointer, variable, sizeof(pointer));
	__builtin_memset(variable, 0, sizeof(pointer));
	return pointer;
}

static inline int fd_take(int *variable)
{
	int fd = *variable;

	*variable = -1;
	return fd;
}

/* Bytes that someone else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};
