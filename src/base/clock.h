/* Time is a uint64_t of nanoseconds throughout. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t time_from_timespec(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t time_from_statx(struct statx_timestamp time)
{
	return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static inline uint64_t time_from_timeval(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static inline struct timespec time_to_timespec(uint64_t time)
{
	return (struct timespec){ .tv_sec = (time_t)(time / SECOND),
				  .tv_nsec = (long)(time % SECOND) };
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return time_from_timespec(now);
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}
