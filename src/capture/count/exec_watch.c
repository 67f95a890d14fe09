/*
 * An inherited dummy reports each task's execs, mappings and exit. The kernel removes events, and
 * writes the exit record, after the exec's comm record and before it maps the new program. So an
 * exit that follows an exec with no mapping between is a removal, and never a program's true end.
 *
 * Each new task copies one dummy for each CPU, and the counters count that work. So once it passes
 * a budget, only the targets' own main threads stay watched. A removal from a descendant then shows
 * as user time that the kernel has billed to our children, and that no inherited event has seen.
 */
#include "capture/count/exec_watch.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "kernel/proc.h"
#include "kernel/topology.h"

enum {
	RING_SIZE = 64 * 1024,
	WATERMARK = 4096,
	/* A copy of a dummy takes about 1 us. The budget is these, and 2% of the tasks' CPU time.
	 */
	FREE_COPIES = 1024,
	NS_FOR_A_COPY = 50000,
	/* The kernel splits CPU time into user and system time by ticks. */
	USER_TIME_ERROR_NS = 20000000,
	/* Past this many dummies, one for each thread and CPU, only main threads are watched. */
	MAX_DUMMIES = 512,
	/* No program is loaded and ends this soon, so no lost mapping can lie in between. */
	CERTAIN_GAP_NS = 50000,
};

struct trailer {
	int32_t pid, tid;
	uint64_t time;
};

/* What a process's main thread did. */
struct step {
	enum { STEP_EXEC, STEP_MMAP, STEP_EXIT } kind;
	int pid;
	uint64_t time;
	char comm[COMM_SIZE]; /* of an exec */
};

struct uncounted_task {
	int pid;
	char comm[COMM_SIZE];
	bool missed, exited;
};

struct exec_watch {
	int epoll;
	VECTOR(struct ring) rings;
	VECTOR(int) dummies;
	struct number_set cpus, processes;
	bool inherits;
	uint64_t copies; /* of dummies, by new tasks */
	/* Inherited dummies, whose enabled time is the CPU time that was seen. */
	VECTOR(int) clocks;
	bool has_child; /* the target is our own child */
	uint64_t billed; /* our children's user time before it began */
	VECTOR(struct step) steps; /* the records that cannot be judged yet */
	uint64_t newest; /* the time of the latest record */
	uint64_t loss_time; /* a record from before it may be missing */
	VECTOR(struct uncounted_task) tasks;
	char first_missed[COMM_SIZE];
	bool has_missed;
};

static struct event_attr sideband_attr(bool inherits)
{
	struct event_attr attr = dummy_attr();

	attr.inherit = inherits;
	attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	return attr;
}

static struct error *ring_add(struct exec_watch *watch, const struct event_attr *attr, int cpu)
{
	struct ring_request request = { cpu, -1, RING_SIZE, WATERMARK, attr };
	int failure;

	TRY(vector_extend(&watch->rings, watch->rings.count + 1));
	struct ring *ring = vector_last(&watch->rings);
	while ((failure = dummy_ring_open(ring, &request)) == EPERM &&
	       request.size > dummy_ring_size(1))
		request.size /= 2;
	failure = failure ?: rings_watch(watch->epoll, ring);
	if (failure == EPERM)
		return error_hint(error_system(failure, "cannot map a ring"), HINT_LOCK_MORE);
	return failure ? error_system(failure, "cannot map a ring") : NULL;
}

static struct error *sideband_open(struct exec_watch *watch, const struct number_set *tids)
{
	struct event_attr attr = sideband_attr(watch->inherits);

	for (size_t i = 0; i < watch->rings.count; i++) {
		vector_each(tid, &tids->numbers) {
			TRY(vector_push(&watch->dummies, -1));
			int fd = perf_open(&attr, *tid, watch->cpus.numbers.items[i], -1,
					   PERF_FLAG_FD_CLOEXEC);
			*vector_last(&watch->dummies) = fd;
			/* A thread that has exited, or that may not be watched, has no counters
			 * either. */
			if (fd == -ESRCH || fd == -EACCES)
				continue;
			int failure = fd < 0 ? -fd : dummy_ring_connect(&watch->rings.items[i], fd);
			if (failure)
				return error_system(failure, "cannot watch thread %d", *tid);
		}
	}
	return NULL;
}

static void fds_close(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (fds[i] >= 0)
			perf_close(fds[i]);
	}
}

static struct error *clocks_open(struct exec_watch *watch)
{
	struct event_attr attr = dummy_attr();

	attr.inherit = true;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	vector_each(pid, &watch->processes.numbers) {
		TRY(vector_push(&watch->clocks, -1));
		*vector_last(&watch->clocks) = perf_open(&attr, *pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	}
	return NULL;
}

static uint64_t clocks_read(const struct exec_watch *watch)
{
	uint64_t sum = 0, words[2];

	vector_each(fd, &watch->clocks)
		sum += *fd >= 0 && perf_read(*fd, words, sizeof(words)) == sizeof(words) ?
			       words[1] :
			       0;
	return sum;
}

static uint64_t children_user_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (uint64_t)usage.ru_utime.tv_sec * SECOND +
	       (uint64_t)usage.ru_utime.tv_usec * MICROSECOND;
}

static struct error *dummies_open(struct exec_watch *watch, const struct target *target)
{
	AUTO_NUMBER_SET struct number_set tids = { 0 };
	struct event_attr attr = sideband_attr(false);

	if ((watch->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return error_system(errno, "cannot watch the rings");
	watch->inherits = !target->no_inherit;
	watch->has_child = target->kind == TARGET_COMMAND;
	watch->billed = children_user_time();
	TRY(topology_present_cpus(&watch->cpus));
	TRY(target->kind == TARGET_THREADS ? target_threads(target, &watch->processes) :
					     target_processes(target, &watch->processes));
	vector_each(cpu, &watch->cpus.numbers)
		TRY(ring_add(watch, &attr, *cpu));
	if (watch->inherits)
		TRY(clocks_open(watch));
	if (target_thread_count(target) * watch->rings.count > MAX_DUMMIES)
		return sideband_open(watch, &watch->processes);
	TRY(target_threads(target, &tids));
	return sideband_open(watch, &tids);
}

/* Closing a dummy removes its copies too. */
static struct error *budget_keep(struct exec_watch *watch)
{
	if (!watch->inherits || watch->copies <= FREE_COPIES ||
	    watch->copies - FREE_COPIES <= clocks_read(watch) / NS_FOR_A_COPY)
		return NULL;
	watch->inherits = false;
	fds_close(watch->dummies.items, watch->dummies.count);
	watch->dummies.count = 0;
	TRY(sideband_open(watch, &watch->processes));
	watch->loss_time = clock_now();
	return NULL;
}

struct error *exec_watch_open(const struct target *target, struct exec_watch **watch)
{
	if (target->kind == TARGET_CPUS || target->kind == TARGET_ALL_THREADS)
		return NULL;
	AUTO(exec_watch_close) struct exec_watch *made = calloc(1, sizeof(*made));
	TRY_ALLOCATE(made);
	struct error *error = dummies_open(made, target);
	if (error)
		return error_prefix(error, "a setuid program would go uncounted with no warning");
	*watch = TAKE(made);
	return NULL;
}

int exec_watch_fd(const struct exec_watch *watch)
{
	return watch ? watch->epoll : -1;
}

static struct error *record_take(struct exec_watch *watch, const struct record *record)
{
	struct trailer id;
	struct comm_record comm;

	if (record->size < sizeof(*record) + sizeof(id))
		return NULL;
	memcpy(&id, (const char *)record + record->size - sizeof(id), sizeof(id));
	watch->newest = MAX(watch->newest, id.time);
	watch->copies += record->type == PERF_RECORD_FORK ? watch->rings.count : 0;
	struct step step = { record->type == PERF_RECORD_MMAP ? STEP_MMAP : STEP_EXIT, id.pid,
			     id.time };
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) && comm.is_exec) {
		step.kind = STEP_EXEC;
		snprintf(step.comm, sizeof(step.comm), "%s", comm.name);
	} else if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_EXIT) {
		return NULL;
	}
	return id.pid == id.tid ? vector_push(&watch->steps, step) : NULL;
}

/* A ring that has no room for the longest mapping record may have refused one. */
static struct error *rings_read(struct exec_watch *watch, bool *overflowed)
{
	vector_each(ring, &watch->rings) {
		size_t longest = MIN(ring->size / 4, (size_t)PATH_MAX + 128);

		*overflowed |= ring_refresh(ring) + longest > ring->size;
		for (const struct record *record; (record = ring_next(ring));) {
			*overflowed |= record->type == PERF_RECORD_LOST;
			TRY(record_take(watch, record));
		}
	}
	return NULL;
}

static int step_compare(const void *first, const void *second)
{
	const struct step *a = first, *b = second;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

static struct error *exec_judge(struct exec_watch *watch, const struct step *exec,
				const struct step *next)
{
	struct uncounted_task task = { exec->pid };

	if (next->kind != STEP_EXIT ||
	    (exec->time <= watch->loss_time && next->time - exec->time > CERTAIN_GAP_NS))
		return NULL;
	memcpy(task.comm, exec->comm, COMM_SIZE);
	return vector_push(&watch->tasks, task);
}

/*
 * A task's records are spread over the rings of the CPUs that it ran on. After a second pass, all
 * that a task did before any record of the first pass has been read.
 */
struct error *exec_watch_drain(struct exec_watch *watch)
{
	bool overflowed = false;
	size_t kept = 0;

	if (!watch)
		return NULL;
	rings_rearm(watch->epoll);
	TRY(rings_read(watch, &overflowed));
	uint64_t complete_until = watch->newest;
	TRY(rings_read(watch, &overflowed));
	if (overflowed)
		watch->loss_time = MAX(watch->loss_time, watch->newest);
	vector_sort(&watch->steps, step_compare);
	vector_each(step, &watch->steps) {
		bool has_next = step != vector_last(&watch->steps) && step[1].pid == step->pid &&
				step[1].time <= complete_until;

		if (step->kind == STEP_EXEC && has_next)
			TRY(exec_judge(watch, step, step + 1));
		else if (step->kind == STEP_EXEC || step->time > complete_until)
			watch->steps.items[kept++] = *step;
	}
	watch->steps.count = kept;
	return budget_keep(watch);
}

/* A child's time is billed when it is reaped, so this finds something only after the command. */
static struct error *user_time_compare(struct exec_watch *watch)
{
	if (watch->inherits || !watch->has_child || watch->clocks.count == 0 ||
	    watch->tasks.count || watch->has_missed)
		return NULL;

	uint64_t billed = children_user_time() - watch->billed, seen = clocks_read(watch);

	if (billed <= seen + seen / 16 + USER_TIME_ERROR_NS)
		return NULL;
	return vector_push(&watch->tasks,
			   (struct uncounted_task){ watch->processes.numbers.items[0] });
}

struct error *exec_watch_settle(struct exec_watch *watch, bool counting)
{
	if (!watch)
		return NULL;
	TRY(exec_watch_drain(watch));
	TRY(user_time_compare(watch));
	vector_each(task, &watch->tasks) {
		task->missed |= counting && !task->exited;
		task->exited |= kill(task->pid, 0) != 0 && errno == ESRCH;
		if (task->missed && !watch->has_missed)
			memcpy(watch->first_missed, task->comm, COMM_SIZE);
		watch->has_missed |= task->missed;
	}
	return NULL;
}

bool exec_watch_missed(const struct exec_watch *watch, int pid)
{
	for (size_t i = 0; watch && i < watch->tasks.count; i++) {
		if (watch->tasks.items[i].missed && (pid < 0 || watch->tasks.items[i].pid == pid))
			return true;
	}
	return false;
}

void exec_watch_lap(struct exec_watch *watch)
{
	size_t kept = 0;

	if (!watch)
		return;
	vector_each(task, &watch->tasks) {
		task->missed = false;
		if (!task->exited)
			watch->tasks.items[kept++] = *task;
	}
	watch->tasks.count = kept;
}

void exec_watch_explain(const struct exec_watch *watch, struct notes *notes)
{
	const char *quote = watch && *watch->first_missed ? "'" : "";

	if (watch && watch->has_missed)
		notes_add_as(
			notes, NOTE_UNCOUNTED,
			"run tacho as the user that the program runs as (root, for sudo), or count "
			"whole CPUs with 'tacho stat -a'",
			"%s%s%s and all that it starts are not counted: the kernel removes a "
			"task's "
			"counters at the exec of a setuid, setgid or unreadable program, or one "
			"with file capabilities",
			quote, *quote ? watch->first_missed : "some program", quote);
}

void exec_watch_close(struct exec_watch *watch)
{
	if (!watch)
		return;
	fds_close(watch->dummies.items, watch->dummies.count);
	fds_close(watch->clocks.items, watch->clocks.count);
	vector_free(&watch->clocks);
	number_set_free(&watch->cpus);
	number_set_free(&watch->processes);
	vector_each(ring, &watch->rings)
		dummy_ring_close(ring);
	cleanup_close(&watch->epoll);
	vector_free(&watch->rings);
	vector_free(&watch->dummies);
	vector_free(&watch->steps);
	vector_free(&watch->tasks);
	free(watch);
}
