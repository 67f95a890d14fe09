#include "capture/sample/prompt_reader.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/pool.h"
#include "kernel/scheduling.h"

/* The thread of an older sample has almost surely run again. */
#define MAX_SAMPLE_AGE (20 * MILLISECOND)
/* The drain waits for the reader only until a sample is this old. */
#define MAX_DRAIN_WAIT (2 * MILLISECOND)
/*
 * Without real-time priority, the shorter its time slice the more surely the reader preempts. But
 * at the end of the slice the thread runs again. Both are shorter than the kernel's default.
 */
#define SHORT_SLICE (100 * MICROSECOND)
#define LONG_SLICE (500 * MICROSECOND)
#define LONG_READING (250 * MICROSECOND)

enum { MAX_RESULT_BYTES = 16 << 20 };

struct prompt_reader {
	struct prompt_reader_options options;
	int32_t clock;
	pthread_t thread;
	sem_t started;
	int tid;
	atomic_bool must_end;
	_Atomic uint64_t position; /* in the ring: every sample before it has been dealt with */
	_Atomic uint64_t idle_samples;

	pthread_mutex_t lock; /* guards the next two */
	struct id_map event_by_id;
	struct output results; /* each a struct prompt_result, followed by its chain */

	/* The drain's. */
	struct output taken;
	size_t taken_at;

	/* The thread's. */
	bool is_realtime;
	uint64_t asleep_since, woke_at, slice, usual_reading;
	void *work_state;
	struct output chain;
	uint64_t wrapped[RECORD_MAX_BYTES / sizeof(uint64_t)];
};

static const struct event_attr *attr_of(struct prompt_reader *reader, const struct record *record)
{
	uint64_t id = *(const uint64_t *)(record + 1);

	pthread_mutex_lock(&reader->lock);
	uint32_t index = id_map_get(&reader->event_by_id, id);
	pthread_mutex_unlock(&reader->lock);
	return index == NO_ID ? NULL : &reader->options.recording->events.items[index]->attr;
}

/* A real-time thread must not wait for tacho, so the reader has the lowest such priority. */
static enum preemption preemption_of(const struct prompt_reader *reader,
				     const struct sample_id *sample)
{
	if (thread_is_realtime(sample->tid))
		return PREEMPTION_NEVER;
	/* While the reader is awake it may wait for a lock, and then a sample wakes nothing. */
	bool woke_reader = reader->asleep_since < sample->time && sample->time < reader->woke_at;

	return reader->is_realtime && woke_reader ? PREEMPTION_SURE : PREEMPTION_LIKELY;
}

static void sample_read(struct prompt_reader *reader, const struct record *record,
			uint64_t position)
{
	const struct event_attr *attr = attr_of(reader, record);
	struct prompt_work *work = reader->options.work;
	struct sample sample;

	if (!attr || !sample_decode(record, attr, &sample) ||
	    sample.sample_id.time + MAX_SAMPLE_AGE < clock_read(reader->clock))
		return;
	reader->chain.size = 0;
	uint64_t began_at = clock_now();
	uint64_t read_at = work->read(work, &reader->work_state, &sample, &reader->chain);
	reader->idle_samples = reader->chain.size ? 0 : reader->idle_samples + 1;
	if (!reader->chain.size || reader->chain.failure ||
	    ring_has_given_back(reader->options.ring, position))
		return;
	reader->usual_reading =
		(15 * reader->usual_reading + MIN(read_at - began_at, LONG_SLICE)) / 16;

	uint64_t age = clock_now() - read_at;
	struct prompt_result result = {
		.tid = sample.sample_id.tid,
		.time = sample.sample_id.time,
		.read_at = clock_read(reader->clock) - age,
		.preemption = preemption_of(reader, &sample.sample_id),
		.in_user_space =
			(sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
		.chain.size = reader->chain.size,
	};
	pthread_mutex_lock(&reader->lock);
	if (reader->results.size < MAX_RESULT_BYTES) {
		output_bytes(&reader->results, &result, sizeof(result));
		output_bytes(&reader->results, reader->chain.data, reader->chain.size);
	}
	pthread_mutex_unlock(&reader->lock);
}

static void ring_read(struct prompt_reader *reader)
{
	const struct ring *ring = reader->options.ring;
	uint64_t position = reader->position;

	for (const struct record *record;
	     (record = ring_look_ahead(ring, &position, reader->wrapped));) {
		uint64_t start = position - record->size;

		if (record->type == PERF_RECORD_SAMPLE)
			sample_read(reader, record, start);
		reader->position = position;
	}
	reader->position = position;
	if (ring_is_half_full(ring))
		eventfd_write(reader->options.drain_wake, 1);
}

static void slice_fit(struct prompt_reader *reader)
{
	uint64_t slice = reader->usual_reading > LONG_READING ? LONG_SLICE : SHORT_SLICE;

	if (slice != reader->slice && !reader->is_realtime)
		reader->is_realtime = thread_preempt_at_wake(slice);
	reader->slice = slice;
}

static void *reader_run(void *argument)
{
	struct prompt_reader *reader = argument;
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGIO);
	reader->tid = gettid();
	sem_post(&reader->started);
	for (bool is_bound = false; !reader->must_end;) {
		slice_fit(reader);
		/* The kernel unbinds a thread whose CPU goes offline. */
		if (!is_bound || sched_getcpu() != reader->options.cpu)
			is_bound = thread_bind(reader->options.cpu);
		reader->asleep_since = is_bound ? clock_read(reader->clock) : UINT64_MAX;
		if (sigwaitinfo(&wake, NULL) != SIGIO || reader->must_end)
			continue;
		reader->woke_at = clock_read(reader->clock);
		ring_read(reader);
	}
	return NULL;
}

struct error *prompt_reader_open(const struct prompt_reader_options *options,
				 struct prompt_reader **result)
{
	AUTO_FREE struct prompt_reader *reader = calloc(1, sizeof(*reader));

	TRY_ALLOCATE(reader);
	reader->options = *options;
	reader->clock = options->recording->events.items[0]->attr.clockid;
	pthread_mutex_init(&reader->lock, NULL);
	sem_init(&reader->started, 0, 0);
	TRY(thread_start(&reader->thread, reader_run, reader));
	while (sem_wait(&reader->started) != 0)
		continue;
	*result = TAKE(reader);
	return NULL;
}

/*
 * O_ASYNC makes the kernel signal each overflow of an event, and of all that inherit it. Unlike the
 * attr's wakeup_events it can be changed at any time, so other recordings pay nothing for it.
 */
void prompt_reader_follow(struct prompt_reader *reader, int fd, uint64_t id, uint32_t index,
			  bool on)
{
	pthread_mutex_lock(&reader->lock);
	if (on)
		error_discard(id_map_set(&reader->event_by_id, id, index));
	else
		id_map_remove(&reader->event_by_id, id);
	pthread_mutex_unlock(&reader->lock);
	reader->idle_samples = 0;
	if (fd >= 0 &&
	    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, reader->tid }) == 0)
		fcntl(fd, F_SETFL, on ? O_ASYNC : 0);
}

uint64_t prompt_reader_idle_samples(struct prompt_reader *reader)
{
	return reader->idle_samples;
}

/* Gives false if the reader has no more for now. */
static bool results_take(struct prompt_reader *reader)
{
	struct output used = reader->taken;

	if (reader->taken_at < used.size)
		return true;
	used.size = reader->taken_at = 0;
	pthread_mutex_lock(&reader->lock);
	reader->taken = reader->results;
	reader->results = used;
	pthread_mutex_unlock(&reader->lock);
	if (reader->taken.failure) {
		output_free(&reader->taken);
		reader->taken = (struct output){ 0 };
	}
	return reader->taken.size > 0;
}

bool prompt_reader_result(struct prompt_reader *reader, const struct sample_id *sample,
			  uint64_t position, struct prompt_result *result)
{
	enum { PAUSE_US = 20 };

	while (reader->position < position &&
	       clock_read(reader->clock) < sample->time + MAX_DRAIN_WAIT)
		usleep(PAUSE_US);
	while (results_take(reader)) {
		const uint8_t *next = (const uint8_t *)reader->taken.data + reader->taken_at;

		memcpy(result, next, sizeof(*result));
		if (result->time > sample->time)
			return false;
		result->chain.data = next + sizeof(*result);
		reader->taken_at += sizeof(*result) + result->chain.size;
		if (result->time == sample->time && result->tid == sample->tid)
			return true;
	}
	return false;
}

void prompt_reader_close(struct prompt_reader *reader)
{
	if (!reader)
		return;
	reader->must_end = true;
	pthread_kill(reader->thread, SIGIO);
	pthread_join(reader->thread, NULL);
	if (reader->work_state)
		reader->options.work->free_state(reader->work_state);
	id_map_free(&reader->event_by_id);
	output_free(&reader->results);
	output_free(&reader->taken);
	output_free(&reader->chain);
	free(reader);
}
