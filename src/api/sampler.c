/* Samples from a live capture. */
#include "api/request.h"
#include "api/samples.h"
#include "capture/sample/sampling.h"
#include "kernel/proc.h"
#include "live/profiler.h"

struct tacho_sampler {
	struct tacho_samples samples;
	struct request request;
	struct profiler *profiler;
	int32_t pid; /* whose exit ends it, or 0 */
	bool stopped, forgets;
	struct tacho_losses losses;
};

static struct error *sampler_stop(struct tacho_sampler *sampler)
{
	sampler->stopped = true;
	sampler->samples.filled = false;
	return profiler_stop(sampler->profiler, 0);
}

static struct error *sampler_refill(struct tacho_samples *samples)
{
	struct tacho_sampler *sampler = CONTAINER_OF(samples, struct tacho_sampler, samples);

	for (struct cpu_change change; !sampler->stopped;) {
		TRY(request_next_cpu_change(&sampler->request, &change));
		if (change.cpu < 0)
			break;
		TRY(profiler_follow_cpu(sampler->profiler, change.cpu, change.online));
	}
	if (!sampler->stopped && sampler->pid && proc_has_exited(sampler->pid, false))
		TRY(sampler_stop(sampler));
	profiler_collect(sampler->profiler);
	return NULL;
}

static struct error *sampler_next(struct tacho_samples *samples, const struct item **item)
{
	struct tacho_sampler *sampler = CONTAINER_OF(samples, struct tacho_sampler, samples);

	TRY(profiler_next(sampler->profiler, item));
	if (!sampler->forgets || ((*item)->kind != ITEM_PAUSE && (*item)->kind != ITEM_WAIT) ||
	    !profiler_is_over_budget(sampler->profiler, 0))
		return NULL;
	struct error *error = profiler_rotate(sampler->profiler, NULL);
	samples->session = sampler->profiler->session;
	return error;
}

static struct error *sampler_plan(struct request *request, const char *events,
				  const struct tacho_sampler_options *options)
{
	struct sampling_options sampling = {
		.frequency = options->frequency,
		.period = options->period,
		.call_graph.mode =
			options->flags & TACHO_STACKS ? CALL_GRAPH_UNWIND : CALL_GRAPH_NONE,
		.off_cpu = options->flags & TACHO_OFF_CPU,
		.cpu = true,
	};

	TRY(flags_check(options->flags, TACHO_STACKS | TACHO_LINES | TACHO_OFF_CPU | TACHO_FORGET));
	if (options->frequency && options->period)
		return error_new(ERROR_USAGE,
				 "a sampler takes a frequency or a period, but not both");
	TRY(request_begin(request, events, options->scope, options->pid, options->cpus));
	TRY(sampling_add_events(&sampling, request->catalogue, &request->events));
	TRY(request_plan(request));
	return sampling_configure(&sampling, sampling_limits_read(), &request->plan);
}

static struct error *sampler_start(struct tacho_sampler *sampler, const char *events,
				   const struct tacho_sampler_options *given)
{
	/*
	 * A library should start few threads, so the caller's thread unwinds when it asks for
	 * samples.
	 */
	const struct session_options reading = { .threads = 1 };
	struct tacho_sampler_options options = { 0 };

	TRY(options_take(&options, sizeof(options), given));
	TRY(sampler_plan(&sampler->request, events, &options));
	sampler->pid = options.pid;
	sampler->samples.with_lines = options.flags & TACHO_LINES;
	sampler->forgets = options.flags & TACHO_FORGET;
	TRY(profiler_open(&sampler->request.plan,
			  &(struct profiler_options){ &sampler->request.events },
			  &sampler->profiler));
	TRY(profiler_start(sampler->profiler, &reading));
	sampler->samples.session = sampler->profiler->session;
	/* Enabled last, or a program that samples itself would get samples of this set-up. */
	return profiler_switch(sampler->profiler, NULL, true);
}

struct tacho_error *tacho_sampler_open(const char *events,
				       const struct tacho_sampler_options *options,
				       struct tacho_sampler **sampler)
{
	static const struct samples_origin origin = { .refill = sampler_refill,
						      .next = sampler_next };

	*sampler = malloc(sizeof(**sampler));
	if (!*sampler)
		return error_publish(error_no_memory());
	**sampler = (struct tacho_sampler){ { &origin, .notes = &(*sampler)->request.notes },
					    REQUEST_NONE };
	struct error *error = sampler_start(*sampler, events, options);
	if (error)
		tacho_sampler_close(TAKE(*sampler));
	return error_publish(error);
}

int tacho_sampler_descriptor(const struct tacho_sampler *sampler)
{
	return sampler->profiler->fd;
}

struct tacho_samples *tacho_sampler_samples(struct tacho_sampler *sampler)
{
	return &sampler->samples;
}

const struct tacho_losses *tacho_sampler_losses(struct tacho_sampler *sampler)
{
	struct losses losses = profiler_losses(sampler->profiler);
	const uint64_t *of = losses.of;

	sampler->losses = (struct tacho_losses){
		.samples = losses_of_samples(&losses),
		.samples_in_ring = of[LOSS_SAMPLES_IN_RING],
		.samples_in_queue = of[LOSS_SAMPLES_IN_QUEUE],
		.task_records = of[LOSS_TASKS_IN_RING] + of[LOSS_TASKS_IN_QUEUE],
	};
	return &sampler->losses;
}

struct tacho_error *tacho_sampler_stop(struct tacho_sampler *sampler)
{
	return error_publish(sampler_stop(sampler));
}

void tacho_sampler_close(struct tacho_sampler *sampler)
{
	if (!sampler)
		return;
	if (sampler->samples.session)
		error_free(profiler_stop(sampler->profiler, 0));
	samples_free(&sampler->samples);
	profiler_close(sampler->profiler);
	request_free(&sampler->request);
	free(sampler);
}
