/* Samples from a live capture. */
#include "api/request.h"
#include "api/samples.h"
#include "capture/sample/sampling.h"
#include "kernel/proc.h"
#include "live/live.h"

struct tacho_sampler {
	struct tacho_samples samples;
	struct request request;
	struct live *live;
	int32_t pid; /* whose exit ends it, or 0 */
	bool stopped;
	struct tacho_losses losses;
};

static struct error *sampler_stop(struct tacho_sampler *sampler)
{
	sampler->stopped = true;
	sampler->samples.filled = false;
	return live_stop(sampler->live, 0);
}

static struct error *sampler_refill(struct tacho_samples *samples)
{
	struct tacho_sampler *sampler = CONTAINER_OF(samples, struct tacho_sampler, samples);

	for (struct cpu_change change; !sampler->stopped;) {
		TRY(request_next_cpu_change(&sampler->request, &change));
		if (change.cpu < 0)
			break;
		TRY(live_follow_cpu(sampler->live, change.cpu, change.online));
	}
	if (!sampler->stopped && sampler->pid && proc_has_exited(sampler->pid, false))
		TRY(sampler_stop(sampler));
	live_collect(sampler->live);
	return NULL;
}

static void sampler_describe(struct tacho_samples *samples)
{
	struct losses losses =
		live_losses(CONTAINER_OF(samples, struct tacho_sampler, samples)->live);

	losses_describe(&losses, samples->session->quality.samples, samples->notes);
}

static struct error *sampler_plan(struct request *request, const char *events,
				  const struct tacho_sampler_options *options)
{
	struct sampling_options sampling = {
		.frequency = options->frequency,
		.period = options->period,
		.call_graph.mode =
			options->flags & TACHO_STACKS ? CALL_GRAPH_UNWIND : CALL_GRAPH_NONE,
		.cpu = true,
	};

	TRY(flags_check(options->flags, TACHO_STACKS | TACHO_LINES));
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
	/* A library should start few threads: the host's unwinds, when it asks for samples. */
	const struct session_options reading = { .objects.live = true, .threads = 1 };
	struct tacho_sampler_options options = { 0 };

	TRY(options_take(&options, sizeof(options), given));
	TRY(sampler_plan(&sampler->request, events, &options));
	sampler->pid = options.pid;
	sampler->samples.with_lines = options.flags & TACHO_LINES;
	TRY(live_open(&sampler->request.plan, &(struct live_options){ 0 }, &sampler->live));
	TRY(session_open(live_source(sampler->live), &reading, &sampler->samples.session));
	TRY(live_start(sampler->live, sampler->samples.session->objects));
	/* Only now, or a program that samples itself would see us read its binaries. */
	return live_switch(sampler->live, NULL, true);
}

struct tacho_error *tacho_sampler_open(const char *events,
				       const struct tacho_sampler_options *options,
				       struct tacho_sampler **sampler)
{
	static const struct samples_origin origin = { .refill = sampler_refill,
						      .describe = sampler_describe };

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
	return live_fd(sampler->live);
}

struct tacho_samples *tacho_sampler_samples(struct tacho_sampler *sampler)
{
	return &sampler->samples;
}

const struct tacho_losses *tacho_sampler_losses(struct tacho_sampler *sampler)
{
	struct losses losses = live_losses(sampler->live);
	const uint64_t *of = losses.of;

	sampler->losses = (struct tacho_losses){
		.samples = of[LOSS_SAMPLES_IN_RING] + of[LOSS_SAMPLES_IN_QUEUE] +
			   of[LOSS_SAMPLES_IN_HARDWARE] + of[LOSS_SAMPLES_IN_TIMER],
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
		error_free(live_stop(sampler->live, 0));
	samples_free(&sampler->samples);
	live_close(sampler->live);
	request_free(&sampler->request);
	free(sampler);
}
