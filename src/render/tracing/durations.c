#include "render/tracing/durations.h"

#include "base/clock.h"

/* Streams write several of these for each event, so it does without printf. `decimals` is 3 or 6.
 */
static inline void decimals_write(struct output *output, uint64_t number, int decimals, int width)
{
	char text[48], *end = text + sizeof(text), *at = end;

	memset(text, ' ', sizeof(text));
	/* Three at a time, so that the divisions need not wait for each other. */
	for (int i = 0; i < decimals; i += 3, number /= 1000) {
		unsigned group = number % 1000;

		*--at = (char)('0' + group % 10);
		*--at = (char)('0' + group / 10 % 10);
		*--at = (char)('0' + group / 100);
	}
	*--at = '.';
	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	at = MIN(at, end - MIN(width, (int)sizeof(text)));
	output_bytes(output, at, (size_t)(end - at));
}

void seconds_write(struct output *output, uint64_t time, int width)
{
	decimals_write(output, time / MICROSECOND, 6, width);
}

void milliseconds_write(struct output *output, uint64_t time, int width)
{
	decimals_write(output, time / MICROSECOND, 3, width);
}

void duration_write(struct output *output, uint64_t time, int width)
{
	static const struct {
		uint64_t length;
		const char *name;
	} units[] = { { 3600 * SECOND, "h " },
		      { 60 * SECOND, "m " },
		      { SECOND, "s " },
		      { MILLISECOND, "ms" },
		      { MICROSECOND, "us" } };

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (time < units[i].length)
			continue;
		/* In single precision, so that it rounds as perf does. */
		output_format(output, "%*.2f %s", width - 3,
			      (double)((float)time / (float)units[i].length), units[i].name);
		return;
	}
	output_decimal(output, time, width - 3);
	output_text(output, " ns");
}

void json_put_ms(struct json_writer *json, const char *key, uint64_t time)
{
	decimals_write(json_put(json, key), time, 6, 0);
}

void json_put_durations(struct json_writer *json, const struct distribution *durations)
{
	json_put_u64(json, "count", durations->count);
	json_put_ms(json, "total_ms", durations->total);
	json_put_ms(json, "min_ms", durations->min);
	json_put_ms(json, "avg_ms", distribution_mean(durations));
	json_put_ms(json, "p50_ms", distribution_percentile(durations, 50));
	json_put_ms(json, "p99_ms", distribution_percentile(durations, 99));
	json_put_ms(json, "max_ms", durations->max);
}
