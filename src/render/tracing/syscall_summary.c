/* The tables of `trace --summary`. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "render/tracing/durations.h"
#include "render/tracing/syscall_values.h"
#include "render/tracing/syscalls.h"

#define RULE "---------------"

static void row_write(const struct call_sums *sums, struct output *output)
{
	const struct distribution *durations = &sums->durations;
	char buffer[NUMBERED_NAME_SIZE];
	double mean = (double)durations->total / (double)MAX(durations->count, 1);

	output_format(output, "   %-15s %8" PRIu64 " %6" PRIu64,
		      syscall_name(sums->syscall, sums->number, sums->is_32_bit, buffer),
		      sums->calls, sums->errors);
	if (durations->count)
		output_format(output, " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
			      (double)durations->total / MILLISECOND,
			      (double)durations->min / MILLISECOND, mean / MILLISECOND,
			      (double)durations->max / MILLISECOND,
			      distribution_error_percent(durations));
	else
		output_format(output, " %9s %9s %9s %9s %10s\n", "?", "?", "?", "?", "?");
}

static void title_write(const struct call_summary *summary, const struct thread_sums *thread,
			struct output *output)
{
	output_char(output, ' ');
	escape_terminal(output, summary->is_total ? "total" : thread->name);
	if (!summary->is_total)
		output_format(output, " (%d)", thread->tid);
	output_format(output, ", %" PRIu64 " events, %.1f%%", thread->events,
		      100.0 * (double)thread->events / (double)summary->events);
	if (thread->major_faults)
		output_format(output, ", %" PRIu64 " majfaults", thread->major_faults);
	if (thread->minor_faults)
		output_format(output, ", %" PRIu64 " minfaults", thread->minor_faults);
	output_text(output, "\n\n");
}

void call_summary_write(const struct call_summary *summary, enum arch arch, bool with_errors,
			struct output *output)
{
	char buffer[NUMBERED_NAME_SIZE];

	output_text(output, "\n Summary of events:\n\n");
	vector_each(thread, &summary->threads) {
		title_write(summary, thread, output);
		if (!thread->calls.count)
			continue;
		output_format(output, "   %-18s %5s  %6s  %-11s %-9s %-9s %-9s %s\n", "syscall",
			      "calls", "errors", "total", "min", "avg", "max", "stddev");
		output_format(output, "%43s%10s%10s%10s%11s\n", "(msec)", "(msec)", "(msec)",
			      "(msec)", "(%)");
		output_format(output, "   %.15s %.8s  %.6s %.8s %.9s %.9s %.9s     %.6s\n", RULE,
			      RULE, RULE, RULE, RULE, RULE, RULE, RULE);
		vector_each(sums, &thread->calls) {
			row_write(sums, output);
			for (size_t i = 0; with_errors && i < sums->by_error.count; i++)
				output_format(
					output, "\t\t\t\t%s: %" PRIu64 "\n",
					errno_name(arch, sums->by_error.items[i].number, buffer),
					sums->by_error.items[i].count);
		}
		output_text(output, "\n\n");
	}
}

static void row_write_json(const struct call_sums *sums, enum arch arch, struct json_writer *json)
{
	char buffer[NUMBERED_NAME_SIZE];

	json_break(json, "\n ");
	json_open(json, NULL, '{');
	json_put_text(json, "name",
		      syscall_name(sums->syscall, sums->number, sums->is_32_bit, buffer));
	json_put_u64(json, "calls", sums->calls);
	json_put_u64(json, "errors", sums->errors);
	json_open(json, "errnos", '{');
	vector_each(error, &sums->by_error)
		json_put_u64(json, errno_name(arch, error->number, buffer), error->count);
	json_close(json, '}');
	if (sums->durations.count)
		json_put_durations(json, &sums->durations);
	json_close(json, '}');
}

void call_summary_write_json(const struct call_summary *summary, enum arch arch,
			     struct json_writer *json)
{
	json_open(json, "threads", '[');
	vector_each(thread, &summary->threads) {
		json_break(json, "\n");
		json_open(json, NULL, '{');
		if (!summary->is_total) {
			json_put_i64(json, "pid", thread->pid);
			json_put_i64(json, "tid", thread->tid);
			json_put_text(json, "comm", thread->name);
		}
		json_put_u64(json, "events", thread->events);
		if (thread->major_faults || thread->minor_faults) {
			json_put_u64(json, "major_faults", thread->major_faults);
			json_put_u64(json, "minor_faults", thread->minor_faults);
		}
		json_open(json, "syscalls", '[');
		vector_each(sums, &thread->calls)
			row_write_json(sums, arch, json);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}
