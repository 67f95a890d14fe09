#include "cli/stat/stopwatch.h"

#include "base/clock.h"

static bool usage_read(const struct target *target, struct cpu_times *usage)
{
	*usage = (struct cpu_times){ 0 };
	if (!target->ids.numbers.count)
		return proc_add_cpu_times(&target->cpus, usage);
	vector_each(id, &target->ids.numbers) {
		if (!proc_add_task_times(*id, target->kind == TARGET_THREADS, usage))
			return false;
	}
	return true;
}

struct stopwatch stopwatch_start(uint64_t now, bool counting, const struct target *watched)
{
	struct stopwatch watch = { .origin = now, .counting = counting, .watched = watched };

	if (watched)
		watch.total.has_usage = usage_read(watched, &watch.usage);
	return watch;
}

static void usage_advance(struct stopwatch *watch, const struct rusage *final)
{
	struct cpu_times now;

	if (final && (!watch->watched || watch->watched->kind == TARGET_COMMAND)) {
		now = (struct cpu_times){ time_from_timeval(final->ru_utime),
					  time_from_timeval(final->ru_stime) };
		watch->total.has_usage = true;
	} else {
		watch->total.has_usage = watch->watched && usage_read(watch->watched, &now);
	}
	if (!watch->total.has_usage)
		return;
	if (watch->counting || !watch->watched) {
		watch->total.user += now.user - MIN(watch->usage.user, now.user);
		watch->total.system += now.system - MIN(watch->usage.system, now.system);
	}
	watch->usage = now;
}

void stopwatch_advance(struct stopwatch *watch, uint64_t now, const struct rusage *final)
{
	uint64_t elapsed = now - watch->origin;

	if (watch->counting)
		watch->total.counted += elapsed - watch->total.elapsed;
	watch->total.elapsed = elapsed;
	usage_advance(watch, final);
	if (!final)
		return;
	watch->total.command_user = time_from_timeval(final->ru_utime);
	watch->total.command_system = time_from_timeval(final->ru_stime);
}

struct stat_times stopwatch_lap(struct stopwatch *watch)
{
	struct stat_times now = watch->total, before = watch->at_lap;

	watch->at_lap = now;
	return (struct stat_times){ now.elapsed - before.elapsed, now.counted - before.counted,
				    now.user - before.user, now.system - before.system,
				    now.has_usage };
}
