/* Whom and where to measure, as plain data. All zeros, with one kind set, is valid. */
#pragma once

#include "base/number_set.h"

enum target_kind {
	TARGET_COMMAND, /* `ids` holds a launch that is still held at its exec */
	TARGET_PROCESSES, /* every thread of the processes in `ids`; getpid() for this process */
	TARGET_THREADS, /* the threads in `ids`; gettid() for this thread */
	TARGET_USER, /* every thread of the processes of `uid` */
	TARGET_ALL_THREADS, /* every thread of the machine, one by one */
	TARGET_CPUS, /* whatever runs on `cpus` */
};

struct target {
	enum target_kind kind;
	struct number_set ids;
	uint32_t uid;
	/* Empty for every CPU, present or to come. With tasks: only while they run on these. */
	struct number_set cpus;
	bool with_descendants; /* of TARGET_PROCESSES: also those that exist already */
	bool no_inherit; /* leave out the threads and processes that start later */
	/* Counters keep a command's threads apart; a sampler has a ring for each thread. */
	bool per_thread;
	/*
	 * For TARGET_CPUS: the cgroup of each event in turn, "" for none; a single one applies to
	 * all. With `each_cgroup`, every event is opened for every cgroup instead, and a name may
	 * be a regular expression. The strings are the caller's.
	 */
	VECTOR(const char *) cgroups;
	bool each_cgroup;
	/* Unless it is 0, a single cgroup is only for the events whose `source` is below it. */
	uint32_t cgroup_sources;
};

static inline bool target_has_tasks(const struct target *target)
{
	return target->kind != TARGET_CPUS;
}

/* Gives an error that names a task or CPU which does not exist. */
MUST_CHECK struct error *target_check(const struct target *target);
/* Each adds those of this moment. For TARGET_CPUS, they are all of the machine's. */
MUST_CHECK struct error *target_processes(const struct target *target, struct number_set *pids);
MUST_CHECK struct error *target_threads(const struct target *target, struct number_set *tids);
size_t target_thread_count(const struct target *target);
/* Leaves out this process and what it has started, as when the target is its shell. */
MUST_CHECK struct error *target_add_descendants(struct number_set *pids);
void target_free(struct target *target);
