#include "wire/losses.h"

#include <inttypes.h>

#include "base/clock.h"
#include "wire/chain.h"

static const struct {
	bool of_samples;
	const char *why, *fix;
	unsigned harmless_percent; /* a loss below this share gets no note */
} causes[LOSS_CAUSE_COUNT] = {
	[LOSS_SAMPLES_IN_RING] = { true, "the ring was full",
				   "sample less often with -F or -c, or give a larger ring with "
				   "-m, for which an ordinary user may need a higher 'ulimit -l'" },
	[LOSS_SAMPLES_IN_QUEUE] = { true, "they came faster than they could be unwound and written",
				    "sample less often with -F or -c, or write to a faster disk" },
	[LOSS_SAMPLES_IN_HARDWARE] = { true, "the hardware dropped them",
				       "sample fewer precise events at once" },
	/* Any virtual machine misses a tick now and then. */
	[LOSS_SAMPLES_IN_TIMER] = { true, "the kernel's timer could not keep up",
				    "sample less often with -F or -c", 1 },
	[LOSS_RECORDS] = { .fix = "record with a larger -m or a lower -F" },
	[LOSS_TASKS_IN_RING] = { false, "the ring was full", "give a larger ring with -m" },
	[LOSS_TASKS_IN_QUEUE] = { false, "they came faster than they could be written",
				  "record fewer processes, or write to a faster disk" },
	[LOSS_PROGRAMS_DETACHED] = { false,
				     "the kernel removes a task's events when it runs a program "
				     "that is setuid, setgid, has capabilities or is unreadable",
				     "record with -a as root, or run a readable copy without those "
				     "privileges" },
};

uint64_t losses_of_samples(const struct losses *losses)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < LOSS_CAUSE_COUNT; i++)
		lost += causes[i].of_samples ? losses->of[i] : 0;
	return lost;
}

struct losses losses_since(struct losses now, struct losses earlier)
{
	for (size_t i = 0; i < LOSS_CAUSE_COUNT; i++)
		now.of[i] -= MIN(now.of[i], earlier.of[i]);
	now.thinned_tasks -= earlier.thinned_tasks;
	now.cpu_time -= earlier.cpu_time;
	now.unsampled_time -= earlier.unsampled_time;
	return now;
}

static const char *unsampled_hint(const struct losses *losses)
{
#define RATE_HINT "for short tasks, raise -F; or in 'tacho record', leave out -F and -c"
#define KERNEL_HINT "time in the kernel is not sampled: run as root, or see 'tacho doctor'"
	if (losses->has_chosen_rate)
		return losses->excludes_kernel ? RATE_HINT "; " KERNEL_HINT : RATE_HINT;
	return losses->excludes_kernel ? KERNEL_HINT :
					 "tasks ended between samples: -F sets a higher rate";
}

static void unsampled_describe(const struct losses *losses, struct notes *notes)
{
	enum { NOTABLE_PERCENT = 5, NOTABLE_MILLISECONDS = 20 };
	uint64_t time = losses->unsampled_time;

	if (time * 100 < losses->cpu_time * NOTABLE_PERCENT ||
	    time < NOTABLE_MILLISECONDS * MILLISECOND || losses->of[LOSS_PROGRAMS_DETACHED])
		return;
	if (losses->excludes_kernel)
		notes_remove(notes, NOTE_KERNEL_NOT_SAMPLED);
	notes_add_as(notes, NOTE_LOSS, unsampled_hint(losses),
		     "no sample covers %.0f%% of the CPU time, which is shown as " UNSAMPLED_NAME,
		     100.0 * (double)time / (double)losses->cpu_time);
}

void losses_describe(const struct losses *losses, uint64_t kept, struct notes *notes)
{
	uint64_t taken = kept + losses_of_samples(losses);

	unsampled_describe(losses, notes);
	if (losses->thinned_tasks)
		notes_add_as(notes, NOTE_INFO,
			     "for the time of each one, give a rate with -F, or use --off-cpu",
			     "of %" PRIu64
			     " short tasks only some were sampled, and those stand for the rest",
			     losses->thinned_tasks);
	for (size_t i = 0; i < LOSS_CAUSE_COUNT; i++) {
		uint64_t lost = losses->of[i];

		if (!lost || lost < taken / 100 * causes[i].harmless_percent)
			continue;
		if (i == LOSS_PROGRAMS_DETACHED)
			notes_add_as(
				notes, NOTE_LOSS, causes[i].fix,
				"the recording is partial: '%s'%s could not be sampled, because %s",
				losses->detached_program, lost > 1 ? " and others" : "",
				causes[i].why);
		else if (i == LOSS_RECORDS)
			notes_add(notes, causes[i].fix,
				  "%" PRIu64 " records were lost; %" PRIu64 " samples were kept",
				  lost, kept);
		else if (causes[i].of_samples)
			notes_add_as(notes, NOTE_LOSS, causes[i].fix,
				     "lost %" PRIu64 " samples of %" PRIu64 " because %s", lost,
				     taken, causes[i].why);
		else
			notes_add_as(notes, NOTE_LOSS, causes[i].fix,
				     "lost %" PRIu64
				     " task records (mmap, comm, fork, exit) because "
				     "%s, so some samples may lack names",
				     lost, causes[i].why);
	}
}
