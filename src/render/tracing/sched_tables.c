/* The views that sum a schedule: the latency table, and the summary of timehist. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "render/tracing/durations.h"
#include "render/tracing/sched.h"

void sched_thread_write(const struct sched_thread *thread, struct output *output)
{
	if (thread->tid == 0)
		output_text(output, thread->comm);
	else if (thread->pid == thread->tid || thread->pid < 0)
		output_format(output, "%s[%d]", thread->comm, thread->tid);
	else
		output_format(output, "%s[%d/%d]", thread->comm, thread->tid, thread->pid);
}

static void id_put(struct json_writer *json, const char *key, int32_t id)
{
	if (id < 0)
		json_put_text(json, key, NULL);
	else
		json_put_u64(json, key, (uint64_t)id);
}

void sched_thread_write_json(const struct sched_thread *thread, struct json_writer *json)
{
	json_put_text(json, "comm", thread->comm);
	id_put(json, "tid", thread->tid);
	id_put(json, "pid", thread->pid);
}

static void rule_write(struct output *output, const char *indent, int length)
{
	output_text(output, indent);
	output_repeat(output, '-', length);
	output_char(output, '\n');
}

static double in_ms(uint64_t time)
{
	return (double)time / MILLISECOND;
}

void sched_latency_write(const struct latency_table *table, struct output *output)
{
	rule_write(output, "\n ", 139);
	output_format(output, "  %-22s|   %-12s|  %-8s| %-16s| %-16s| %-26s| %-23s|\n", "Task",
		      "Runtime ms", "Count", "Avg delay ms", "Max delay ms", "Max delay start",
		      "Max delay end");
	rule_write(output, " ", 139);
	vector_each(row, &table->rows) {
		const struct distribution *lengths = &row->delays.lengths;
		AUTO_OUTPUT struct output name = { 0 };

		output_format(&name, row->thread_count > 1 ? "%s:(%d) " : "%s:%d ",
			      row->first->comm,
			      row->thread_count > 1 ? (int)row->thread_count : row->first->tid);
		output_text(output, "  ");
		escape_padded(output, output_string(&name), -22);
		output_format(output,
			      "|%11.3f ms |%9" PRIu64
			      " | avg:%8.3f ms | max:%8.3f ms | max start: ",
			      in_ms(row->runtime), lengths->count,
			      in_ms(distribution_mean(lengths)), in_ms(lengths->max));
		seconds_write(output, row->delays.max_end - lengths->max, 12);
		output_text(output, " s | max end: ");
		seconds_write(output, row->delays.max_end, 12);
		output_text(output, " s\n");
	}
	rule_write(output, " ", 113);
	output_format(output, "  %-22s|%11.3f ms |%9" PRIu64 " |\n",
		      "TOTAL:", in_ms(table->runtime), table->count);
	rule_write(output, " ", 51);
	output_char(output, '\n');
}

void sched_latency_write_json(const struct latency_table *table, struct json_writer *json)
{
	json_open(json, "tasks", '[');
	vector_each(row, &table->rows) {
		json_break(json, "\n");
		json_open(json, NULL, '{');
		json_put_text(json, "comm", row->first->comm);
		id_put(json, "tid", row->thread_count > 1 ? -1 : row->first->tid);
		json_put_u64(json, "threads", row->thread_count);
		json_put_ms(json, "runtime_ms", row->runtime);
		json_put_durations(json, &row->delays.lengths);
		json_put_u64(json, "max_end_ns", row->delays.max_end);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_put_ms(json, "runtime_ms", table->runtime);
	json_put_u64(json, "count", table->count);
}

static bool thread_is_shown(const struct sched_thread *thread)
{
	return thread->tid != 0 && thread->runs.count > 0;
}

/* The living come first. */
static int thread_compare(const void *left, const void *right)
{
	const struct sched_thread *a = *(const struct sched_thread *const *)left;
	const struct sched_thread *b = *(const struct sched_thread *const *)right;

	return COMPARE(a->has_exited, b->has_exited) ?:
		       COMPARE(a->tid, b->tid)	     ?:
						       COMPARE(a->id, b->id);
}

static void summary_row_write(const struct sched_thread *thread, bool by_state,
			      struct output *output)
{
	const struct distribution *runs = &thread->runs;
	AUTO_OUTPUT struct output name = { 0 };

	sched_thread_write(thread, &name);
	escape_padded(output, output_string(&name), 30);
	output_format(output, "   %5d  %9" PRIu64, thread->parent, runs->count);
	milliseconds_write(output, runs->total, 13);
	if (by_state) {
		milliseconds_write(output, thread->absences[ABSENCE_SLEEP], 11);
		milliseconds_write(output, thread->absences[ABSENCE_IO], 12);
		milliseconds_write(output, thread->absences[ABSENCE_PREEMPTED], 12);
		milliseconds_write(output, thread->delays.lengths.total, 12);
		output_text(output, " \n");
		return;
	}
	milliseconds_write(output, runs->min, 11);
	milliseconds_write(output, distribution_mean(runs), 12);
	milliseconds_write(output, runs->max, 12);
	output_format(output, "   %5.2f   %5" PRIu64 "\n", distribution_error_percent(runs),
		      thread->migrations);
}

static void idle_write(const struct schedule *schedule, struct output *output)
{
	uint64_t duration = MAX(schedule->last_time - schedule->first_time, 1);

	output_text(output, "\nIdle stats:\n");
	vector_each(cpu, &schedule->cpus) {
		uint64_t idle = cpu->idle ? cpu->idle->runs.total : 0;
		const struct number_set *chosen = &schedule->filter->cpus;
		int number = (int)(cpu - schedule->cpus.items);

		if (!cpu->running || (chosen->numbers.count && !number_set_has(chosen, number)))
			continue;
		output_format(output, "    CPU %2d idle for ", number);
		milliseconds_write(output, idle, 10);
		output_format(output, "  msec  (%6.2f%%)\n", 100 * (double)idle / (double)duration);
	}
}

/* A filter of threads leaves out the idle ones. */
static bool has_idle_times(const struct schedule *schedule)
{
	return !schedule->filter->pids.numbers.count && !schedule->filter->tids.numbers.count;
}

static void summary_header_write(bool by_state, struct output *output)
{
	output_format(output, "\n%s summary\n%30s  parent   sched-in     run-time",
		      by_state ? "Wait-time" : "Runtime", "comm");
	output_text(output, by_state ? "      sleep      iowait     preempt       delay\n" :
				       "    min-run     avg-run     max-run  stddev  migrations\n");
	output_format(output, "%49s%13s%11s%12s%12s%*s\n", "(count)", "(msec)", "(msec)", "(msec)",
		      "(msec)", by_state ? 13 : 8, by_state ? "(msec)" : "%");
	rule_write(output, "", 117);
}

struct error *sched_summary_write(const struct schedule *schedule, bool by_state,
				  struct output *output)
{
	AUTO_VECTOR VECTOR(const struct sched_thread *) threads = { 0 };
	uint64_t switches = 0, run_time = 0;

	vector_each(thread, &schedule->threads) {
		if (thread_is_shown(*thread))
			TRY(vector_push(&threads, *thread));
	}
	vector_sort(&threads, thread_compare);
	summary_header_write(by_state, output);
	vector_each(thread, &threads) {
		if ((*thread)->has_exited && (thread == threads.items || !thread[-1]->has_exited))
			output_text(output, "\nTerminated tasks:\n");
		summary_row_write(*thread, by_state, output);
		switches += (*thread)->runs.count;
		run_time += (*thread)->runs.total;
	}
	if (has_idle_times(schedule))
		idle_write(schedule, output);
	output_format(output,
		      "\n    Total number of unique tasks: %zu\n"
		      "Total number of context switches: %" PRIu64 "\n"
		      "           Total run time (msec): ",
		      threads.count, switches);
	milliseconds_write(output, run_time, 0);
	output_text(output, " \n    Total scheduling time (msec): ");
	milliseconds_write(output, schedule->last_time - schedule->first_time, 0);
	output_format(output, "  (x %zu)\n", schedule->cpus.count);
	return NULL;
}

void sched_summary_write_json(const struct schedule *schedule, struct json_writer *json)
{
	json_open(json, "threads", '[');
	vector_each(each, &schedule->threads) {
		const struct sched_thread *thread = *each;

		if (!thread_is_shown(thread))
			continue;
		json_break(json, "\n");
		json_open(json, NULL, '{');
		sched_thread_write_json(thread, json);
		id_put(json, "parent", thread->parent);
		json_put_durations(json, &thread->runs);
		json_put_ms(json, "sleep_ms", thread->absences[ABSENCE_SLEEP]);
		json_put_ms(json, "iowait_ms", thread->absences[ABSENCE_IO]);
		json_put_ms(json, "preempt_ms", thread->absences[ABSENCE_PREEMPTED]);
		json_put_ms(json, "delay_ms", thread->delays.lengths.total);
		json_put_u64(json, "migrations", thread->migrations);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "cpus", '[');
	vector_each(cpu, &schedule->cpus) {
		if (!cpu->idle || !cpu->idle->runs.count)
			continue;
		json_open(json, NULL, '{');
		json_put_u64(json, "cpu", (uint64_t)(cpu - schedule->cpus.items));
		json_put_ms(json, "idle_ms", cpu->idle->runs.total);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_put_ms(json, "duration_ms", schedule->last_time - schedule->first_time);
}
