/* Times and durations as the tracing commands write them. Each takes nanoseconds. */
#pragma once

#include "analysis/distribution.h"
#include "base/json_writer.h"

/* Both cut the fraction, as perf does, and pad on the left to `width`. */
void seconds_write(struct output *output, uint64_t time, int width); /* with 6 decimals */
void milliseconds_write(struct output *output, uint64_t time, int width); /* with 3 */
/* With the unit that suits it, as in "11.28 ms". */
void duration_write(struct output *output, uint64_t time, int width);

/* In milliseconds, with all its digits. */
void json_put_ms(struct json_writer *json, const char *key, uint64_t time);
/* The members count, total_ms, min_ms, avg_ms, p50_ms, p99_ms and max_ms. */
void json_put_durations(struct json_writer *json, const struct distribution *durations);
