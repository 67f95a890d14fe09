#include "live/profiler.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "capture/sample/prompt.h"
#include "capture/sample/ring_sizes.h"
#include "capture/sample/sampling.h"
#include "kernel/topology.h"
#include "live/call_copier.h"
#include "live/live_source.h"
#include "live/prompt_walk.h"
#include "live/tracing_data.h"
#include "live/wait_capture.h"
#include "session/stages/vanished.h"

#define FLUSH_PERIOD (100 * MILLISECOND)

enum {
	MIN_QUEUE = 128 << 20,
	/* Bytes of records between two ITEM_PAUSEs, unless the consumer wants fewer. */
	USUAL_ALLOWANCE = 4 << 20,
	/* How far a generation may outgrow what it began with, besides a quarter of that. */
	GENERATION_GROWTH = 6 << 20,
};

struct profiler_state {
	struct profiler profiler;
	const struct plan *plan;
	struct wait_capture waits;
	struct sampler *sampler;
	struct id_remap id_remap;
	struct live_source live;
	struct prompt_walk walk;
	struct call_copier copier;
	int ready; /* an eventfd */
	unsigned threads; /* as in struct capture_tuning */
	bool keeps_interpreter;
	bool is_stopped;
	bool is_reading; /* the last item was neither a pause nor a wait */
	uint64_t polled_at;
	uint64_t described_at; /* when the target's tasks had been read from /proc */
	uint64_t generation_size; /* when it began, or 0 before that is known */
};

static struct profiler_state *state_of(const struct profiler *profiler)
{
	return CONTAINER_OF(profiler, struct profiler_state, profiler);
}

static size_t ring_size_enough(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->attr.sample_stack_user > RING_ENOUGH / 8)
			return RING_ENOUGH_FOR_STACKS;
	}
	return RING_ENOUGH;
}

static struct error *sampler_open_sized(struct plan *plan, size_t chosen, struct sampler **sampler)
{
	AUTO_NUMBER_SET struct number_set places = { 0 };

	TRY(plan->target->per_thread ? target_threads(plan->target, &places) :
				       topology_online_cpus(&places));
	struct sampler_options options = {
		.ring_size = chosen ?: sampling_ring_size(plan, places.numbers.count),
		.ring_size_enough = chosen ?: ring_size_enough(plan),
		.sideband_ring_size = MAX(chosen / 4, SIDEBAND_RING_USUAL),
	};
	TRY(sampler_open(plan, &options, sampler));
	/* Only mapping the rings tells how much locked memory is left for them. */
	options.ring_size = sampler_ring_size(*sampler);
	if (!sampling_fit_stacks(plan, options.ring_size))
		return NULL;
	sampler_close(TAKE(*sampler));
	return sampler_open(plan, &options, sampler);
}

/* The queue must take in every ring at once with no sign of pressure. */
static size_t queue_limit(const struct sampler *sampler)
{
	struct sampler_rings rings = sampler_rings(sampler);
	size_t total = 0;

	for (size_t i = 0; i < rings.count; i++)
		total += rings.items[i]->ring.size;
	return MAX(2 * total, MIN_QUEUE);
}

static unsigned copying_threads(const struct profiler_state *state, unsigned chosen)
{
	struct sampler_rings rings = sampler_rings(state->sampler);
	size_t on_cpus = 0;

	for (size_t i = 0; i < rings.count; i++)
		on_cpus += rings.items[i]->use == RING_SAMPLES && rings.items[i]->cpu >= 0;
	vector_each(planned, &state->plan->events) {
		if (planned->attr.sample_stack_user)
			return chosen ?: stack_copier_threads_for(on_cpus);
	}
	return 1;
}

static struct error *capture_open(struct profiler_state *state, struct plan *plan,
				  const struct capture_tuning *tuning)
{
	struct live_source *live = &state->live;
	/* Its readers keep time by a clock that a hardware trace cannot have. */
	bool reads_promptly = !plan->aux.event && prompt_configure(plan);
	struct prompt_work *call_work = call_copier_configure(&state->copier, plan);

	live->not_synthesized = tuning->not_synthesized;
	live->source.misses_forks = target_has_tasks(plan->target) &&
				    plan->target->kind != TARGET_COMMAND &&
				    !(live->not_synthesized & SYNTHESIS_TASKS);
	live->early_pin.cmdlines = tuning->cmdlines;
	TRY(sampler_open_sized(plan, tuning->ring_size, &state->sampler));
	TRY(id_remap_open(&state->id_remap, plan, sampler_ids(state->sampler), &live->recording));
	struct drain_options options = {
		.sampler = state->sampler,
		.plan = plan,
		.id_remap = &state->id_remap,
		.queue = &live->queue,
		.express = &live->early_pin.queue,
		.prompt_work = reads_promptly ? &state->walk.work : NULL,
		.call_work = call_work,
		.waits = plan_find(plan, ROLE_OFF_CPU) == NO_ID ? NULL : &state->waits.tap,
		.queue_limit = queue_limit(state->sampler),
		.copying_threads = copying_threads(state, tuning->threads),
		.flush_period = tuning->flush_period ?: FLUSH_PERIOD,
		.realtime_priority = tuning->realtime_priority,
		.ready = state->ready,
	};
	return drain_open(&options, &live->drain);
}

/* Without stacks, handing a batch to a worker would cost more than the work in it. */
static bool has_stacks(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	}
	return false;
}

struct error *profiler_open(struct plan *plan, const struct profiler_options *options,
			    struct profiler **result)
{
	struct profiler_state *state = calloc(1, sizeof(*state));

	TRY_ALLOCATE(state);
	AUTO(profiler_close) struct profiler *profiler = &state->profiler;
	state->plan = plan;
	state->walk = prompt_walk_make();
	state->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (state->ready < 0)
		return error_system(errno, "cannot make an eventfd");
	TRY(live_source_init(&state->live));
	state->threads = options->tuning.threads;
	state->copier.pointees = options->tuning.pointees;
	state->keeps_interpreter = options->tuning.keeps_interpreter;
	TRY(capture_open(state, plan, &options->tuning));
	profiler->recording = &state->live.recording;
	profiler->fd = state->ready;
	profiler->aux_rings = sampler_aux_rings(state->sampler);
	TRY(tracing_data_gather(&state->live.recording, options->events));
	TRY(wait_capture_open(&state->waits, plan, state->sampler, &state->live));
	*result = TAKE(profiler);
	return NULL;
}

/*
 * Events on whole CPUs would sample the synthesis, so they wait for it. The sideband cannot wait:
 * it reports what changes while /proc is read.
 */
static struct error *capture_start(struct profiler_state *state)
{
	const struct plan *plan = state->plan;
	bool waits = !target_has_tasks(plan->target) && !plan->options.start_disabled;

	if (waits)
		TRY(drain_switch(state->live.drain, NULL, false));
	TRY(drain_start(state->live.drain));
	TRY(live_source_synthesize(&state->live, plan));
	state->described_at = plan_now(plan);
	return waits ? drain_switch(state->live.drain, NULL, true) : NULL;
}

struct error *profiler_start(struct profiler *profiler, const struct session_options *wanted)
{
	struct profiler_state *state = state_of(profiler);
	const struct plan *plan = state->plan;
	struct session_options options = *wanted;

	options.objects.live = true;
	options.keeps_interpreter = state->keeps_interpreter;
	if (!has_stacks(plan) || options.skip_stacks)
		options.threads = 1;
	options.threads = state->threads ?: options.threads;
	TRY(session_open(&state->live.source, &options, &profiler->session));
	TRY(call_copier_start(&state->copier, profiler->session));
	TRY(wait_capture_add_stage(&state->waits, profiler->session));
	if (state->live.source.misses_forks)
		TRY(vanished_add_stage(profiler->session, &state->described_at));
	state->walk.watch = profiler->session->watch;
	state->live.early_pin.objects = profiler->session->objects;
	uint64_t time = plan_now(plan);
	TRY(capture_start(state));
	TRY(wait_capture_start(&state->waits, &state->walk));
	eventfd_write(state->ready, 1);
	if (plan->options.start_disabled || plan->target->kind == TARGET_COMMAND)
		return NULL;
	return wait_capture_resume(&state->waits, time);
}

void profiler_collect(struct profiler *profiler)
{
	struct profiler_state *state = state_of(profiler);
	eventfd_t wakes;

	eventfd_read(state->ready, &wakes);
	queue_collect(&state->live.queue);
	/* Also when no record comes, the files of a process that has exited must be closed. */
	if (profiler->session && clock_now() - state->polled_at >= FLUSH_PERIOD / 2) {
		state->polled_at = clock_now();
		object_set_poll(profiler->session->objects);
		queue_trim(&state->live.queue);
	}
	state->live.is_last_collection = state->is_stopped;
}

struct error *profiler_next(struct profiler *profiler, const struct item **item)
{
	/* Not the session's, so that they outlast it. */
	static const struct item pause = { .kind = ITEM_PAUSE }, wait = { .kind = ITEM_WAIT };
	struct profiler_state *state = state_of(profiler);

	if (!state->is_reading)
		state->live.allowance = (int64_t)MIN(profiler->max_bytes ?: USUAL_ALLOWANCE,
						     (uint64_t)USUAL_ALLOWANCE);
	TRY(session_next(profiler->session, item));
	state->is_reading = (*item)->kind != ITEM_WAIT;
	if (!state->is_reading)
		*item = state->live.allowance <= 0 ? &pause : &wait;
	return NULL;
}

static bool has_grown_by(struct profiler *profiler, uint64_t extra, uint64_t growth)
{
	struct profiler_state *state = state_of(profiler);
	uint64_t size = session_size(profiler->session) + extra;

	/* The processes that exist at the start would be in the next generation too. The size falls
	 * when a retired generation is closed. */
	state->generation_size = MIN(state->generation_size ?: size, size);
	return size > state->generation_size + state->generation_size / 4 + growth;
}

bool profiler_is_over_budget(struct profiler *profiler, uint64_t extra)
{
	return has_grown_by(profiler, extra, GENERATION_GROWTH);
}

bool profiler_is_far_over_budget(struct profiler *profiler)
{
	return has_grown_by(profiler, 0, 2 * (uint64_t)GENERATION_GROWTH);
}

struct error *profiler_rotate(struct profiler *profiler, struct session **retired)
{
	struct profiler_state *state = state_of(profiler);
	struct session *old = profiler->session;
	struct error *error = session_rotate(old, &profiler->session);

	if (profiler->session == old)
		return error;
	state->generation_size = 0;
	error = error_first(error, early_pin_forget(&state->live.early_pin, session_time(old)));
	if (retired)
		*retired = old;
	else
		session_close(old);
	return error;
}

struct error *profiler_flush(struct profiler *profiler)
{
	struct profiler_state *state = state_of(profiler);
	uint64_t time = plan_now(state->plan);

	if (state->is_stopped)
		return NULL;
	TRY(drain_snapshot(state->live.drain));
	wait_capture_mark(&state->waits, SOURCE_RECORD_FLUSH, time);
	return NULL;
}

struct error *profiler_switch(struct profiler *profiler, const char *name, bool on)
{
	struct profiler_state *state = state_of(profiler);
	uint64_t time = plan_now(state->plan);

	TRY(drain_switch(state->live.drain, name, on));
	if (!wait_capture_is_named(&state->waits, name))
		return NULL;
	/* Waits count only while measuring is on, so those in progress begin or end here. */
	if (on)
		return wait_capture_resume(&state->waits, time);
	TRY(drain_snapshot(state->live.drain));
	wait_capture_mark(&state->waits, SOURCE_RECORD_PAUSE, time);
	return NULL;
}

struct error *profiler_follow_cpu(struct profiler *profiler, int cpu, bool online)
{
	return drain_follow_cpu(state_of(profiler)->live.drain, cpu, online);
}

struct losses profiler_losses(struct profiler *profiler)
{
	return drain_losses(state_of(profiler)->live.drain);
}

struct error *profiler_stop(struct profiler *profiler, uint64_t command_time)
{
	struct profiler_state *state = state_of(profiler);

	if (state->is_stopped)
		return NULL;
	state->is_stopped = true;
	wait_capture_stop(&state->waits);
	uint64_t time = plan_now(state->plan);
	struct error *error = drain_stop(state->live.drain, command_time);
	wait_capture_mark(&state->waits, SOURCE_RECORD_PAUSE, time);
	eventfd_write(state->ready, 1);
	return error;
}

void profiler_close(struct profiler *profiler)
{
	if (!profiler)
		return;
	struct profiler_state *state = state_of(profiler);

	wait_capture_stop(&state->waits);
	drain_close(state->live.drain);
	wait_capture_free(&state->waits);
	call_copier_free(&state->copier);
	session_close(profiler->session);
	sampler_close(state->sampler);
	cleanup_close(&state->ready);
	id_remap_free(&state->id_remap);
	live_source_free(&state->live);
	free(state);
}
