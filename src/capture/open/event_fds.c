#include "capture/open/event_fds.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "capture/open/attach.h"
#include "capture/open/fd_slot.h"
#include "capture/open/open_errors.h"
#include "kernel/perf.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"

enum {
	/* What a recording still opens once its events are: its file, and files to unwind with. */
	SAMPLER_SPARE_FDS = 8,
	/* A CPU is listed as online a moment before it takes events. */
	ARRIVAL_TRIES = 200,
	ARRIVAL_PAUSE_US = 1000,
	SWITCH_PAUSE_US = 200,
};

bool event_fds_inherits(const struct event_fds *set)
{
	vector_each(planned, &set->plan->events) {
		if (planned->fate <= FATE_OPEN && planned->attr.inherit)
			return target_has_tasks(set->plan->target);
	}
	return false;
}

/*
 * Events that running threads inherit begin enabled: a thread that is being created while they are
 * switched on can keep the old state, and pass it to all that it starts.
 */
static enum fd_slot_start start_of_threads(const struct event_fds *set)
{
	if (set->started)
		return START_ON;
	if (set->plan->target->kind == TARGET_COMMAND)
		return START_AT_EXEC;
	return event_fds_inherits(set) ? START_ON : START_OFF;
}

static struct error *fd_slot_switch(const struct event_fds *set, const struct fd_slot *fd_slot,
				    uint32_t event)
{
	unsigned long request = set->on[event] ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	int fd = fd_slot->events ? fd_slot->events[event].fd : -1;
	int result = fd < 0 ? 0 : perf_ioctl(fd, request, 0);

	if (result < 0)
		return error_system(-result, "cannot switch '%s'",
				    set->plan->events.items[event].name);
	return NULL;
}

static struct error *fd_slot_start(const struct event_fds *set, const struct fd_slot *fd_slot)
{
	for (uint32_t i = 0; i < set->plan->events.count; i++) {
		if (set->on[i] && set->plan->events.items[i].leader == i)
			TRY(fd_slot_switch(set, fd_slot, i));
	}
	return NULL;
}

/* It is no error if the CPU has left again: its return will be seen. */
static struct error *cpu_open(struct event_fds *set, int cpu, bool uncore)
{
	struct fd_slot fd_slot = { .tid = -1, .cpu = cpu, .uncore = uncore };

	for (int tries = ARRIVAL_TRIES; tries > 0; tries--) {
		struct error *error = fd_slot_open(set, fd_slot, START_OFF);

		if (!error || error->number != ENODEV)
			return error;
		error_free(error);
		if (cpu_is_offline(cpu))
			break;
		usleep(ARRIVAL_PAUSE_US);
	}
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

static struct error *threads_open(struct event_fds *set, const struct number_set *cpus)
{
	const struct target *target = set->plan->target;
	bool held = target->kind == TARGET_COMMAND;

	if (held && !set->plan->options.start_disabled)
		return fd_slot_open_thread(set, target->ids.numbers.items[0], cpus, true,
					   START_AT_EXEC);
	/*
	 * The attrs are settled on this thread, which holds still. Its events stay open meanwhile,
	 * because closing the last of a kind makes the kernel patch its own code.
	 */
	size_t first = set->fd_slots.count;
	TRY(fd_slot_open_thread(set, gettid(), cpus, true, START_TRIAL));
	size_t end = set->fd_slots.count;
	struct error *error = NULL;
	if (end > first && any_event_is_left(set->plan))
		error = attach_threads(
			set, &(struct attach_request){ cpus, true, start_of_threads(set) });
	fd_slot_close_range(set, first, end);
	return error;
}

/* With no CPU to open them on yet, the events are tried on another, so that faults show at once. */
static struct error *cpus_await(struct event_fds *set, const struct number_set *online)
{
	const struct number_set *chosen = &set->plan->target->cpus;

	if (!chosen->numbers.count || !online->numbers.count || number_set_overlaps(chosen, online))
		return NULL;
	struct fd_slot fd_slot = { .tid = -1, .cpu = online->numbers.items[0], .stand_in = true };
	TRY(fd_slot_open(set, fd_slot, START_TRIAL));
	fd_slot_close_range(set, 0, set->fd_slots.count);
	if (set->options.sampling)
		notes_add(set->plan->options.notes, "'lscpu -e' lists the CPUs",
			  "none of the chosen CPUs was online at the start");
	return NULL;
}

static struct error *fd_slots_open(struct event_fds *set, const struct number_set *online,
				   const struct number_set *present)
{
	bool tasks = target_has_tasks(set->plan->target);

	/* A thread's event may be bound to a CPU that is offline, and is then ready for it. */
	if (tasks) {
		vector_each(cpu, &present->numbers)
			TRY(number_set_add(&set->thread_cpus, *cpu));
		TRY(threads_open(set, present));
	} else {
		TRY(cpus_await(set, online));
	}
	vector_each(cpu, &online->numbers) {
		if (!tasks)
			TRY(cpu_open(set, *cpu, false));
		TRY(cpu_open(set, *cpu, true));
	}
	TRY(open_errors_report(set->plan, set->options.sampling));
	TRY(set->options.adopt(set->options.owner, 0));
	if (set->options.sampling && !fds_are_left(SAMPLER_SPARE_FDS))
		return error_system(EMFILE, "cannot open the events");
	return NULL;
}

static size_t fd_slot_fds(const struct event_fds *set, struct fd_slot fd_slot)
{
	size_t count = 0;

	for (uint32_t i = 0; i < set->plan->events.count; i++)
		count += fd_slot_wants(set, &fd_slot, i);
	return count;
}

/* How many the whole set takes, if every event that has not failed yet opens. */
static size_t fds_wanted(const struct event_fds *set, const struct number_set *cpus)
{
	const struct target *target = set->plan->target;
	AUTO_NUMBER_SET struct number_set tids = { 0 };
	bool tasks = target_has_tasks(target);
	size_t each = tasks ? fd_slot_fds(set, (struct fd_slot){ .cpu = -1 }) : 0, once = 0;

	vector_each(cpu, &cpus->numbers) {
		each += fd_slot_fds(set, (struct fd_slot){ .tid = tasks ? 0 : -1, .cpu = *cpu });
		once += fd_slot_fds(set, (struct fd_slot){ -1, *cpu, .uncore = true });
	}
	if (tasks && target->kind != TARGET_COMMAND)
		error_free(target_threads(target, &tids));
	size_t places = target->per_thread ? tids.numbers.count + 1 : cpus->numbers.count;
	size_t rings = set->options.sampling ? 2 * places + SAMPLER_SPARE_FDS : 0;
	return each * (tids.numbers.count + 1) + once + rings;
}

struct error *event_fds_shortage(struct plan *plan, const struct event_fds_options *options,
				 size_t besides)
{
	struct event_fds set = { .plan = plan, .options = *options };
	AUTO_NUMBER_SET struct number_set cpus = { 0 };

	TRY(topology_present_cpus(&cpus));
	uint64_t needed = fds_wanted(&set, &cpus) + fds_in_use() + SAMPLER_SPARE_FDS + besides;
	return error_hint(error_new(ERROR_FAILED,
				    "too few file descriptors: %" PRIu64
				    " are needed, and the limit is %" PRIu64,
				    needed, fds_limit()),
			  "raise the hard limit, as root with 'ulimit -n %" PRIu64
			  "', or measure fewer events, threads or CPUs",
			  needed);
}

struct error *event_fds_open(struct event_fds *set, struct plan *plan,
			     const struct event_fds_options *options)
{
	AUTO_NUMBER_SET struct number_set online = { 0 }, present = { 0 };

	*set = (struct event_fds){ .plan = plan, .options = *options, .opened_at = clock_now() };
	TRY_ALLOCATE(set->on = calloc(plan->events.count + 1, sizeof(*set->on)));
	for (uint32_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *planned = &plan->events.items[i];

		set->on[i] = !plan->options.start_disabled || planned->leader != i ||
			     planned_event_is_sideband(planned);
	}
	TRY(topology_online_cpus(&online));
	TRY(topology_present_cpus(&present));
	/* An attach would like as many again for a moment. */
	fds_make_room(2 * fds_wanted(set, &present));

	struct error *error = fd_slots_open(set, &online, &present);
	if (!error || error->number != EMFILE)
		return error;
	error_free(error);
	fd_slot_close_range(set, 0, set->fd_slots.count);
	return event_fds_shortage(plan, options, 0);
}

struct error *event_fds_start(struct event_fds *set)
{
	bool threads_are_off = start_of_threads(set) == START_OFF;

	set->started = true;
	vector_each(fd_slot, &set->fd_slots) {
		if (fd_slot->tid < 0 || threads_are_off)
			TRY(fd_slot_start(set, fd_slot));
	}
	return NULL;
}

static struct error *switch_everywhere(struct event_fds *set, uint32_t event, bool on)
{
	set->on[event] = on;
	vector_each(fd_slot, &set->fd_slots)
		TRY(fd_slot_switch(set, fd_slot, event));
	return NULL;
}

/* Members first, so that a group begins as one. */
static struct error *switch_named(struct event_fds *set, const char *name, bool on)
{
	for (uint32_t i = (uint32_t)set->plan->events.count; i-- > 0;) {
		const struct planned_event *planned = &set->plan->events.items[i];
		bool follows_leader = !name && planned->leader != i && (set->on[i] || !on);

		if (planned_event_is_named(planned, name) && !follows_leader &&
		    !planned_event_is_sideband(planned))
			TRY(switch_everywhere(set, i, on));
	}
	return NULL;
}

struct error *event_fds_switch(struct event_fds *set, const char *name, bool on)
{
	TRY(switch_named(set, name, on));
	if (!event_fds_inherits(set) || number_set_has(&set->plan->target->ids, getpid()) ||
	    number_set_has(&set->plan->target->ids, gettid()))
		return NULL;
	/* A thread that was being created has copied the old state. By now it can be reached. */
	usleep(SWITCH_PAUSE_US);
	return switch_named(set, name, on);
}

struct error *event_fds_switch_event(struct event_fds *set, uint32_t event, bool on)
{
	return switch_everywhere(set, event, on);
}

/* Closes the sites of that thread, or the CPU-wide ones of that CPU. */
static void fd_slots_retire(struct event_fds *set, int tid, int cpu)
{
	size_t kept = 0;

	for (size_t i = 0; i < set->fd_slots.count; i++) {
		struct fd_slot *fd_slot = &set->fd_slots.items[i];

		if (fd_slot->events && !fd_slot->uncore && fd_slot->tid == tid &&
		    (tid >= 0 || fd_slot->cpu == cpu)) {
			if (set->options.retire)
				set->options.retire(set->options.owner, fd_slot);
			fd_slot_close_range(set, i, i + 1);
		}
		if (fd_slot->events)
			set->fd_slots.items[kept++] = *fd_slot;
	}
	set->fd_slots.count = kept;
}

static struct error *cpu_arrive(struct event_fds *set, int cpu)
{
	AUTO_NUMBER_SET struct number_set alone = { 0 };
	size_t first = set->fd_slots.count;

	if (!target_has_tasks(set->plan->target)) {
		TRY(cpu_open(set, cpu, false));
		TRY(set->options.adopt(set->options.owner, first));
		return set->started && set->fd_slots.count > first ?
			       fd_slot_start(set, vector_last(&set->fd_slots)) :
			       NULL;
	}
	if (number_set_has(&set->thread_cpus, cpu))
		return NULL;
	TRY(number_set_add(&set->thread_cpus, cpu));
	TRY(number_set_add(&alone, cpu));
	TRY(attach_threads(set, &(struct attach_request){ &alone, false, START_ON }));
	return set->options.adopt(set->options.owner, first);
}

struct error *event_fds_follow_cpu(struct event_fds *set, int cpu, bool online)
{
	struct fd_slot fd_slot = { .tid = target_has_tasks(set->plan->target) ? 0 : -1,
				   .cpu = cpu };
	struct notes *notes = set->plan->options.notes;
	uint64_t elapsed = (clock_now() - set->opened_at) / MILLISECOND;

	if (!fd_slot_fds(set, fd_slot))
		return NULL;
	/* What was opened for a whole CPU died when that left, even if it is back by now. */
	fd_slots_retire(set, -1, cpu);
	notes_add(notes, NULL, "CPU %d %s at %" PRIu64 ".%03" PRIu64 " s; %s", cpu,
		  online ? "came online" : "went offline", elapsed / 1000, elapsed % 1000,
		  online ? "it is measured from then on" : "what it measured is kept");
	struct error *error = online ? cpu_arrive(set, cpu) : NULL;
	/* The other CPUs are still worth measuring. */
	if (error)
		notes_add_error(notes, error_prefix(error, "CPU %d is left out", cpu));
	return NULL;
}

struct error *event_fds_add_thread(struct event_fds *set, int tid)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };
	size_t first = set->fd_slots.count;

	TRY(topology_online_cpus(&online));
	fds_make_room((first + 1) * set->plan->events.count);
	struct error *error = fd_slot_open_thread(set, tid, &online, true, START_ON);
	if (error && error->number != ESRCH)
		return error;
	error_free(error);
	return set->options.adopt(set->options.owner, first);
}

void event_fds_remove_thread(struct event_fds *set, int tid)
{
	fd_slots_retire(set, tid, -1);
}

void event_fds_close(struct event_fds *set)
{
	if (set->fd_slots.count)
		fd_slot_close_range(set, 0, set->fd_slots.count);
	vector_free(&set->fd_slots);
	free(TAKE(set->on));
	number_set_free(&set->thread_cpus);
}
