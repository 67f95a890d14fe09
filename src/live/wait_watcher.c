#include "live/wait_watcher.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/pool.h"
#include "capture/sample/dither.h"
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
/* A thread gets looks at random moments for so long after a short wait. */
#define SHORT_WAIT_MEMORY (100 * MILLISECOND)
#define MIN_LOOK_PERIOD (10 * MILLISECOND)
#define MAX_LOOK_PERIOD (500 * MILLISECOND)
/* Waits share a reading by their lengths, so a long one must not share it with many short ones. */
#define DELAY_PERIOD (4 * MILLISECOND)
#define LONG_WAIT (2 * MILLISECOND)
#define DELAY_PERIOD_OF_SHORT_WAITS (32 * MILLISECOND)
#define LIMIT_PERIOD (50 * MILLISECOND)
/* The kernel counts a throttle when its period ends, and no period is longer than this. */
#define THROTTLE_MEMORY SECOND

enum {
	MAX_READS_A_ROUND = 32,
	/* The longer this thread has held a CPU, the less typical is what the others do. */
	MAX_RANDOM_READS = 8,
	MAX_RANDOM_LOOKS = 2,
	/* A round is followed by a rest of this many times its CPU time. */
	REST_FACTOR = 4,
	/* The same for its looks at random moments, which only a sample of the waits needs. */
	RANDOM_REST_FACTOR = 32,
	/* Rests vary by this much, so that looks are out of step with the program. */
	REST_SPREAD_PERCENT = 25,
	MAX_LOOKS_FOR_A_STACK = 4,
};

struct watched_thread {
	struct thread_switch last;
	uint64_t look_due, delay_read_at, short_wait_at;
	bool needs_delay; /* it has run since its delay was read */
	bool has_waited_long; /* since then */
	/* Of its current wait. */
	unsigned looks;
	enum wait_kind kind;
	uint64_t sp, pc;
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
	size_t turn, random_turn; /* the threads with which the next round begins */
	uint64_t switched_at;
	uint64_t random_looks_due;
	struct dice dice;
	struct output records;
	struct cgroup_hierarchy hierarchy;
	struct wait_looker looker;
};

static struct watched_thread *thread_find(const struct wait_watcher *watcher, int32_t tid)
{
	uint32_t index = id_map_get(&watcher->thread_by_tid, (uint32_t)tid);

	return index == NO_ID ? NULL : &watcher->threads.items[index];
}

static bool has_samples(const struct wait_watcher *watcher)
{
	return !watcher->options.tap->off_cpu->attr.exclude_kernel;
}

static bool samples_all(const struct wait_watcher *watcher)
{
	return has_samples(watcher) && !watcher->options.tap->sparing.windows_spared;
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

static bool waits_long(const struct watched_thread *thread, uint64_t time)
{
	return thread->last.change != THREAD_RUNS && time > thread->last.time + LONG_WAIT;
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
	thread->has_waited_long |= waits_long(thread, change->time);
	if (thread->last.change == THREAD_BLOCKS &&
	    change->time < thread->last.time + SHORT_WAIT_NS)
		thread->short_wait_at = change->time;
	thread->last = *change;
	thread->needs_delay |= change->change == THREAD_RUNS;
	/* Where only some short waits get stacks, looks at the longer of them would skew those. */
	thread->look_due = change->time + (samples_all(watcher) ? YOUNGEST_WAIT : SHORT_WAIT_NS);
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
	struct blocked_call call;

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
	thread->kind = WAIT_UNKNOWN;
	AUTO_CLOSE int fd = blocked_call_open(thread->last.tid);
	if (!blocked_call_read(fd, thread->last.pid, thread->last.tid, &call))
		return true;
	thread->sp = call.sp;
	thread->pc = call.pc;
	thread->kind = wait_look_take(&watcher->looker, &call, now, &watcher->records);
	records_insert(watcher, watcher->options.look_event, now);
	return true;
}

/*
 * A short wait is over before its switch record is read. So the threads that have such waits are
 * looked at first thing in a round, whatever they are known to be doing.
 */
static void random_looks_take(struct wait_watcher *watcher)
{
	uint64_t now = plan_now(watcher->options.plan);
	size_t reads = 0, looks = 0;

	if (now < watcher->random_looks_due)
		return;
	uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);
	for (size_t left = watcher->threads.count;
	     left && reads < MAX_RANDOM_READS && looks < MAX_RANDOM_LOOKS; left--) {
		const struct watched_thread *thread =
			&watcher->threads.items[watcher->random_turn++ % watcher->threads.count];
		struct blocked_call call;

		if (thread->short_wait_at + SHORT_WAIT_MEMORY < now)
			continue;
		reads++;
		AUTO_CLOSE int fd = blocked_call_open(thread->last.tid);
		now = plan_now(watcher->options.plan);
		if (!blocked_call_read(fd, thread->last.pid, thread->last.tid, &call) ||
		    (thread->looks && call.sp == thread->sp && call.pc == thread->pc))
			continue;
		looks++;
		wait_look_take(&watcher->looker, &call, now, &watcher->records);
	}
	used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
	watcher->random_looks_due = now + RANDOM_REST_FACTOR * used;
	records_insert(watcher, watcher->options.look_event, now);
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
	uint64_t period = thread->has_waited_long || waits_long(thread, now) ?
				  DELAY_PERIOD :
				  DELAY_PERIOD_OF_SHORT_WAITS;

	if (!thread->needs_delay || (!is_last && now - thread->delay_read_at < period))
		return false;
	thread->needs_delay = thread->has_waited_long = false;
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

	if (!has_samples(watcher))
		random_looks_take(watcher);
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

static uint64_t rest_choose(struct wait_watcher *watcher, uint64_t used)
{
	uint64_t shortest = samples_all(watcher) ? ROUND_FOR_FACTS : ROUND_FOR_STACKS;
	uint64_t quiet = plan_now(watcher->options.plan) - watcher->switched_at;
	uint64_t rest = MIN(MAX(quiet / 16, REST_FACTOR * used), LONGEST_ROUND);

	return dice_roll(&watcher->dice, MAX(rest, shortest), REST_SPREAD_PERCENT);
}

static void *watcher_run(void *argument)
{
	struct wait_watcher *watcher = argument;
	struct pollfd stop = { watcher->stop, POLLIN };

	thread_raise_priority();
	/* With slack, the kernel would begin rounds together with the program's own timers. */
	prctl(PR_SET_TIMERSLACK, 1);
	while (!stop.revents) {
		uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);

		round_run(watcher, false);
		used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
		struct timespec rest = time_to_timespec(rest_choose(watcher, used));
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
	watcher->dice = dice_seeded();
	watcher->looker.plan = options->plan;
	watcher->looker.event = options->look_event;
	watcher->looker.work = options->walk->watch ? &options->walk->work : NULL;
	cgroup_hierarchy_find(&watcher->hierarchy, CPU_CONTROLLER);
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
