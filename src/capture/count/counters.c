#include "capture/count/counters.h"

#include <errno.h>

#include "capture/count/child_counts.h"
#include "capture/count/counter_totals.h"
#include "capture/count/rdpmc.h"
#include "capture/count/residence.h"
#include "capture/open/diagnosis.h"
#include "capture/open/open_errors.h"
#include "kernel/perf.h"

#define FORMAT_ALONE (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define FORMAT_GROUP (FORMAT_ALONE | PERF_FORMAT_GROUP)

/* A group cannot be read while a thread is halfway through inheriting it or giving it up. */
enum { GROUP_READ_TRIES = 10000, GROUP_READ_PAUSE_US = 100 };

/* What a read with FORMAT_GROUP gives. */
struct group_counts {
	uint64_t count, enabled, running;
	uint64_t values[];
};

struct counters {
	struct plan *plan;
	struct event_fds fds;
	struct counter_totals counter_totals;
	struct group_counts *group; /* has room for the whole plan */
	size_t group_size;
	struct child_counts *child_counts; /* NULL unless a command's threads are counted apart */
	struct residence *residence; /* NULL unless threads' hardware counters are bound to CPUs */
	uint64_t resident; /* from `residence`, for the leader that is being read */
	uint64_t enabled; /* of the last event that was read; UINT64_MAX if it could not be */
	bool has_switched; /* so that one event may have been on while another was off */
	uint32_t first_open; /* an event that every thread has a reading of */
	struct rdpmc_counters own;
};

static void store(struct counters *counters, const struct fd_slot *fd_slot, uint32_t event,
		  struct count count)
{
	counters->enabled = count.enabled;
	/* While a thread runs elsewhere, an event that is bound to one CPU has nothing to miss. */
	if (UNLIKELY(fd_slot->cpu >= 0 && fd_slot->tid >= 0))
		count.enabled = MAX(count.running, counters->resident);
	counter_totals_update(&counters->counter_totals, fd_slot->events[event].slot, count);
}

static struct error *read_failure(struct counters *counters, const struct fd_slot *fd_slot,
				  uint32_t event, ssize_t result)
{
	if (result < 0)
		return error_system((int)-result, "cannot read '%s'",
				    counters->plan->events.items[event].name);
	counters->counter_totals.list.items[fd_slot->events[event].slot].unplaced = true;
	counters->enabled = UINT64_MAX;
	return NULL;
}

static struct error *read_alone(struct counters *counters, const struct fd_slot *fd_slot,
				uint32_t event)
{
	struct count count;
	ssize_t result = perf_read(fd_slot->events[event].fd, &count, sizeof(count));

	if (UNLIKELY(result <= 0))
		return read_failure(counters, fd_slot, event, result);
	store(counters, fd_slot, event, count);
	return NULL;
}

/*
 * When its CPU leaves, a group dissolves and its read shrinks to the leader. The members are then
 * read by their own fds, which for this reason do not have the group's format.
 */
static struct error *read_group(struct counters *counters, const struct fd_slot *fd_slot,
				uint32_t leader)
{
	const struct planned_event *events = counters->plan->events.items;
	const struct group_counts *group = counters->group;
	int fd = fd_slot->events[leader].fd;
	ssize_t result = perf_read(fd, counters->group, counters->group_size);
	uint32_t end = leader, members = 0;

	for (int tries = GROUP_READ_TRIES; UNLIKELY(result == -ECHILD) && tries > 0; tries--) {
		usleep(GROUP_READ_PAUSE_US);
		result = perf_read(fd, counters->group, counters->group_size);
	}
	if (UNLIKELY(result <= 0))
		return read_failure(counters, fd_slot, leader, result);
	for (; end < counters->plan->events.count && events[end].leader == leader; end++)
		members += fd_slot->events[end].fd >= 0;
	for (uint32_t event = leader, at = 0; event < end; event++) {
		if (fd_slot->events[event].fd < 0)
			continue;
		if (UNLIKELY(at > 0 && group->count != members))
			TRY(read_alone(counters, fd_slot, event));
		else
			store(counters, fd_slot, event,
			      (struct count){ group->values[at++], group->enabled,
					      group->running });
	}
	return NULL;
}

/*
 * For the first event that was read. Its time passes only while the thread or an heir runs, so if
 * it stands still, so do the others. Most threads of a large process sleep.
 */
static bool thread_has_slept(const struct counters *counters, struct fd_slot *fd_slot)
{
	bool has_slept = counters->enabled == fd_slot->enabled && counters->enabled != UINT64_MAX;

	fd_slot->enabled = counters->enabled;
	return has_slept && fd_slot->cpu < 0 && !counters->has_switched;
}

static struct error *read_fd_slot(struct counters *counters, struct fd_slot *fd_slot)
{
	bool is_first = true;

	for (uint32_t event = 0; fd_slot->events && event < counters->plan->events.count; event++) {
		const struct planned_event *planned = &counters->plan->events.items[event];

		if (fd_slot->events[event].fd < 0)
			continue;
		if (UNLIKELY(counters->residence))
			counters->resident = residence_read(counters->residence, fd_slot, event);
		if (planned->attr.read_format & PERF_FORMAT_GROUP)
			TRY(read_group(counters, fd_slot, event));
		else if (planned->leader == event || fd_slot->events[planned->leader].fd < 0)
			TRY(read_alone(counters, fd_slot, event));
		if (is_first && thread_has_slept(counters, fd_slot))
			break;
		is_first = false;
	}
	return NULL;
}

static bool read_own(struct counters *counters)
{
	const struct fd_slot *fd_slot = vector_last(&counters->fds.fd_slots);
	struct count count;

	for (uint32_t event = 0; event < counters->plan->events.count; event++) {
		if (fd_slot->events[event].fd < 0)
			continue;
		if (!rdpmc_counters_read(&counters->own, event, &count))
			return false;
		store(counters, fd_slot, event, count);
	}
	return true;
}

static void fd_slot_retire(void *owner, struct fd_slot *fd_slot)
{
	struct counters *counters = owner;

	notes_add_error(counters->plan->options.notes, read_fd_slot(counters, fd_slot));
}

static struct error *fd_slot_adopt(struct counters *counters, struct fd_slot *fd_slot)
{
	struct reading reading = { .cpu = fd_slot->cpu, .tid = fd_slot->tid };
	/* A CPU that returns, or a thread whose start was reported, has its readings already. */
	bool may_exist = fd_slot->tid < 0 || (fd_slot->cpu < 0 && counters->child_counts);

	if (fd_slot->tid >= 0 && counters->plan->target->per_thread)
		proc_comm(fd_slot->tid, reading.comm);
	for (; fd_slot->events && reading.event < counters->plan->events.count; reading.event++) {
		struct fd_slot_event *opened = &fd_slot->events[reading.event];

		if (opened->fd < 0)
			continue;
		if (may_exist)
			opened->slot = counter_totals_find(&counters->counter_totals, reading.event,
							   fd_slot->cpu, fd_slot->tid);
		if (opened->slot == NO_ID)
			TRY(counter_totals_add(&counters->counter_totals, &reading, &opened->slot));
		counter_totals_resume(&counters->counter_totals, opened->slot);
	}
	return NULL;
}

static struct error *fd_slots_adopt(void *owner, size_t first)
{
	struct counters *counters = owner;

	for (size_t i = first; i < counters->fds.fd_slots.count; i++)
		TRY(fd_slot_adopt(counters, &counters->fds.fd_slots.items[i]));
	return NULL;
}

static void plan_for_counting(struct plan *plan, bool follows_child_counts)
{
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct planned_event *planned = &plan->events.items[i];
		bool has_members = i + 1 < plan->events.count && planned[1].leader == i;

		planned->attr.read_format = has_members ? FORMAT_GROUP : FORMAT_ALONE;
		planned->attr.inherit &= !follows_child_counts;
		if (planned->event->modifiers.retire_latency)
			planned->fate = FATE_NOT_KERNEL;
	}
}

static bool is_of_threads(const struct planned_event *planned)
{
	return planned->fate == FATE_OPEN && planned->event->pmu_kind != PMU_UNCORE;
}

struct error *counters_open(struct plan *plan, struct counters **counters)
{
	AUTO(counters_close) struct counters *made = calloc(1, sizeof(*made));
	const struct target *target = plan->target;
	bool follows_child_counts =
		target->kind == TARGET_COMMAND && target->per_thread && !target->no_inherit;

	TRY_ALLOCATE(made);
	made->plan = plan;
	made->group_size =
		sizeof(*made->group) + plan->events.count * sizeof(made->group->values[0]);
	TRY_ALLOCATE(made->group = malloc(made->group_size));
	plan_for_counting(plan, follows_child_counts);
	bool is_own = rdpmc_counters_request(plan);
	TRY(event_fds_open(&made->fds, plan,
			   &(struct event_fds_options){ .adopt = fd_slots_adopt,
							.retire = fd_slot_retire,
							.owner = made }));
	open_errors_note_user_only(plan);
	TRY(residence_open(&made->fds, &made->residence));
	while (made->first_open < plan->events.count &&
	       !is_of_threads(&plan->events.items[made->first_open]))
		made->first_open++;
	if (follows_child_counts && made->first_open < plan->events.count)
		TRY(child_counts_open(plan, &made->child_counts));
	if (is_own)
		rdpmc_counters_map(&made->own, &made->fds);
	*counters = TAKE(made);
	return NULL;
}

struct error *counters_start(struct counters *counters)
{
	/* Events that running threads inherit have been on since they were opened. */
	if (counters->plan->target->kind != TARGET_COMMAND && event_fds_inherits(&counters->fds))
		TRY(counters_reset(counters));
	if (counters->child_counts)
		TRY(event_fds_start(child_counts_events(counters->child_counts)));
	TRY(event_fds_start(&counters->fds));
	return counters->residence ? event_fds_start(residence_events(counters->residence)) : NULL;
}

struct error *counters_switch(struct counters *counters, const char *name, bool on)
{
	counters->has_switched = true;
	if (counters->child_counts)
		TRY(event_fds_switch(child_counts_events(counters->child_counts), name, on));
	if (counters->residence && !on)
		TRY(event_fds_switch(residence_events(counters->residence), name, false));
	TRY(event_fds_switch(&counters->fds, name, on));
	if (counters->residence && on)
		TRY(event_fds_switch(residence_events(counters->residence), name, true));
	return NULL;
}

struct error *counters_switch_event(struct counters *counters, uint32_t event, bool on)
{
	counters->has_switched = true;
	if (counters->child_counts)
		TRY(event_fds_switch_event(child_counts_events(counters->child_counts), event, on));
	if (counters->residence && !on)
		TRY(event_fds_switch_event(residence_events(counters->residence), event, false));
	TRY(event_fds_switch_event(&counters->fds, event, on));
	if (counters->residence && on)
		TRY(event_fds_switch_event(residence_events(counters->residence), event, true));
	return NULL;
}

/* The kernel's own reset would leave the times, and the counts of threads that have exited. */
struct error *counters_reset(struct counters *counters)
{
	struct readings readings;

	TRY(counters_read(counters, &readings));
	counter_totals_reset(&counters->counter_totals);
	return NULL;
}

__attribute__((flatten)) struct error *counters_read_into(struct counters *counters,
							  void (*take)(void *context,
								       struct readings readings),
							  void *context)
{
	if (counters->child_counts)
		TRY(counters_follow_threads(counters));
	if (!counters->own.pages || !read_own(counters)) {
		vector_each(fd_slot, &counters->fds.fd_slots)
			TRY(read_fd_slot(counters, fd_slot));
	}
	take(context, (struct readings){ counters->counter_totals.readings.items,
					 counters->counter_totals.readings.count });
	return NULL;
}

static void readings_keep(void *place, struct readings readings)
{
	*(struct readings *)place = readings;
}

struct error *counters_read(struct counters *counters, struct readings *readings)
{
	return counters_read_into(counters, readings_keep, readings);
}

static bool has_starved(const struct counters *counters, uint32_t event)
{
	const struct planned_event *planned = &counters->plan->events.items[event];
	bool enabled = false, ran = false;

	for (size_t i = 0; i < counters->counter_totals.readings.count; i++) {
		const struct reading *reading = &counters->counter_totals.readings.items[i];

		if (reading->event == planned->leader &&
		    counters->counter_totals.list.items[i].unplaced)
			return true;
		enabled |= reading->event == event && reading->count.enabled;
		ran |= reading->event == event && reading->count.running;
	}
	return enabled && !ran;
}

/* On a hybrid CPU, an event that never ran means only that the task kept to the other cores. */
static bool has_counterpart(const struct plan *plan, const struct event *event)
{
	vector_each(other, &plan->events) {
		if (other->event != event && other->event->first_alike == event->first_alike)
			return true;
	}
	return false;
}

void counters_explain(const struct counters *counters, struct notes *notes)
{
	const struct plan *plan = counters->plan;
	AUTO_VECTOR VECTOR(struct error *) causes = { 0 };

	if (error_discard(vector_extend(&causes, plan->events.count)))
		return;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *planned = &plan->events.items[i];
		const struct planned_event *leader = &plan->events.items[planned->leader];
		bool grouped =
			leader != planned || (i + 1 < plan->events.count && planned[1].leader == i);

		if (planned->fate != FATE_OPEN || !has_starved(counters, i))
			continue;
		if (target_has_tasks(plan->target) && has_counterpart(plan, planned->event))
			causes.items[i] =
				error_new(ERROR_FAILED, "the target never ran on that kind "
							"of core, or no counter was free there");
		else
			causes.items[i] = diagnosis_of_starving(leader->event, grouped);
	}
	open_errors_add_notes(plan, causes.items, notes);
	vector_each(cause, &causes)
		error_free(*cause);
}

struct error *counters_follow_cpu(struct counters *counters, int cpu, bool online)
{
	return event_fds_follow_cpu(&counters->fds, cpu, online);
}

int counters_fd(const struct counters *counters)
{
	return counters->child_counts ? child_counts_fd(counters->child_counts) : -1;
}

static struct error *thread_add_readings(struct counters *counters, int tid, int parent)
{
	struct counter_totals *counter_totals = &counters->counter_totals;
	uint32_t slot = counter_totals_find(counter_totals, counters->first_open, -1, parent);
	struct reading reading = { .cpu = -1, .tid = tid };

	if (slot != NO_ID)
		memcpy(reading.comm, counter_totals->readings.items[slot].comm, COMM_SIZE);
	for (; reading.event < counters->plan->events.count; reading.event++) {
		if (is_of_threads(&counters->plan->events.items[reading.event]))
			TRY(counter_totals_add(counter_totals, &reading, &slot));
	}
	return NULL;
}

static void thread_rename(struct counters *counters, int tid, const char *comm)
{
	for (uint32_t event = 0; event < counters->plan->events.count; event++) {
		uint32_t slot = counter_totals_find(&counters->counter_totals, event, -1, tid);

		if (slot != NO_ID)
			memcpy(counters->counter_totals.readings.items[slot].comm, comm, COMM_SIZE);
	}
}

void counters_reread_name(struct counters *counters, int tid)
{
	char comm[COMM_SIZE] = "";

	proc_comm(tid, comm);
	if (*comm)
		thread_rename(counters, tid, comm);
}

static struct error *child_event_apply(struct counters *counters, const struct child_event *child)
{
	uint32_t slot;

	switch (child->kind) {
	case CHILD_STARTED:
		TRY(thread_add_readings(counters, child->tid, child->parent));
		/* Without counters of its own, the thread has to exit before its counts show. */
		error_free(event_fds_add_thread(&counters->fds, child->tid));
		break;
	case CHILD_RENAMED:
		thread_rename(counters, child->tid, child->comm);
		break;
	case CHILD_EXITED:
		event_fds_remove_thread(&counters->fds, child->tid);
		break;
	case CHILD_COUNTED:
		event_fds_remove_thread(&counters->fds, child->tid);
		slot = counter_totals_find(&counters->counter_totals, child->event, -1, child->tid);
		if (slot != NO_ID)
			counter_totals_settle(
				&counters->counter_totals, slot, child->count,
				counters->plan->events.items[child->event].event->pmu_kind ==
					PMU_CORE);
		break;
	}
	return NULL;
}

struct error *counters_follow_threads(struct counters *counters)
{
	const struct child_event *child = NULL;
	size_t count = 0;

	if (counters->child_counts)
		TRY(child_counts_poll(counters->child_counts, &child, &count));
	for (size_t i = 0; i < count; i++)
		TRY(child_event_apply(counters, &child[i]));
	return NULL;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	rdpmc_counters_free(&counters->own);
	child_counts_close(counters->child_counts);
	residence_close(counters->residence);
	event_fds_close(&counters->fds);
	counter_totals_free(&counters->counter_totals);
	free(counters->group);
	free(counters);
}
