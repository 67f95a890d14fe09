#include "cli/stat/stopwatch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { MAX_PROC_STAT_BYTES = 16 << 20 };

/* Passes over `skipped` words, and reads the numbers after them as clock ticks. */
static void ticks_parse(const char *text, int skipped, uint64_t *times, size_t count)
{
	uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);

	for (; skipped > 0; skipped--) {
		text += strspn(text, " ");
		text += strcspn(text, " ");
	}
	for (size_t i = 0; i < count; i++) {
		char *end;

		times[i] = strtoull(text, &end, 10) * tick;
		text = end;
	}
}

/* A process's time includes that of the children it has waited for, as its rusage does. */
static bool usage_add_task(struct cpu_usage *usage, int id, bool thread)
{
	char line[1024];
	uint64_t times[4];
	bool found = thread ? file_read_line(line, sizeof(line), "/proc/%d/task/%d/stat", id, id) :
			      file_read_line(line, sizeof(line), "/proc/%d/stat", id);
	const char *name_end = found ? strrchr(line, ')') : NULL;

	if (!name_end)
		return false;
	ticks_parse(name_end + 1, 11, times, COUNT_OF(times));
	usage->user += times[0] + (thread ? 0 : times[2]);
	usage->system += times[1] + (thread ? 0 : times[3]);
	return true;
}

static bool usage_add_cpus(struct cpu_usage *usage, const struct number_set *cpus)
{
	AUTO_OUTPUT struct output text = { 0 };

	if (error_discard(file_read("/proc/stat", MAX_PROC_STAT_BYTES, &text)))
		return false;
	for (const char *at = output_string(&text); (at = strstr(at, "\ncpu"));) {
		uint64_t times[3]; /* user, nice, system */

		at += strlen("\ncpu");
		if (cpus->numbers.count && !number_set_has(cpus, (int)strtol(at, NULL, 10)))
			continue;
		ticks_parse(at, 1, times, COUNT_OF(times));
		usage->user += times[0] + times[1];
		usage->system += times[2];
	}
	return true;
}

static bool usage_read(const struct target *target, struct cpu_usage *usage)
{
	*usage = (struct cpu_usage){ 0 };
	if (!target->ids.numbers.count)
		return usage_add_cpus(usage, &target->cpus);
	vector_each(id, &target->ids.numbers) {
		if (!usage_add_task(usage, *id, target->kind == TARGET_THREADS))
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
	struct cpu_usage now;

	if (final && (!watch->watched || watch->watched->kind == TARGET_COMMAND)) {
		now = (struct cpu_usage){ time_from_timeval(final->ru_utime),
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
