#include "live/wait_watcher.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/pool.h"
#include "kernel/blocked.h"
#include "kernel/cpu_limit.h"
#include "kernel/scheduling.h"
#include "live/wait_look.h"
#include "wire/wait_records.h"

/* Between rounds while threads switch: when looks give the stacks, and when samples do. */
#define ROUND_FOR_STACKS MILLISECOND
#define ROUND_FOR_FACTS (4 * MILLISECOND)
#define LONGEST_ROUND (10 * MILLISECOND)
/* A younger wait would most likely end during the look. */
#define YOUNGEST_WAIT (200 * MICROSECOND)
#define MIN_LOOK_PERIOD (10 * MILLISECOND)
#define MAX_LOOK_PERIOD (500 * MILLISECOND)
#define DELAY_PERIOD (4 * MILLISECOND)
#define LIMIT_PERIOD (50 * MILLISECOND)
/* The kernel counts a throttle when its period ends, and no period is longer than this. */
#define THROTTLE_MEMORY SECOND

enum {
	MAX_READS_A_ROUND = 32,
	/* A round is followed by a rest of this many times its CPU time. */
	REST_FACTOR = 4,
	MAX_LOOKS_FOR_A_STACK = 4,
};

struct watched_thread {
	struct thread_switch last;
	uint64_t look_due, delay_read_at;
	bool needs_delay; /* it has run since its delay was read */
	/* Of its current wait. */
	unsigned looks;
	enum wait_kind kind;
	uint32_t layout; /* that the watch had at the last look */
	/* The main thread keeps these for its process, if it is watched. */
	struct cpu_limit limit;
	uint64_t limit_read_at, throttled_at;
};

struct wait_watcher {
	struct wait_watcher_options options;
	pthread_t thread;
	bool is_running;
	int stop; /* an eventfd */
	int own_pid;

	thread_switches switches;
	VECTOR(struct watched_thread) threads;
	struct id_map thread_by_tid;
	size_t turn; /* the thread with which the next round begins */
	uint64_t switched_at;
	struct output records;
	struct cpu_hierarchy hierarchy;
	struct wait_looker looker;
};

static struct watched_thread *thread_find(const struct wait_watcher *watcher, int32_t tid)
{
	uint32_t index = id_map_get(&watcher->thread_by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &watcher->threads.items[index];
}

static struct error *thread_remove(struct wait_watcher *watcher, struct watched_thread *thread)
{
	const struct watched_thread *last = vector_last(&watcher->threads);

	TRY(id_map_set(&watcher->thread_by_tid, (uint32_t)last->last.tid,
		       (uint32_t)(thread - watcher->threads.items)));
	id_map_remove(&watcher->thread_by_tid, (uint32_t)thread->last.tid);
	*thread = *last;
	watcher->threads.count--;
	return NULL;
}

static struct error *switch_apply(struct wait_watcher *watcher, const struct thread_switch *change)
{
	struct watched_thread *thread = thread_find(watcher, change->tid);

	if (change->change == THREAD_EXITS)
		return thread ? thread_remove(watcher, thread) : NULL;
	if (!thread) {
		TRY(vector_reserve(&watcher->threads, watcher->threads.count + 1));
		TRY(id_map_set(&watcher->thread_by_tid, (uint32_t)change->tid,
			       (uint32_t)watcher->threads.count));
		thread = &watcher->threads.items[watcher->threads.count++];
		*thread = (struct watched_thread){ .needs_delay = true };
	}
	/* What /proc showed at an attach may have been overtaken. */
	if (change->time < thread->last.time)
		return NULL;
	thread->last = *change;
	thread->needs_delay |= change->change == THREAD_RUNS;
	thread->look_due = change->time + YOUNGEST_WAIT;
	thread->looks = 0;
	watcher->switched_at = change->time;
	return NULL;
}

static void records_insert(struct wait_watcher *watcher, const struct recorded_event *event,
			   uint64_t time)
{
	struct output *records = &watcher->records;

	if (records->size && !records->failure) {
		drain_pass(watcher->options.drain);
		drain_insert(watcher->options.drain,
			     (struct bytes){ (const uint8_t *)records->data, records->size }, event,
			     time);
	}
	records->size = 0;
}

/*
 * A wait is looked at again while a lock can change hands, and once the session has told the watch
 * of a runtime or of a deep stack.
 */
static bool look_take(struct wait_watcher *watcher, struct watched_thread *thread, uint64_t now)
{
	struct watch *watch = watcher->options.walk->watch;

	if (thread->last.change != THREAD_BLOCKS || now < thread->look_due)
		return false;
	uint32_t layout = watch ? watch_layout(watch, thread->last.pid) : NO_ID;
	bool may_learn = thread->looks < MAX_LOOKS_FOR_A_STACK &&
			 (thread->kind == WAIT_UNKNOWN || layout != thread->layout);

	thread->look_due =
		now + MIN(MAX(now - thread->last.time, MIN_LOOK_PERIOD), MAX_LOOK_PERIOD);
	if (thread->looks && !may_learn && thread->kind != WAIT_LOCK)
		return false;
	thread->looks++;
	thread->layout = layout;
	thread->kind = wait_look_take(&watcher->looker, &thread->last, now, &watcher->records);
	records_insert(watcher, watcher->options.look_event, now);
	return true;
}

static uint32_t limit_if_throttled(struct wait_watcher *watcher, struct watched_thread *thread,
				   uint64_t now)
{
	struct watched_thread *process = thread_find(watcher, thread->last.pid) ?: thread;

	if (now - process->limit_read_at >= LIMIT_PERIOD) {
		struct cpu_limit limit = cpu_limit_read(&watcher->hierarchy, thread->last.pid);

		if (limit.limit == process->limit.limit &&
		    limit.throttles > process->limit.throttles)
			process->throttled_at = now;
		process->limit = limit;
		process->limit_read_at = now;
	}
	return now - process->throttled_at < THROTTLE_MEMORY ? process->limit.limit : 0;
}

static bool delay_read(struct wait_watcher *watcher, struct watched_thread *thread, uint64_t now,
		       bool is_last)
{
	struct run_delay_record record = { { SOURCE_RECORD_RUN_DELAY, .size = sizeof(record) },
					   thread->last.tid };

	if (!thread->needs_delay || (!is_last && now - thread->delay_read_at < DELAY_PERIOD))
		return false;
	thread->needs_delay = false;
	thread->delay_read_at = now;
	record.cpu_limit = limit_if_throttled(watcher, thread, now);
	if (blocked_run_delay(thread->last.tid, &record.delay))
		output_bytes(&watcher->records, &record, sizeof(record));
	records_insert(watcher, NULL, plan_now(watcher->options.plan));
	return true;
}

static void round_run(struct wait_watcher *watcher, bool is_last)
{
	int own_tid = gettid();
	size_t reads = 0;

	drain_pass(watcher->options.drain);
	wait_tap_collect(watcher->options.tap, &watcher->switches);
	vector_each(change, &watcher->switches) {
		/* Each round would otherwise give the next one work. */
		if (change->pid != watcher->own_pid && change->tid != own_tid)
			error_discard(switch_apply(watcher, change));
	}
	uint64_t now = plan_now(watcher->options.plan);
	for (size_t left = watcher->threads.count; left && (is_last || reads < MAX_READS_A_ROUND);
	     left--) {
		struct watched_thread *thread =
			&watcher->threads.items[watcher->turn++ % watcher->threads.count];

		reads += look_take(watcher, thread, now);
		reads += delay_read(watcher, thread, now, is_last);
	}
}

static void *watcher_run(void *argument)
{
	struct wait_watcher *watcher = argument;
	struct pollfd stop = { watcher->stop, POLLIN };
	const struct wait_tap *tap = watcher->options.tap;

	thread_raise_priority();
	while (!stop.revents) {
		uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);

		round_run(watcher, false);
		used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
		bool is_sampled =
			!tap->off_cpu->attr.exclude_kernel && !tap->sparing.windows_spared;
		uint64_t shortest = is_sampled ? ROUND_FOR_FACTS : ROUND_FOR_STACKS;
		uint64_t quiet = plan_now(watcher->options.plan) - watcher->switched_at;
		struct timespec rest = time_to_timespec(
			MAX(MIN(MAX(quiet / 16, REST_FACTOR * used), LONGEST_ROUND), shortest));
		ppoll(&stop, 1, &rest, NULL);
	}
	round_run(watcher, true);
	return NULL;
}

struct error *wait_watcher_start(const struct wait_watcher_options *options,
				 struct wait_watcher **result)
{
	struct wait_watcher *watcher = *result = calloc(1, sizeof(*watcher));

	TRY_ALLOCATE(watcher);
	watcher->options = *options;
	watcher->own_pid = options->plan->options.in_library ? 0 : getpid();
	watcher->switched_at = plan_now(options->plan);
	watcher->looker.event = options->look_event;
	watcher->looker.work = options->walk->watch ? &options->walk->work : NULL;
	cpu_hierarchy_find(&watcher->hierarchy);
	watcher->stop = eventfd(0, EFD_CLOEXEC);
	if (watcher->stop < 0)
		return error_system(errno, "cannot make an eventfd");
	TRY(thread_start(&watcher->thread, watcher_run, watcher));
	watcher->is_running = true;
	return NULL;
}

void wait_watcher_close(struct wait_watcher *watcher)
{
	if (!watcher)
		return;
	if (watcher->is_running) {
		eventfd_write(watcher->stop, 1);
		pthread_join(watcher->thread, NULL);
	}
	cleanup_close(&watcher->stop);
	wait_looker_free(&watcher->looker);
	output_free(&watcher->records);
	id_map_free(&watcher->thread_by_tid);
	vector_free(&watcher->threads);
	vector_free(&watcher->switches);
	free(watcher);
}
