#include "capture/open/fd_slot.h"

#include <errno.h>
#include <fcntl.h>

#include "capture/open/diagnosis.h"
#include "capture/open/fallback.h"
#include "kernel/hotplug.h"
#include "kernel/perf.h"
#include "kernel/topology.h"

/* A thread that forks can hand its events to the child between a leader's open and a member's. */
enum { THREAD_TRIES = 8 };

#define HINT_FIELDS \
	"compare fields of the event's format file in tracefs, as in 'fd == 1 && count > 64'"
#define HINT_ADDRESSES \
	"a range without @FILE must be the kernel's, and one with it needs user space traced"

/* An fd slot while it is being opened. */
struct opening {
	struct event_fds *fds;
	struct plan *plan;
	struct fd_slot *fd_slot;
	enum fd_slot_start start;
};

/* A group is opened on the CPUs of its first hardware event's PMU. */
static const struct event *group_anchor(const struct plan *plan, uint32_t index)
{
	const struct planned_event *events = plan->events.items;
	uint32_t leader = events[index].leader;

	for (uint32_t i = leader; i < plan->events.count && events[i].leader == leader; i++) {
		if (events[i].event->pmu_kind != PMU_OTHER || events[i].event->cpus.numbers.count)
			return events[i].event;
	}
	return events[index].event;
}

bool fd_slot_wants(const struct event_fds *fds, const struct fd_slot *fd_slot, uint32_t event)
{
	const struct planned_event *planned = &fds->plan->events.items[event];
	const struct event *anchor = group_anchor(fds->plan, event);
	const struct target *target = fds->plan->target;

	if (planned->fate > FATE_OPEN || fd_slot->uncore != (anchor->pmu_kind == PMU_UNCORE))
		return false;
	if (fd_slot->uncore)
		return number_set_allows(&anchor->cpus, fd_slot->cpu) &&
		       (number_set_allows(&target->cpus, fd_slot->cpu) ||
			!number_set_overlaps(&anchor->cpus, &target->cpus));
	bool bound = fd_slot->tid < 0 || target->cpus.numbers.count || fds->options.per_cpu ||
		     (anchor->pmu_kind == PMU_OTHER && anchor->cpus.numbers.count &&
		      !fds->options.sampling);
	if (fd_slot->cpu < 0 || !bound)
		return fd_slot->cpu < 0 && !bound;
	/* Code that runs on a chosen CPU may have been mapped on any other. */
	return planned_event_is_sideband(planned) ||
	       ((fd_slot->stand_in || number_set_allows(&target->cpus, fd_slot->cpu)) &&
		number_set_allows(&anchor->cpus, fd_slot->cpu));
}

/*
 * Opening an event that is on interrupts the CPU on which its thread last ran, even if the thread
 * sleeps. So of a thread's counters only the first is opened that way, and the rest are then
 * enabled.
 */
static bool is_enabled_later(const struct opening *opening, uint32_t index)
{
	const struct fd_slot *fd_slot = opening->fd_slot;

	if (opening->start != START_ON || opening->fds->options.sampling || fd_slot->tid < 0 ||
	    opening->plan->events.items[index].leader != index || !opening->fds->on[index])
		return false;
	for (uint32_t earlier = 0; earlier < index; earlier++) {
		if (fd_slot->events[earlier].fd >= 0)
			return true;
	}
	return false;
}

static void attr_set_start(const struct opening *opening, uint32_t index)
{
	struct planned_event *planned = &opening->plan->events.items[index];
	struct event_attr *attr = &planned->attr;
	bool on = opening->fds->on[index], leads = planned->leader == index;

	attr->disabled =
		!on || (leads && opening->start != START_ON) || is_enabled_later(opening, index);
	/* Hardware cannot start a trace that has no AUX area yet. */
	attr->disabled |=
		opening->plan->aux.event && planned->event->trace && opening->start == START_ON;
	attr->enable_on_exec = on && leads && opening->start == START_AT_EXEC;
	/* Arm counts a disabled leader towards its group's size only if an exec would enable it. */
	if (leads && planned->event->modifiers.weak && attr->disabled &&
	    (opening->start == START_TRIAL || opening->fd_slot->tid < 0))
		attr->enable_on_exec = true;
}

/* Returns an fd or a negative errno. */
static int event_open(const struct opening *opening, const struct planned_event *planned, int group)
{
	const struct plan_options *options = &opening->plan->options;
	bool in_cgroup = planned->cgroup_path && !opening->fd_slot->uncore &&
			 !planned_event_is_sideband(planned);
	AUTO_CLOSE int cgroup = in_cgroup ? open(planned->cgroup_path, O_RDONLY | O_CLOEXEC) : -1;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	int pid = in_cgroup ? cgroup : opening->fd_slot->tid, cpu = opening->fd_slot->cpu;

	if (in_cgroup && cgroup < 0)
		return -errno;
	if (options->trace)
		options->trace(&planned->attr, pid, cpu, group, flags, NULL);
	int result = perf_open(&planned->attr, pid, cpu, group, flags);
	if (options->trace)
		options->trace(&planned->attr, pid, cpu, group, flags, &result);
	return result;
}

bool event_fds_inherits(const struct event_fds *fds)
{
	vector_each(planned, &fds->plan->events) {
		if (planned->fate <= FATE_OPEN && planned->attr.inherit)
			return target_has_tasks(fds->plan->target);
	}
	return false;
}

static bool cpu_is_offline(int cpu)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };

	return cpu >= 0 && !error_discard(topology_online_cpus(&online)) &&
	       !number_set_has(&online, cpu);
}

/* The errno to report if the refusal says nothing about the event itself; otherwise 0. */
static int fault_of_fd_slot(const struct fd_slot *fd_slot, int number)
{
	if (number == ESRCH || number == EMFILE || number == ENFILE || number == ENOMEM)
		return number;
	return (number == ENODEV || number == ENOENT) && cpu_is_offline(fd_slot->cpu) ? ENODEV : 0;
}

/*
 * Tries the fallbacks. After a failure, `judged` is the attr that the result is about. An event
 * that is not supported keeps its fallbacks, to show as "cycles:u" beside its neighbours.
 */
static int event_negotiate(const struct opening *opening, struct planned_event *planned, int group,
			   struct event_attr *judged)
{
	AUTO_NOTES struct notes notes = { 0 };
	struct planned_event original = *planned;
	int first = event_open(opening, planned, group), result = first;

	while (result < 0 && !fault_of_fd_slot(opening->fd_slot, -result) &&
	       fallback_apply(opening->plan, planned, -result, &notes))
		result = event_open(opening, planned, group);
	*judged = planned->attr;
	if (result >= 0) {
		notes_add_all(opening->plan->options.notes, &notes);
		planned->fate = FATE_OPEN;
		return result;
	}
	/* A PMU such as msr cannot leave the kernel out, so what the user lacks is permission. */
	if (first == -EACCES && result == -EINVAL && planned->event->pmu_kind == PMU_OTHER &&
	    planned->attr.type >= PERF_TYPE_MAX && !planned->attr.sample_period) {
		*judged = original.attr;
		result = first;
	}
	if (opening->fds->options.sampling || result == -EACCES || result == -EPERM ||
	    fault_of_fd_slot(opening->fd_slot, -result))
		*planned = original;
	return result;
}

static bool opens_alone(const struct opening *opening, const struct planned_event *planned,
			const struct event_attr *attr)
{
	struct planned_event alone = *planned;

	alone.attr = *attr;
	alone.attr.disabled = true;
	int fd = event_open(opening, &alone, -1);
	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

static void fd_slot_close_event(struct fd_slot *fd_slot, uint32_t index)
{
	if (fd_slot->events[index].fd >= 0)
		perf_close(fd_slot->events[index].fd);
	fd_slot->events[index].fd = -1;
}

/* Members that were already opened are closed, to be opened again as leaders. */
static void group_break_up(const struct opening *opening, uint32_t leader)
{
	struct plan *plan = opening->plan;

	notes_add_as(plan->options.notes, NOTE_FALLBACK, NULL,
		     "the weak group of '%s' does not fit the PMU, so its events take turns",
		     plan->events.items[leader].name);
	for (uint32_t i = leader + 1; i < plan->events.count; i++) {
		struct planned_event *member = &plan->events.items[i];

		if (member->leader != leader || member->event->needs_leader)
			continue;
		fd_slot_close_event(opening->fd_slot, i);
		member->leader = i;
		opening->fds->on[i] = opening->fds->on[leader];
	}
}

/* The next member leads what is left of the group. */
static void group_lose_leader(struct event_fds *fds, uint32_t leader)
{
	struct planned_event *events = fds->plan->events.items;
	uint32_t next = leader + 1;

	if (next == fds->plan->events.count || events[next].leader != leader)
		return;
	fds->on[next] = fds->on[leader];
	events[next].attr.pinned = events[leader].attr.pinned;
	events[next].attr.exclusive = events[leader].attr.exclusive;
	events[next].attr.read_format = events[leader].attr.read_format;
	for (uint32_t i = next; i < fds->plan->events.count && events[i].leader == leader; i++)
		events[i].leader = next;
}

static struct error *cause_of(const struct opening *opening, const struct planned_event *planned,
			      const struct event_attr *attr, int number)
{
	return diagnosis_of_open(&(struct failed_open){ .attr = attr,
							.event = planned->event,
							.pid = opening->fd_slot->tid,
							.cpu = opening->fd_slot->cpu,
							.number = number });
}

static struct error *misfit(void)
{
	return error_hint(error_new(ERROR_FAILED, "it does not fit in its group"),
			  "a group holds events of one PMU, and no more than that has counters: "
			  "split it, or make it weak with :W");
}

static struct error *event_failure(const struct event_fds *fds, const char *name,
				   struct error *cause)
{
	return error_prefix(cause, "cannot %s '%s'", fds->options.sampling ? "sample" : "count",
			    name);
}

/* The first open of an event. It may move `index` back, to a group that has to be opened anew. */
static struct error *event_settle(const struct opening *opening, uint32_t *index, int group)
{
	struct planned_event *planned = &opening->plan->events.items[*index];
	struct event_attr last;
	int result = event_negotiate(opening, planned, group, &last);

	if (result >= 0) {
		opening->fd_slot->events[*index].fd = result;
		return NULL;
	}
	int fault = fault_of_fd_slot(opening->fd_slot, -result);
	if (fault)
		return error_system(fault, "cannot open '%s'", planned->name);
	bool too_many = group >= 0 && opens_alone(opening, planned, &last);
	if (too_many && planned->event->modifiers.weak && !planned->event->needs_leader) {
		*index = planned->leader;
		group_break_up(opening, *index);
		return NULL;
	}
	struct error *cause = too_many ? misfit() : cause_of(opening, planned, &last, -result);
	if (opening->fds->options.sampling)
		return event_failure(opening->fds, planned->name, cause);
	planned->cause = cause;
	planned->fate = cause->kind == ERROR_UNSUPPORTED ? FATE_NOT_SUPPORTED : FATE_NOT_COUNTED;
	group_lose_leader(opening->fds, *index);
	return NULL;
}

static struct error *event_repeat(const struct opening *opening, uint32_t index, int group)
{
	const struct planned_event *planned = &opening->plan->events.items[index];
	int result = event_open(opening, planned, group);

	if (result >= 0) {
		opening->fd_slot->events[index].fd = result;
		return NULL;
	}
	/* A cgroup that has been removed has nothing more to count. */
	if (planned->cgroup_path && access(planned->cgroup_path, F_OK) != 0 &&
	    !opening->fds->options.sampling)
		return NULL;
	int fault = result == -ENODEV ? ENODEV : fault_of_fd_slot(opening->fd_slot, -result);
	if (fault || (group >= 0 && result == -EINVAL))
		return error_system(fault ?: EINVAL, "cannot open '%s'", planned->name);
	return event_failure(opening->fds, planned->name,
			     cause_of(opening, planned, &planned->attr, -result));
}

static struct error *fd_slot_set_filters(const struct opening *opening)
{
	for (uint32_t i = 0; i < opening->plan->events.count; i++) {
		const struct event *event = opening->plan->events.items[i].event;
		int fd = opening->fd_slot->events[i].fd;

		if (fd < 0 || !event->filter)
			continue;
		if (perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)event->filter) < 0)
			return error_hint(error_new(ERROR_USAGE,
						    "the kernel rejects the filter '%s' for '%s'",
						    event->filter, event->name),
					  event->trace ? HINT_ADDRESSES : HINT_FIELDS);
	}
	return NULL;
}

static struct error *fd_slot_enable_rest(const struct opening *opening)
{
	for (uint32_t i = 0; i < opening->plan->events.count; i++) {
		int fd = opening->fd_slot->events[i].fd;
		int result = fd >= 0 && is_enabled_later(opening, i) ?
				     perf_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) :
				     0;

		if (result < 0)
			return error_system(-result, "cannot enable '%s'",
					    opening->plan->events.items[i].name);
	}
	return NULL;
}

static struct error *fd_slot_open_events(const struct opening *opening)
{
	struct fd_slot *fd_slot = opening->fd_slot;

	for (uint32_t i = 0; i < opening->plan->events.count; i++) {
		const struct planned_event *planned = &opening->plan->events.items[i];
		int group = planned->leader == i ? -1 : fd_slot->events[planned->leader].fd;

		if (planned->fate == FATE_NOT_KERNEL)
			group_lose_leader(opening->fds, i);
		if (fd_slot->events[i].fd >= 0 || !fd_slot_wants(opening->fds, fd_slot, i))
			continue;
		attr_set_start(opening, i);
		TRY(planned->fate == FATE_PLANNED ? event_settle(opening, &i, group) :
						    event_repeat(opening, i, group));
	}
	TRY(fd_slot_set_filters(opening));
	return fd_slot_enable_rest(opening);
}

static bool fd_slot_is_wanted(const struct event_fds *fds, const struct fd_slot *fd_slot)
{
	for (uint32_t i = 0; i < fds->plan->events.count; i++) {
		if (fd_slot_wants(fds, fd_slot, i))
			return true;
	}
	return false;
}

struct error *fd_slot_open(struct event_fds *fds, struct fd_slot fd_slot, enum fd_slot_start start)
{
	size_t count = fds->plan->events.count;

	if (!fd_slot_is_wanted(fds, &fd_slot))
		return NULL;
	if (fd_slot.tid < 0)
		hotplug_await(fd_slot.cpu);
	TRY(vector_reserve(&fds->fd_slots, fds->fd_slots.count + 1));
	TRY_ALLOCATE(fd_slot.events = calloc(count, sizeof(*fd_slot.events)));
	for (size_t i = 0; i < count; i++)
		fd_slot.events[i] = (struct fd_slot_event){ .fd = -1, .slot = NO_ID };
	fds->fd_slots.items[fds->fd_slots.count++] = fd_slot;

	struct error *error = fd_slot_open_events(
		&(struct opening){ fds, fds->plan, vector_last(&fds->fd_slots), start });
	if (error) {
		fd_slot_close_range(fds, fds->fd_slots.count - 1, fds->fd_slots.count);
		fds->fd_slots.count--;
	}
	return error;
}

static struct error *fd_slot_open_persistently(struct event_fds *fds, struct fd_slot fd_slot,
					       enum fd_slot_start start)
{
	for (int tries = 1;; tries++) {
		struct error *error = fd_slot_open(fds, fd_slot, start);

		if (!error ||
		    (error->number != ENODEV && (error->number != EINVAL || tries == THREAD_TRIES)))
			return error;
		bool cpu_absent = error->number == ENODEV;
		error_free(error);
		if (cpu_absent) {
			number_set_remove(&fds->thread_cpus, fd_slot.cpu);
			return NULL;
		}
	}
}

struct error *fd_slot_open_thread(struct event_fds *fds, int tid, const struct number_set *cpus,
				  bool unbound, enum fd_slot_start start)
{
	size_t first = fds->fd_slots.count;
	struct error *error = NULL;

	if (unbound)
		error = fd_slot_open_persistently(fds, (struct fd_slot){ .tid = tid, .cpu = -1 },
						  start);
	for (size_t i = 0; !error && i < cpus->numbers.count; i++)
		error = fd_slot_open_persistently(
			fds, (struct fd_slot){ .tid = tid, .cpu = cpus->numbers.items[i] }, start);
	if (error) {
		fd_slot_close_range(fds, first, fds->fd_slots.count);
		fds->fd_slots.count = first;
	}
	return error;
}

void fd_slot_close_range(struct event_fds *fds, size_t first, size_t end)
{
	for (struct fd_slot *fd_slot = fds->fd_slots.items + first; first < end;
	     first++, fd_slot++) {
		if (fd_slot->events && fd_slot->tid < 0)
			hotplug_await(fd_slot->cpu);
		for (size_t i = fds->plan->events.count; fd_slot->events && i-- > 0;)
			fd_slot_close_event(fd_slot, (uint32_t)i);
		free(TAKE(fd_slot->events));
	}
}
