#include "capture/open/target.h"

#include <errno.h>

#include "kernel/proc.h"
#include "kernel/topology.h"

static struct error *check_cpus(const struct number_set *cpus)
{
	AUTO_NUMBER_SET struct number_set possible = { 0 };
	AUTO_OUTPUT struct output list = { 0 };

	TRY(topology_possible_cpus(&possible));
	number_set_write(&possible, &list);
	vector_each(cpu, &cpus->numbers) {
		if (!number_set_has(&possible, *cpu))
			return error_hint(error_new(ERROR_FAILED, "there is no CPU %d", *cpu),
					  "this machine's CPUs are %s", output_string(&list));
	}
	return NULL;
}

struct error *target_check(const struct target *target)
{
	bool threads = target->kind == TARGET_THREADS;

	if (target->cpus.numbers.count)
		TRY(check_cpus(&target->cpus));
	if (!threads && target->kind != TARGET_PROCESSES)
		return NULL;
	vector_each(id, &target->ids.numbers) {
		if (proc_has_exited(*id, threads))
			return error_hint(error_new(ERROR_FAILED, "there is no running %s %d",
						    threads ? "thread" : "process", *id),
					  "'ps -eL' lists the processes and their threads");
	}
	return NULL;
}

struct error *target_add_descendants(struct number_set *pids)
{
	AUTO_NUMBER_SET struct number_set own = { 0 };

	TRY(proc_add_descendants(pids));
	if (!number_set_has(pids, getpid()))
		return NULL;
	TRY(number_set_add(&own, getpid()));
	TRY(proc_add_descendants(&own));
	vector_each(pid, &own.numbers)
		number_set_remove(pids, *pid);
	return NULL;
}

struct error *target_processes(const struct target *target, struct number_set *pids)
{
	switch (target->kind) {
	case TARGET_USER:
		/* Following itself, tacho would measure the work of measuring. */
		TRY(proc_processes(target->uid, pids));
		number_set_remove(pids, getpid());
		return NULL;
	case TARGET_ALL_THREADS:
	case TARGET_CPUS:
		return proc_processes(ANY_USER, pids);
	default:
		vector_each(id, &target->ids.numbers) {
			struct task_status status;

			if (proc_status(*id, &status))
				TRY(number_set_add(pids, status.pid));
			else if (errno == EMFILE || errno == ENFILE)
				return error_system(errno, "cannot look up the process %d", *id);
		}
		return target->with_descendants ? target_add_descendants(pids) : NULL;
	}
}

struct error *target_threads(const struct target *target, struct number_set *tids)
{
	AUTO_NUMBER_SET struct number_set pids = { 0 };

	if (target->kind == TARGET_THREADS) {
		vector_each(tid, &target->ids.numbers)
			TRY(number_set_add(tids, *tid));
		return NULL;
	}
	TRY(target_processes(target, &pids));
	vector_each(pid, &pids.numbers)
		TRY(proc_threads(*pid, tids));
	return NULL;
}

size_t target_thread_count(const struct target *target)
{
	AUTO_NUMBER_SET struct number_set pids = { 0 };
	size_t count = 0;

	if (target->kind == TARGET_THREADS)
		return target->ids.numbers.count;
	error_free(target_processes(target, &pids));
	vector_each(pid, &pids.numbers)
		count += proc_thread_count(*pid);
	return count;
}

void target_free(struct target *target)
{
	number_set_free(&target->ids);
	number_set_free(&target->cpus);
	vector_free(&target->cgroups);
}
