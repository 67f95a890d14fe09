#include "capture/open/event_fds.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "capture/open/attach.h"
#include "capture/open/open_errors.h"
#include "kernel/hotplug.h"
#include "kernel/perf.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"

enum {
	/* What a recording still opens once its events are: its file, and files to unwind with. */
	SAMPLER_SPARE_FDS = 8,
	SWITCH_PAUSE_US = 200,
};

/*
 * Events that running threads inherit begin enabled: a thread that is being created while they are
 * switched on can keep the old state, and pass it to all that it starts.
 */
static enum fd_slot_start start_of_threads(const struct event_fds *fds)
{
	if (fds->started)
		return START_ON;
	if (fds->plan->target->kind == TARGET_COMMAND)
		return START_AT_EXEC;
	return event_fds_inherits(fds) ? START_ON : START_OFF;
}

static struct error *fd_slot_switch(const struct event_fds *fds, const struct fd_slot *fd_slot,
				    uint32_t event)
{
	unsigned long request = fds->on[event] ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	int fd = fd_slot->events ? fd_slot->events[event].fd : -1;
	int result = fd < 0 ? 0 : perf_ioctl(fd, request, 0);

	if (result < 0)
		return error_system(-result, "cannot switch '%s'",
				    fds->plan->events.items[event].name);
	return NULL;
}

static struct error *fd_slot_start(const struct event_fds *fds, const struct fd_slot *fd_slot)
{
	for (uint32_t i = 0; i < fds->plan->events.count; i++) {
		if (fds->on[i] && fds->plan->events.items[i].leader == i)
			TRY(fd_slot_switch(fds, fd_slot, i));
	}
	return NULL;
}

/* It is no error if the CPU has left again: its return will be seen. */
static struct error *cpu_open(struct event_fds *fds, int cpu, bool uncore)
{
	struct error *error = fd_slot_open(
		fds, (struct fd_slot){ .tid = -1, .cpu = cpu, .uncore = uncore }, START_OFF);

	if (!error || error->number != ENODEV)
		return error;
	error_free(error);
	return NULL;
}

static bool any_event_is_left(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->fate <= FATE_OPEN)
			return true;
	}
	return false;
}

static struct error *threads_open(struct event_fds *fds, const struct number_set *cpus)
{
	const struct target *target = fds->plan->target;
	bool held = target->kind == TARGET_COMMAND;

	if (held && !fds->plan->options.start_disabled)
		return fd_slot_open_thread(fds, target->ids.numbers.items[0], cpus, true,
					   START_AT_EXEC);
	/*
	 * The attrs are settled on this thread, which holds still. Its events stay open meanwhile,
	 * because closing the last of a kind makes the kernel patch its own code.
	 */
	size_t first = fds->fd_slots.count;
	TRY(fd_slot_open_thread(fds, gettid(), cpus, true, START_TRIAL));
	size_t end = fds->fd_slots.count;
	struct error *error = NULL;
	if (end > first && any_event_is_left(fds->plan))
		error = attach_threads(
			fds, &(struct attach_request){ cpus, true, start_of_threads(fds) });
	fd_slot_close_range(fds, first, end);
	return error;
}

/* With no CPU to open them on yet, the events are tried on another, so that faults show at once. */
static struct error *cpus_await(struct event_fds *fds, const struct number_set *online)
{
	const struct number_set *chosen = &fds->plan->target->cpus;

	if (!chosen->numbers.count || !online->numbers.count || number_set_overlaps(chosen, online))
		return NULL;
	struct fd_slot fd_slot = { .tid = -1, .cpu = online->numbers.items[0], .stand_in = true };
	TRY(fd_slot_open(fds, fd_slot, START_TRIAL));
	fd_slot_close_range(fds, 0, fds->fd_slots.count);
	if (fds->options.sampling)
		notes_add_as(fds->plan->options.notes, NOTE_INFO, "'lscpu -e' lists the CPUs",
			     "none of the chosen CPUs was online at the start");
	return NULL;
}

static struct error *fd_slots_open(struct event_fds *fds, const struct number_set *online,
				   const struct number_set *present)
{
	bool tasks = target_has_tasks(fds->plan->target);

	/* A thread's event may be bound to a CPU that is offline, and is then ready for it. */
	if (tasks) {
		vector_each(cpu, &present->numbers)
			TRY(number_set_add(&fds->thread_cpus, *cpu));
		TRY(threads_open(fds, present));
	} else {
		TRY(cpus_await(fds, online));
	}
	vector_each(cpu, &online->numbers) {
		if (!tasks)
			TRY(cpu_open(fds, *cpu, false));
		TRY(cpu_open(fds, *cpu, true));
	}
	TRY(open_errors_report(fds->plan, fds->options.sampling));
	TRY(fds->options.adopt(fds->options.owner, 0));
	if (fds->options.sampling && !fds_are_left(SAMPLER_SPARE_FDS))
		return error_system(EMFILE, "cannot open the events");
	return NULL;
}

static size_t fd_slot_fds(const struct event_fds *fds, struct fd_slot fd_slot)
{
	size_t count = 0;

	for (uint32_t i = 0; i < fds->plan->events.count; i++)
		count += fd_slot_wants(fds, &fd_slot, i);
	return count;
}

/* How many fds the plan takes, if every event that has not failed yet opens. */
static size_t fds_wanted(const struct event_fds *fds, const struct number_set *cpus)
{
	const struct target *target = fds->plan->target;
	bool tasks = target_has_tasks(target);
	size_t each = tasks ? fd_slot_fds(fds, (struct fd_slot){ .cpu = -1 }) : 0, once = 0;

	vector_each(cpu, &cpus->numbers) {
		each += fd_slot_fds(fds, (struct fd_slot){ .tid = tasks ? 0 : -1, .cpu = *cpu });
		once += fd_slot_fds(fds, (struct fd_slot){ -1, *cpu, .uncore = true });
	}
	size_t threads = tasks && target->kind != TARGET_COMMAND ? target_thread_count(target) : 0;
	size_t places = target->per_thread ? threads + 1 : cpus->numbers.count;
	size_t rings = fds->options.sampling ? 2 * places + SAMPLER_SPARE_FDS : 0;
	return each * (threads + 1) + once + rings;
}

struct error *event_fds_shortage(struct plan *plan, const struct event_fds_options *options,
				 size_t besides)
{
	struct event_fds fds = { .plan = plan, .options = *options };
	AUTO_NUMBER_SET struct number_set cpus = { 0 };

	TRY(topology_present_cpus(&cpus));
	uint64_t needed = fds_wanted(&fds, &cpus) + fds_in_use() + SAMPLER_SPARE_FDS + besides;
	return error_hint(error_new(ERROR_FAILED,
				    "too few file descriptors: %" PRIu64
				    " are needed, and the limit is %" PRIu64,
				    needed, fds_limit()),
			  "raise the hard limit, as root with 'ulimit -n %" PRIu64
			  "', or measure fewer events, threads or CPUs",
			  needed);
}

struct error *event_fds_open(struct event_fds *fds, struct plan *plan,
			     const struct event_fds_options *options)
{
	AUTO_NUMBER_SET struct number_set online = { 0 }, present = { 0 };

	*fds = (struct event_fds){ .plan = plan, .options = *options, .opened_at = clock_now() };
	TRY_ALLOCATE(fds->on = calloc(plan->events.count + 1, sizeof(*fds->on)));
	for (uint32_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *planned = &plan->events.items[i];

		fds->on[i] = !plan->options.start_disabled || planned->leader != i ||
			     planned_event_stays_on(planned);
	}
	TRY(topology_online_cpus(&online));
	TRY(topology_present_cpus(&present));
	/* An attach may need as many fds again for a moment. */
	fds_make_room(2 * fds_wanted(fds, &present));

	struct error *error = fd_slots_open(fds, &online, &present);
	if (!error || error->number != EMFILE)
		return error;
	error_free(error);
	fd_slot_close_range(fds, 0, fds->fd_slots.count);
	return event_fds_shortage(plan, options, 0);
}

struct error *event_fds_start(struct event_fds *fds)
{
	bool threads_are_off = start_of_threads(fds) == START_OFF;

	fds->started = true;
	vector_each(fd_slot, &fds->fd_slots) {
		if (fd_slot->tid < 0 || threads_are_off)
			TRY(fd_slot_start(fds, fd_slot));
	}
	return NULL;
}

static struct error *switch_everywhere(struct event_fds *fds, uint32_t event, bool on)
{
	fds->on[event] = on;
	vector_each(fd_slot, &fds->fd_slots)
		TRY(fd_slot_switch(fds, fd_slot, event));
	return NULL;
}

/* Members first, so that a group begins as one. */
static struct error *switch_named(struct event_fds *fds, const char *name, bool on)
{
	for (uint32_t i = (uint32_t)fds->plan->events.count; i-- > 0;) {
		const struct planned_event *planned = &fds->plan->events.items[i];
		bool follows_leader = !name && planned->leader != i && (fds->on[i] || !on);

		if (planned_event_is_named(planned, name) && !follows_leader &&
		    !planned_event_stays_on(planned))
			TRY(switch_everywhere(fds, i, on));
	}
	return NULL;
}

struct error *event_fds_switch(struct event_fds *fds, const char *name, bool on)
{
	TRY(switch_named(fds, name, on));
	if (!event_fds_inherits(fds) || number_set_has(&fds->plan->target->ids, getpid()) ||
	    number_set_has(&fds->plan->target->ids, gettid()))
		return NULL;
	/* A thread that was being created has copied the old state. By now it can be reached. */
	usleep(SWITCH_PAUSE_US);
	return switch_named(fds, name, on);
}

struct error *event_fds_switch_event(struct event_fds *fds, uint32_t event, bool on)
{
	return switch_everywhere(fds, event, on);
}

/* Closes the fd slots of that thread, or the CPU-wide ones of that CPU. */
static void fd_slots_retire(struct event_fds *fds, int tid, int cpu)
{
	size_t kept = 0;

	for (size_t i = 0; i < fds->fd_slots.count; i++) {
		struct fd_slot *fd_slot = &fds->fd_slots.items[i];

		if (fd_slot->events && !fd_slot->uncore && fd_slot->tid == tid &&
		    (tid >= 0 || fd_slot->cpu == cpu)) {
			if (fds->options.retire)
				fds->options.retire(fds->options.owner, fd_slot);
			fd_slot_close_range(fds, i, i + 1);
		}
		if (fd_slot->events)
			fds->fd_slots.items[kept++] = *fd_slot;
	}
	fds->fd_slots.count = kept;
}

static struct error *cpu_arrive(struct event_fds *fds, int cpu)
{
	AUTO_NUMBER_SET struct number_set alone = { 0 };
	size_t first = fds->fd_slots.count;

	if (!target_has_tasks(fds->plan->target)) {
		TRY(cpu_open(fds, cpu, false));
		TRY(fds->options.adopt(fds->options.owner, first));
		return fds->started && fds->fd_slots.count > first ?
			       fd_slot_start(fds, vector_last(&fds->fd_slots)) :
			       NULL;
	}
	if (number_set_has(&fds->thread_cpus, cpu))
		return NULL;
	TRY(number_set_add(&fds->thread_cpus, cpu));
	TRY(number_set_add(&alone, cpu));
	TRY(attach_threads(fds, &(struct attach_request){ &alone, false, START_ON }));
	return fds->options.adopt(fds->options.owner, first);
}

struct error *event_fds_follow_cpu(struct event_fds *fds, int cpu, bool online)
{
	struct fd_slot fd_slot = { .tid = target_has_tasks(fds->plan->target) ? 0 : -1,
				   .cpu = cpu };
	struct notes *notes = fds->plan->options.notes;
	uint64_t elapsed = (clock_now() - fds->opened_at) / MILLISECOND;

	if (!fd_slot_fds(fds, fd_slot))
		return NULL;
	hotplug_await(cpu);
	/* A CPU-wide event died when its CPU left, even if the CPU is back by now. */
	fd_slots_retire(fds, -1, cpu);
	notes_add(notes, NULL, "CPU %d %s at %" PRIu64 ".%03" PRIu64 " s; %s", cpu,
		  online ? "came online" : "went offline", elapsed / 1000, elapsed % 1000,
		  online ? "it is measured from then on" : "what it measured is kept");
	struct error *error = online ? cpu_arrive(fds, cpu) : NULL;
	/* The other CPUs are still worth measuring. */
	if (error)
		notes_add_error(notes, error_prefix(error, "CPU %d is left out", cpu));
	return NULL;
}

struct error *event_fds_add_thread(struct event_fds *fds, int tid)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };
	size_t first = fds->fd_slots.count;

	TRY(topology_online_cpus(&online));
	fds_make_room((first + 1) * fds->plan->events.count);
	struct error *error = fd_slot_open_thread(fds, tid, &online, true, START_ON);
	if (error && error->number != ESRCH)
		return error;
	error_free(error);
	return fds->options.adopt(fds->options.owner, first);
}

void event_fds_remove_thread(struct event_fds *fds, int tid)
{
	fd_slots_retire(fds, tid, -1);
}

void event_fds_close(struct event_fds *fds)
{
	if (fds->fd_slots.count)
		fd_slot_close_range(fds, 0, fds->fd_slots.count);
	vector_free(&fds->fd_slots);
	free(TAKE(fds->on));
	number_set_free(&fds->thread_cpus);
}
