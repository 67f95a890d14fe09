#include "cli/common/busy_children.h"

#include "base/clock.h"

#define NOTABLE_TIME (20 * MILLISECOND)

enum { NOTABLE_RATIO = 10 };

struct error *busy_children_start(struct busy_children *children, const struct target *target)
{
	AUTO_NUMBER_SET struct number_set named = { 0 }, all = { 0 };

	children->clocks.count = 0;
	if (target->kind != TARGET_PROCESSES || target->with_descendants)
		return NULL;
	TRY(target_processes(target, &named));
	TRY(target_processes(target, &all));
	TRY(target_add_descendants(&all));
	vector_each(pid, &all.numbers) {
		clockid_t clock;

		if (clock_getcpuclockid(*pid, &clock) == 0)
			TRY(vector_push(&children->clocks,
					(struct process_clock){ clock, clock_read(clock),
								!number_set_has(&named, *pid) }));
	}
	return NULL;
}

void busy_children_describe(const struct busy_children *children, struct notes *notes)
{
	uint64_t of_children = 0, of_target = 0;

	vector_each(process, &children->clocks) {
		/* The clock of a process that is gone reads 0. */
		uint64_t used = MAX(clock_read(process->clock), process->time) - process->time;

		*(process->is_child ? &of_children : &of_target) += used;
	}
	if (of_children >= NOTABLE_TIME && of_children > NOTABLE_RATIO * of_target)
		notes_add(
			notes, "add --tree to include them",
			"the target hardly ran, but children that it had before the attach ran for "
			"%.0f ms and were not measured",
			(double)of_children / MILLISECOND);
}

void busy_children_free(struct busy_children *children)
{
	vector_free(&children->clocks);
}
