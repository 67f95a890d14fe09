#include "capture/sample/drain.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/pool.h"
#include "capture/auxtrace/aux_rings.h"
#include "capture/open/dummy.h"
#include "capture/sample/call_readers.h"
#include "capture/sample/coverage.h"
#include "capture/sample/exec_storm.h"
#include "capture/sample/sampling.h"
#include "kernel/scheduling.h"

#define FIRST_WAIT (500 * MICROSECOND)
#define ARMED_WAIT (25 * MILLISECOND)

/* A long pass lets the consumer start on what it has so far. */
enum { RECORDS_BETWEEN_PUBLISHING = 4096, MAX_EXPRESS_BACKLOG = 4 << 20 };
/* A quiet pass, or one in a storm of execs, wakes the consumer once the queue holds this much. */
enum { MAX_UNANNOUNCED = 1 << 20 };

struct drain {
	struct drain_options options;
	pthread_t thread;
	bool is_running;
	int stop, wake; /* eventfds */

	/* Guards the rest, the sampler, and the producing end of both queues. */
	pthread_mutex_t lock;
	struct merge merge;
	struct backpressure backpressure;
	struct coverage coverage;
	struct prompt prompt;
	struct call_readers call_readers;
	struct overwrite overwrite;
	struct exec_storm storm;
	uint64_t program_started; /* the time of the last exec, or of the start */
	size_t rings_known;
	size_t unpublished;
	bool has_unannounced; /* records were published, and the consumer was not woken */
	uint64_t gap_end; /* of the last gap in the sideband */
	uint64_t reported_drops; /* LOSS_TASKS_IN_QUEUE as of that gap */
};

static void drain_publish_quietly(struct drain *drain)
{
	stack_copier_flush(&drain->backpressure.copier);
	drain->has_unannounced |= queue_publish(drain->options.queue);
	drain->has_unannounced |= queue_publish(drain->options.express);
	drain->unpublished = 0;
}

static void drain_publish(struct drain *drain)
{
	drain_publish_quietly(drain);
	if (drain->has_unannounced)
		eventfd_write(drain->options.ready, 1);
	drain->has_unannounced = false;
}

static void gap_add(void *context, uint64_t until)
{
	struct drain *drain = context;
	struct {
		struct record header;
		uint64_t until;
	} gap = { { .type = SOURCE_RECORD_GAP, .size = sizeof(gap) }, until };

	drain->gap_end = MAX(drain->gap_end, until);
	queue_add(
		drain->options.queue,
		&(struct source_record){ .record = &gap.header, .time = drain->backpressure.time });
}

/* While the queue drops sideband it takes no samples, so the gap can wait until it has room. */
static void drops_report(struct drain *drain, uint64_t time)
{
	uint64_t drops = drain->backpressure.losses.of[LOSS_TASKS_IN_QUEUE];

	if (drops == drain->reported_drops ||
	    queue_backlog(drain->options.queue) >= drain->backpressure.limit)
		return;
	drain->reported_drops = drops;
	gap_add(drain, time);
}

static bool is_express(const struct record *record)
{
	return (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) ||
	       (record->type == PERF_RECORD_MMAP2 && !(record->misc & PERF_RECORD_MISC_MMAP_DATA));
}

static void record_take_promptly(struct drain *drain, const struct record *record,
				 const struct sample_id *sample_id)
{
	struct backpressure *backpressure = &drain->backpressure;
	struct prompt_result result;

	if (record->type != PERF_RECORD_SAMPLE)
		prompt_see_record(&drain->prompt, record, sample_id);
	else if (call_readers_result(&drain->call_readers, drain->merge.ring, record, sample_id,
				     &result) ||
		 prompt_result_of(&drain->prompt, drain->merge.ring, record, sample_id, &result))
		backpressure->chain = result.chain;
	coverage_add(&drain->coverage, record, sample_id);
	backpressure->chain.size = 0;
	if (backpressure->chain_copy)
		prompt_await_verdict(&drain->prompt, &result, TAKE(backpressure->chain_copy));
}

static void stacks_flush_if_due(struct drain *drain)
{
	if (LIKELY(!stack_copier_is_full(&drain->backpressure.copier)))
		return;
	stack_copier_flush(&drain->backpressure.copier);
	if (!drain->prompt.pending.count)
		drain_publish(drain);
}

static void record_take(void *context, const struct record *record,
			const struct sample_id *sample_id)
{
	struct drain *drain = context;

	stacks_flush_if_due(drain);
	drain->backpressure.copier.ring = drain->merge.ring;
	drops_report(drain, sample_id->time);
	if (drain->options.waits &&
	    wait_tap_take(drain->options.waits, &drain->backpressure, record, sample_id))
		return;
	if (record->type != PERF_RECORD_SAMPLE)
		exec_storm_see(&drain->storm, record, sample_id->time);
	if (is_express(record) && queue_backlog(drain->options.express) < MAX_EXPRESS_BACKLOG)
		queue_add(drain->options.express,
			  &(struct source_record){ .record = record, .time = sample_id->time });
	if (drain->options.plan->overwrites)
		overwrite_hold(&drain->overwrite, record, sample_id);
	else if (UNLIKELY(drain->prompt.armed || drain->call_readers.work))
		record_take_promptly(drain, record, sample_id);
	else
		coverage_add(&drain->coverage, record, sample_id);
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		drain->program_started = sample_id->time;
	if (++drain->unpublished >= RECORDS_BETWEEN_PUBLISHING && !drain->prompt.pending.count)
		drain_publish(drain);
}

static struct error *rings_follow(struct drain *drain)
{
	struct sampler_rings rings = sampler_rings(drain->options.sampler);

	TRY(id_remap_follow(drain->options.id_remap, sampler_ids(drain->options.sampler)));
	TRY(coverage_follow(&drain->coverage));
	TRY(call_readers_follow(&drain->call_readers, drain->options.sampler));
	for (; drain->rings_known < rings.count; drain->rings_known++) {
		struct sampler_ring *ring = rings.items[drain->rings_known];

		if (ring->use != RING_OVERWRITTEN)
			TRY(merge_add_ring(&drain->merge, &ring->ring, ring->use == RING_SIDEBAND));
	}
	return NULL;
}

struct error *drain_open(const struct drain_options *options, struct drain **result)
{
	const struct planned_event *events = options->plan->events.items;
	const struct event_attr *sideband = &events[plan_find(options->plan, ROLE_SIDEBAND)].attr;
	struct drain *drain = *result = malloc(sizeof(*drain));

	TRY_ALLOCATE(drain);
	*drain = (struct drain){
		.options = *options,
		.stop = eventfd(0, EFD_CLOEXEC),
		.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.program_started = plan_now(options->plan),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.merge = { .attr = sideband,
			   .take = record_take,
			   .gap = gap_add,
			   .context = drain,
			   .recording = options->id_remap->recording },
		.backpressure = { options->id_remap, options->queue, options->queue_limit },
		.overwrite = { .attr = sideband, .backpressure = &drain->backpressure },
	};
	coverage_init(&drain->coverage, options->plan, options->sampler, &drain->backpressure);
	drain->prompt = (struct prompt){ options->plan, options->sampler, options->id_remap,
					 options->prompt_work, drain->wake };
	drain->coverage.copies.prompt = &drain->prompt;
	if (drain->stop < 0 || drain->wake < 0)
		return error_system(errno, "cannot make an eventfd");
	return rings_follow(drain);
}

static struct error *thread_make_realtime(pthread_t thread, int priority)
{
	int number = pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ priority });

	if (!number)
		return NULL;
	return error_hint(error_system(number, "cannot take real-time priority %d", priority),
			  "it needs CAP_SYS_NICE, or a limit of at least that in 'ulimit -r'");
}

/* A reading may have ended after the pass began. The switches up to its end are then in the next.
 */
static void rings_merge(struct drain *drain)
{
	enum { MAX_PASSES = 4 };
	uint64_t time;
	int passes = 0;

	do {
		time = plan_now(drain->options.plan);
		merge_pass(&drain->merge);
		stack_copier_flush(&drain->backpressure.copier);
	} while (prompt_judge(&drain->prompt, time, ++passes == MAX_PASSES));
}

/*
 * A stack that is too deep for its copy is cut until the consumer has seen one, so the first
 * samples of a program are passed on at once. A ring that has a reader does not wake this thread.
 */
static uint64_t prompt_wait(struct drain *drain, uint64_t time)
{
	size_t armed = drain->prompt.armed;

	prompt_disarm(&drain->prompt, false);
	if (drain->prompt.armed != armed)
		timer_copies_follow_prompt(&drain->coverage.copies);
	if (!drain->prompt.work)
		return UINT64_MAX;

	uint64_t wait = MAX((time - MIN(time, drain->program_started)) / 8, FIRST_WAIT);

	return drain->prompt.armed ? MIN(wait, ARMED_WAIT) : wait;
}

/* What should end the wait for the next pass. */
struct next_pass {
	uint64_t within; /* nanoseconds */
	bool at_sideband;
};

static struct next_pass pass_run(struct drain *drain, bool is_quiet)
{
	pthread_mutex_lock(&drain->lock);
	uint64_t time = plan_now(drain->options.plan);

	rings_merge(drain);
	uint64_t wait = coverage_advance(&drain->coverage, time) ?: UINT64_MAX;
	uint64_t prompt = prompt_wait(drain, time);
	if (drain->options.waits)
		wait_sparing_advance(&drain->options.waits->sparing, time);
	if (aux_rings_pass(sampler_aux_rings(drain->options.sampler)))
		eventfd_write(drain->options.ready, 1);
	overwrite_trim(&drain->overwrite);
	if (queue_backlog(drain->options.queue) < drain->backpressure.limit)
		backpressure_report_drops(&drain->backpressure);
	if ((is_quiet || exec_storm_spares_consumer(&drain->storm, time)) &&
	    queue_backlog(drain->options.queue) < MAX_UNANNOUNCED)
		drain_publish_quietly(drain);
	else
		drain_publish(drain);
	bool is_polled = exec_storm_is_on(&drain->storm, time);
	bool is_due = sampler_poll_sideband(drain->options.sampler, is_polled, time) || is_polled;
	pthread_mutex_unlock(&drain->lock);
	return (struct next_pass){ MIN(wait, is_due ? STORM_POLL_PERIOD : prompt), !is_polled };
}

void drain_pass(struct drain *drain)
{
	pass_run(drain, true);
}

static void *drain_run(void *argument)
{
	struct drain *drain = argument;
	enum { STOP, WAKE, SAMPLES, SIDEBAND };
	struct pollfd watched[] = {
		[STOP] = { drain->stop, POLLIN },
		[WAKE] = { drain->wake, POLLIN },
		[SAMPLES] = { sampler_fd(drain->options.sampler), POLLIN },
		[SIDEBAND] = { sampler_sideband_fd(drain->options.sampler), POLLIN },
	};
	uint64_t period = drain->options.flush_period, flush_due = clock_now() + period;
	struct next_pass next = { FIRST_WAIT, true };

	/* The rings fill while this thread waits for a CPU. */
	if (!drain->options.realtime_priority)
		thread_raise_priority();
	pthread_mutex_lock(&drain->lock);
	stack_copier_start(&drain->backpressure.copier, drain->options.copying_threads);
	pthread_mutex_unlock(&drain->lock);
	while (!watched[STOP].revents) {
		uint64_t now = clock_now();

		if (now >= flush_due) {
			eventfd_write(drain->options.ready, 1);
			flush_due = now + period;
		}
		struct timespec left = time_to_timespec(MIN(flush_due - now, next.within));
		size_t count = next.at_sideband ? COUNT_OF(watched) : SIDEBAND;

		ppoll(watched, count, &left, NULL);
		if (watched[WAKE].revents)
			eventfd_read(drain->wake, &(eventfd_t){ 0 });
		for (size_t i = SAMPLES; i < count; i++) {
			if (watched[i].revents)
				rings_rearm(watched[i].fd);
		}
		next = pass_run(drain, false);
	}
	return NULL;
}

static struct error *thread_begin(struct drain *drain)
{
	int priority = drain->options.realtime_priority;

	drain->call_readers = (struct call_readers){ drain->options.id_remap,
						     drain->options.call_work, drain->wake };
	TRY(call_readers_follow(&drain->call_readers, drain->options.sampler));
	TRY(thread_start(&drain->thread, drain_run, drain));
	drain->is_running = true;
	return priority ? thread_make_realtime(drain->thread, priority) : NULL;
}

/* The lock keeps the thread from starting others until it has the priority that they inherit. */
struct error *drain_start(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	struct error *error = thread_begin(drain) ?: sampler_start(drain->options.sampler);
	pthread_mutex_unlock(&drain->lock);
	return error;
}

struct error *drain_switch(struct drain *drain, const char *name, bool on)
{
	pthread_mutex_lock(&drain->lock);
	uint64_t time = plan_now(drain->options.plan);
	struct error *error = sampler_switch(drain->options.sampler, name, on);
	if (!on)
		rings_merge(drain);
	coverage_switch(&drain->coverage, name, on, time);
	if (drain->options.waits)
		wait_sparing_follow(&drain->options.waits->sparing, name, on);
	pthread_mutex_unlock(&drain->lock);
	return error;
}

void drain_read_promptly(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	size_t armed = drain->prompt.armed;

	prompt_arm(&drain->prompt);
	if (drain->prompt.armed != armed) {
		timer_copies_follow_prompt(&drain->coverage.copies);
		eventfd_write(drain->wake, 1);
	}
	pthread_mutex_unlock(&drain->lock);
}

void drain_insert(struct drain *drain, struct bytes records, const struct recorded_event *event,
		  uint64_t time)
{
	struct source_record inserted = { .event = event, .time = time };

	pthread_mutex_lock(&drain->lock);
	for (size_t at = 0; at < records.size; at += live_record_size(inserted.record)) {
		inserted.record = (const struct record *)(records.data + at);
		queue_add(drain->options.queue, &inserted);
	}
	drain_publish_quietly(drain);
	pthread_mutex_unlock(&drain->lock);
}

void drain_announce(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain_publish(drain);
	pthread_mutex_unlock(&drain->lock);
}

struct error *drain_follow_cpu(struct drain *drain, int cpu, bool online)
{
	pthread_mutex_lock(&drain->lock);
	/* A whole CPU's events die with it. The next deep stack arms their successors. */
	prompt_disarm(&drain->prompt, true);
	timer_copies_follow_prompt(&drain->coverage.copies);
	struct error *error = sampler_follow_cpu(drain->options.sampler, cpu, online);
	error = error_first(error, rings_follow(drain));
	pthread_mutex_unlock(&drain->lock);
	return error;
}

struct error *drain_snapshot(struct drain *drain)
{
	struct error *error = NULL;

	pthread_mutex_lock(&drain->lock);
	if (drain->options.plan->overwrites)
		error = sampler_snapshot(drain->options.sampler, overwrite_add_sample,
					 &drain->overwrite);
	error = error_first(error, aux_rings_flush(sampler_aux_rings(drain->options.sampler)));
	rings_merge(drain);
	overwrite_release(&drain->overwrite);
	backpressure_report_drops(&drain->backpressure);
	drain_publish(drain);
	pthread_mutex_unlock(&drain->lock);
	return error;
}

static bool rings_may_hide_loss(const struct drain *drain)
{
	struct sampler_rings rings = sampler_rings(drain->options.sampler);

	for (size_t i = 0; i < rings.count; i++) {
		if (rings.items[i]->use != RING_SIDEBAND && rings.items[i]->ring.may_hide_loss)
			return true;
	}
	return false;
}

/*
 * The kernel reports a loss only with the next record that fits, so only PERF_FORMAT_LOST counts
 * the last losses. New kernels add the ticks that a clock's timer missed.
 */
static struct losses losses_read(const struct drain *drain)
{
	const struct plan *plan = drain->options.plan;
	uint32_t sideband = plan_find(plan, ROLE_SIDEBAND);
	struct losses losses = drain->backpressure.losses;
	uint64_t all = 0, timed = 0, lost;

	for (uint32_t event = 0; event < sideband; event++) {
		if (!sampler_lost(drain->options.sampler, event, &lost))
			continue;
		all += lost;
		timed += attr_is_clock(&plan->events.items[event].attr) ? lost : 0;
	}
	losses.thinned_tasks = drain->coverage.fast.thinned_tasks;
	losses.cpu_time = drain->coverage.ledger.cpu_time;
	uint64_t unreported = all - MIN(all, losses.of[LOSS_SAMPLES_IN_RING]);
	uint64_t missed = rings_may_hide_loss(drain) ? 0 : MIN(unreported, timed);
	losses.of[LOSS_SAMPLES_IN_TIMER] = missed;
	losses.of[LOSS_SAMPLES_IN_RING] += unreported - missed;
	if (sampler_lost(drain->options.sampler, sideband, &lost))
		losses.of[LOSS_TASKS_IN_RING] = MAX(losses.of[LOSS_TASKS_IN_RING], lost);
	return losses;
}

bool drain_has_gap_since(struct drain *drain, uint64_t time)
{
	pthread_mutex_lock(&drain->lock);
	bool has_gap = drain->gap_end > time ||
		       drain->reported_drops != drain->backpressure.losses.of[LOSS_TASKS_IN_QUEUE];
	pthread_mutex_unlock(&drain->lock);
	return has_gap;
}

struct losses drain_losses(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	struct losses losses = losses_read(drain);
	pthread_mutex_unlock(&drain->lock);
	return losses;
}

/* As perf does, for the readers that look for a total for each event. */
static void last_losses_report(struct drain *drain)
{
	uint32_t sideband = plan_find(drain->options.plan, ROLE_SIDEBAND);
	uint64_t reported = drain->backpressure.losses.of[LOSS_TASKS_IN_RING], lost;

	for (uint32_t event = 0; event < sideband; event++) {
		if (sampler_lost(drain->options.sampler, event, &lost))
			backpressure_report_loss(&drain->backpressure, PERF_RECORD_LOST_SAMPLES,
						 event, lost);
	}
	if (sampler_lost(drain->options.sampler, sideband, &lost) && lost > reported)
		backpressure_report_loss(&drain->backpressure, PERF_RECORD_LOST, 0,
					 lost - reported);
	drain_publish(drain);
}

static void thread_end(struct drain *drain)
{
	if (!drain->is_running)
		return;
	eventfd_write(drain->stop, 1);
	pthread_join(drain->thread, NULL);
	drain->is_running = false;
}

struct error *drain_stop(struct drain *drain, uint64_t command_time)
{
	pthread_mutex_lock(&drain->lock);
	uint64_t time = plan_now(drain->options.plan);
	struct error *error = sampler_stop(drain->options.sampler);
	if (drain->options.waits)
		wait_sparing_follow(&drain->options.waits->sparing, NULL, false);
	rings_merge(drain);
	coverage_finish(&drain->coverage, time, command_time);
	pthread_mutex_unlock(&drain->lock);
	thread_end(drain);
	error = error_first(error, drain_snapshot(drain));
	last_losses_report(drain);
	return error;
}

void drain_close(struct drain *drain)
{
	if (!drain)
		return;
	thread_end(drain);
	prompt_free(&drain->prompt);
	call_readers_free(&drain->call_readers);
	cleanup_close(&drain->stop);
	cleanup_close(&drain->wake);
	merge_free(&drain->merge);
	coverage_free(&drain->coverage);
	backpressure_free(&drain->backpressure);
	overwrite_free(&drain->overwrite);
	exec_storm_free(&drain->storm);
	free(drain);
}
