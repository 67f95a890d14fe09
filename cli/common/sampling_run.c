#include "cli/common/sampling_run.h"

#include "capture/sample/sampling_parse.h"

struct error *option_parse_frequency(void *field, const char *value)
{
	return frequency_parse(value, field);
}

struct error *option_parse_call_graph(void *field, const char *value)
{
	return call_graph_parse(value, field);
}

struct error *option_parse_ring_size(void *field, const char *value)
{
	return ring_size_parse(value, field);
}

struct error *sampling_run_plan(struct capture_run *run, const struct event_list *events,
				const struct sampling_options *sampling, struct plan *plan)
{
	TRY(capture_run_prepare(run));
	TRY(capture_run_plan(run, events, plan));
	return sampling_configure(sampling, sampling_limits_read(), plan);
}

struct error *sampling_run_follow(struct profiler *profiler, const struct wake *wake)
{
	const struct control_command *command = &wake->command;

	if (wake->kind == WAKE_CPU)
		return profiler_follow_cpu(profiler, wake->cpu, wake->online);
	if (wake->kind != WAKE_CONTROL || command->verb == CONTROL_SNAPSHOT)
		return NULL;
	return profiler_switch(profiler, command->argument, command->verb == CONTROL_ENABLE);
}
