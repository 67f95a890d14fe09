#include "render/tracing/latency.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "render/tracing/durations.h"

enum { BAR_WIDTH = 40, TIME_WIDTH = 10, MAX_CAUSES_SHOWN = 10 };

static const char *const state_names[] = {
	[CALL_RUNNING] = "running", [CALL_BLOCKED] = "blocked", [CALL_RUNNABLE] = "runnable"
};

/* Of a row of a histogram in microseconds. */
static uint64_t row_start(unsigned row)
{
	return row ? MICROSECOND << (row - 1) : 0;
}

static void histogram_write(const struct distribution *durations, struct output *output)
{
	struct log_histogram histogram = distribution_histogram(durations, MICROSECOND);

	for (unsigned row = histogram.first; row < histogram.end; row++) {
		uint64_t count = histogram.counts[row];

		duration_write(output, row_start(row), TIME_WIDTH + 2);
		output_text(output, " -");
		duration_write(output, row_start(row + 1), TIME_WIDTH);
		output_decimal(output, count, 10);
		output_repeat(output, ' ', count ? 2 : 0);
		output_repeat(output, '#',
			      (ptrdiff_t)((count * BAR_WIDTH + histogram.highest - 1) /
					  histogram.highest));
		output_char(output, '\n');
	}
}

static void causes_write(const struct call_latency *latency, const struct slow_calls *slow,
			 struct output *output)
{
	if (!slow->slow_count) {
		output_text(output, "\n  No call was slow.\n");
		return;
	}
	if (!slow->causes.count)
		return;
	output_format(output, "\n  What the %" PRIu64 " slow call%s (", slow->slow_count,
		      slow->slow_count == 1 ? "" : "s");
	duration_write(output, slow->shortest, 0);
	output_text(output, " or more) did that the others did not:\n\n"
			    "       total    per call  state     function\n");
	for (size_t i = 0; i < MIN(slow->causes.count, MAX_CAUSES_SHOWN); i++) {
		const struct slow_cause *cause = &slow->causes.items[i];
		enum call_state state;
		const char *name = call_cause_name(latency, cause->id, &state);

		duration_write(output, cause->excess, TIME_WIDTH + 2);
		duration_write(output, cause->excess / slow->slow_count, TIME_WIDTH + 2);
		output_format(output, "  %-10s", state_names[state]);
		escape_terminal(output, name);
		output_char(output, '\n');
	}
}

void latency_write(const struct call_latency *latency, struct output *output)
{
	vector_each(function, &latency->functions) {
		const struct distribution *durations = &function->durations;
		const struct {
			const char *name;
			uint64_t time;
		} figures[] = { { "total", durations->total },
				{ "median", distribution_percentile(durations, 50) },
				{ "p99", distribution_percentile(durations, 99) },
				{ "longest", durations->max } };

		output_repeat(output, '\n', function != latency->functions.items);
		escape_terminal(output, function->name);
		output_format(output, ": %" PRIu64 " call%s", durations->count,
			      durations->count == 1 ? "" : "s");
		for (size_t i = 0; durations->count && i < COUNT_OF(figures); i++) {
			output_format(output, ", %s ", figures[i].name);
			duration_write(output, figures[i].time, 0);
		}
		output_char(output, '\n');
		if (!durations->count)
			continue;
		output_char(output, '\n');
		histogram_write(durations, output);
		causes_write(latency, &function->slow, output);
	}
}

static void histogram_write_json(const struct distribution *durations, struct json_writer *json)
{
	struct log_histogram histogram = distribution_histogram(durations, MICROSECOND);

	json_open(json, "histogram", '[');
	for (unsigned row = histogram.first; row < histogram.end; row++) {
		json_open(json, NULL, '{');
		json_put_ms(json, "from_ms", row_start(row));
		json_put_ms(json, "to_ms", row_start(row + 1));
		json_put_u64(json, "count", histogram.counts[row]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void latency_write_json(const struct call_latency *latency, struct json_writer *json)
{
	json_open(json, "functions", '[');
	vector_each(function, &latency->functions) {
		json_break(json, "\n  ");
		json_open(json, NULL, '{');
		json_put_text(json, "function", function->name);
		json_put_durations(json, &function->durations);
		histogram_write_json(&function->durations, json);
		json_put_u64(json, "slow_count", function->slow.slow_count);
		json_open(json, "slow", '[');
		vector_each(cause, &function->slow.causes) {
			enum call_state state;

			json_open(json, NULL, '{');
			json_put_text(json, "function",
				      call_cause_name(latency, cause->id, &state));
			json_put_ms(json, "ms", cause->excess);
			json_put_text(json, "state", state_names[state]);
			json_close(json, '}');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}
