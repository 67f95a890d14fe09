/* The keys that take a field from each sample. */
#include <inttypes.h>

#include "analysis/report/code_names.h"
#include "analysis/report/report.h"
#include "analysis/wait.h"
#include "base/clock.h"
#include "wire/tracepoint.h"

/* Defines NAME_take() for a member of struct sample. */
#define DEFINE_FIELD(name, member)                                                       \
	static struct error *name##_take(UNUSED struct report *report,                   \
					 const struct subject *subject, uint64_t *value) \
	{                                                                                \
		*value = (uint64_t)subject->item->sample->member;                        \
		return NULL;                                                             \
	}
DEFINE_FIELD(weight, weight)
DEFINE_FIELD(instruction_latency, instruction_latency)
DEFINE_FIELD(retire_latency, retire_latency)
DEFINE_FIELD(cpu, sample_id.cpu)

/* Rows are told apart by each sample's own value, and the keys without "local" show their sum. */
static uint64_t sum_number(const struct cell *cell)
{
	return cell->value * cell->counts->self.samples;
}

static void three_digits_write(const struct cell *cell, struct output *output)
{
	output_format(output, "%.3" PRId64, (int64_t)cell->value);
}

static struct error *socket_take(struct report *report, const struct subject *subject,
				 uint64_t *value)
{
	const struct recording *recording = report->session->recording;
	size_t cpu = (size_t)subject->item->sample->sample_id.cpu;

	*value = (uint64_t)(cpu < recording->cpus.count ? recording->cpus.items[cpu].socket : -1);
	return NULL;
}

static struct error *time_take(struct report *report, const struct subject *subject,
			       uint64_t *value)
{
	const struct item *item = subject->item;
	uint64_t time = item_is_wait(item) ? wait_start(item) : item->time;

	*value = time - time % report_quantum(report);
	return NULL;
}

static void time_write(const struct cell *cell, struct output *output)
{
	uint64_t seconds = cell->value / SECOND, rest = cell->value % SECOND;

	if (cell_options(cell)->nanoseconds)
		output_format(output, "%" PRIu64 ".%09" PRIu64, seconds, rest);
	else
		output_format(output, "%" PRIu64 ".%06" PRIu64, seconds, rest / MICROSECOND);
}

static struct error *address_take(UNUSED struct report *report, const struct subject *subject,
				  struct output *text)
{
	output_format(text, "%#" PRIx64,
		      subject->branch ? subject->branch->to : subject->item->sample->ip);
	return NULL;
}

static struct error *parent_take(struct report *report, const struct subject *subject,
				 uint64_t *value)
{
	const struct function *function;
	uint32_t frame;

	*value = NO_ID;
	TRY(frame_pattern_find(&report->parent, report->session, subject->item, false, &frame));
	if (frame == NO_ID)
		return NULL;
	TRY(names_function(report->session, subject->item->frames[frame].location, &function));
	*value = function->id;
	return NULL;
}

static void parent_write(const struct cell *cell, struct output *output)
{
	if (cell->value == NO_ID)
		output_text(output, "[other]");
	else
		name_write_function(cell->report->session->functions.items[cell->value]->name,
				    cell_is_whole(cell), output);
}

static struct error *trace_take(struct report *report, const struct subject *subject,
				struct output *text)
{
	const struct item *item = subject->item;

	if (event_has_trace(&item->event->attr))
		return report->trace_writer->write(&report->traces, report->session, item, text);
	output_text(text, "N/A");
	return NULL;
}

static struct error *cgroup_take(struct report *report, const struct subject *subject,
				 struct output *text)
{
	output_text(text, cgroups_path(&report->session->cgroups, subject->item->sample->cgroup));
	return NULL;
}

static struct error *transaction_take(UNUSED struct report *report, const struct subject *subject,
				      struct output *text)
{
	static const struct {
		uint64_t bit;
		const char *name;
	} flags[] = {
		{ PERF_TXN_ELISION, "EL" },
		{ PERF_TXN_TRANSACTION, "TX" },
		{ PERF_TXN_SYNC, "SYNC" },
		{ PERF_TXN_ASYNC, "ASYNC" },
		{ PERF_TXN_RETRY, "RETRY" },
		{ PERF_TXN_CONFLICT, "CON" },
		{ PERF_TXN_CAPACITY_WRITE, "CAP-WRITE" },
		{ PERF_TXN_CAPACITY_READ, "CAP-READ" },
	};
	uint64_t transaction = subject->item->sample->transaction;

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		if (transaction & flags[i].bit)
			output_format(text, "%s ", flags[i].name);
	}
	if (transaction >> PERF_TXN_ABORT_SHIFT)
		output_format(text, ":%" PRIx64, transaction >> PERF_TXN_ABORT_SHIFT);
	return NULL;
}

#define WITH_CPU NEEDS(PERF_SAMPLE_CPU, "--sample-cpu")

const struct key sample_keys[] = {
	{ "parent", "Parent symbol", .flags = KEY_STACK, .take = parent_take,
	  .write = parent_write },
	{ "cpu", "CPU", KEY_RISING, .flags = KEY_RIGHT, WITH_CPU, .take = cpu_take,
	  .write = three_digits_write },
	{ "socket", "Socket", KEY_RISING, .flags = KEY_RIGHT, WITH_CPU, .take = socket_take,
	  .write = three_digits_write },
	{ "time", "Time", KEY_RISING, 12, KEY_RAGGED, NEEDS(PERF_SAMPLE_TIME, "-T"),
	  .take = time_take, .write = time_write },
	{ "trace", "Trace output", .flags = KEY_RAGGED, .take_text = trace_take },
	{ "cgroup", "Cgroup", NEEDS(PERF_SAMPLE_CGROUP, "--all-cgroups"),
	  .take_text = cgroup_take },
	{ "addr", "Address", .width = 18, .take_text = address_take },
	{ "transaction", "Transaction", .width = 27, .take_text = transaction_take },
	{ "local_weight", "Local Weight", KEY_FALLING, WITH_WEIGHT, .take = weight_take },
	{ "weight", "Weight", KEY_FALLING, 12, WITH_WEIGHT, .take = weight_take,
	  .number = sum_number },
	{ "local_ins_lat", "Local INSTR Latency", KEY_FALLING, WITH_WEIGHT,
	  .take = instruction_latency_take },
	{ "ins_lat", "INSTR Latency", KEY_FALLING, WITH_WEIGHT, .take = instruction_latency_take,
	  .number = sum_number },
	{ "local_retire_lat", "Local Retire Latency", KEY_FALLING, WITH_WEIGHT,
	  .take = retire_latency_take },
	{ "retire_lat", "Retire Latency", KEY_FALLING, WITH_WEIGHT, .take = retire_latency_take,
	  .number = sum_number },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", KEY_FALLING, WITH_WEIGHT,
	  .take = retire_latency_take },
	{ "p_stage_cyc", "Pipeline Stage Cycle", KEY_FALLING, WITH_WEIGHT,
	  .take = retire_latency_take, .number = sum_number },
	{ 0 },
};
