#include "capture/counters.h"

#include <errno.h>

#include "capture/causes.h"
#include "capture/diagnosis.h"
#include "capture/offspring.h"
#include "capture/own_counters.h"
#include "capture/residence.h"
#include "capture/tallies.h"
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
	struct open_set set;
	struct tallies tallies;
	struct group_counts *group; /* has room for the whole plan */
	size_t group_size;
	struct offspring *offspring; /* NULL unless a command's threads are told apart */
	struct residence *residence; /* NULL unless threads' hardware counters are bound to CPUs */
	uint64_t resident; /* what that gave for the leader that is being read */
	uint32_t first_open; /* an event that every thread has a reading of */
	struct own_counters own;
};

static void store(struct counters *counters, const struct site *site, uint32_t event,
		  struct count count)
{
	/* While a thread runs elsewhere, an event that is bound to one CPU has nothing to miss. */
	if (UNLIKELY(site->cpu >= 0 && site->tid >= 0))
		count.enabled = MAXIMUM(count.running, counters->resident);
	tallies_update(&counters->tallies, site->events[event].slot, count);
}

static struct error *read_failure(struct counters *counters, const struct site *site,
				  uint32_t event, ssize_t result)
{
	if (result < 0)
		return error_system((int)-result, "cannot read '%s'",
				    counters->plan->events.items[event].name);
	counters->tallies.list.items[site->events[event].slot].unplaced = true;
	return NULL;
}

static struct error *read_alone(struct counters *counters, const struct site *site, uint32_t event)
{
	struct count count;
	ssize_t result = perf_read(site->events[event].descriptor, &count, sizeof(count));

	if (UNLIKELY(result <= 0))
		return read_failure(counters, site, event, result);
	store(counters, site, event, count);
	return NULL;
}

/*
 * When its CPU leaves, a group dissolves and its read shrinks to the leader. The members are then
 * read by their own descriptors, which for this reason do not have the group's format.
 */
static struct error *read_group(struct counters *counters, const struct site *site, uint32_t leader)
{
	const struct planned_event *events = counters->plan->events.items;
	const struct group_counts *group = counters->group;
	int descriptor = site->events[leader].descriptor;
	ssize_t result = perf_read(descriptor, counters->group, counters->group_size);
	uint32_t end = leader, members = 0;

	for (int tries = GROUP_READ_TRIES; UNLIKELY(result == -ECHILD) && tries > 0; tries--) {
		usleep(GROUP_READ_PAUSE_US);
		result = perf_read(descriptor, counters->group, counters->group_size);
	}
	if (UNLIKELY(result <= 0))
		return read_failure(counters, site, leader, result);
	for (; end < counters->plan->events.count && events[end].leader == leader; end++)
		members += site->events[end].descriptor >= 0;
	for (uint32_t event = leader, at = 0; event < end; event++) {
		if (site->events[event].descriptor < 0)
			continue;
		if (UNLIKELY(at > 0 && group->count != members))
			TRY(read_alone(counters, site, event));
		else
			store(counters, site, event,
			      (struct count){ group->values[at++], group->enabled,
					      group->running });
	}
	return NULL;
}

static struct error *read_site(struct counters *counters, const struct site *site)
{
	for (uint32_t event = 0; site->events && event < counters->plan->events.count; event++) {
		const struct planned_event *planned = &counters->plan->events.items[event];

		if (site->events[event].descriptor < 0)
			continue;
		if (UNLIKELY(counters->residence))
			counters->resident = residence_read(counters->residence, site, event);
		if (planned->attr.read_format & PERF_FORMAT_GROUP)
			TRY(read_group(counters, site, event));
		else if (planned->leader == event || site->events[planned->leader].descriptor < 0)
			TRY(read_alone(counters, site, event));
	}
	return NULL;
}

static bool read_own(struct counters *counters)
{
	const struct site *site = vector_last(&counters->set.sites);
	struct count count;

	for (uint32_t event = 0; event < counters->plan->events.count; event++) {
		if (site->events[event].descriptor < 0)
			continue;
		if (!own_counters_read(&counters->own, event, &count))
			return false;
		store(counters, site, event, count);
	}
	return true;
}

static void site_retire(void *owner, struct site *site)
{
	struct counters *counters = owner;

	notes_add_error(counters->plan->options.notes, read_site(counters, site));
}

static struct error *site_adopt(struct counters *counters, struct site *site)
{
	struct reading reading = { .cpu = site->cpu, .tid = site->tid };
	/* A CPU that returns, or a thread whose start was heard of, has its readings already. */
	bool may_exist = site->tid < 0 || (site->cpu < 0 && counters->offspring);

	if (site->tid >= 0 && counters->plan->target->per_thread)
		proc_comm(site->tid, reading.comm);
	for (; site->events && reading.event < counters->plan->events.count; reading.event++) {
		struct site_event *opened = &site->events[reading.event];

		if (opened->descriptor < 0)
			continue;
		if (may_exist)
			opened->slot = tallies_find(&counters->tallies, reading.event, site->cpu,
						    site->tid);
		if (opened->slot == NO_ID)
			TRY(tallies_add(&counters->tallies, &reading, &opened->slot));
		tallies_resume(&counters->tallies, opened->slot);
	}
	return NULL;
}

static struct error *sites_adopt(void *owner, size_t first)
{
	struct counters *counters = owner;

	for (size_t i = first; i < counters->set.sites.count; i++)
		TRY(site_adopt(counters, &counters->set.sites.items[i]));
	return NULL;
}

static void plan_for_counting(struct plan *plan, bool follows_offspring)
{
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct planned_event *planned = &plan->events.items[i];
		bool has_members = i + 1 < plan->events.count && planned[1].leader == i;

		planned->attr.read_format = has_members ? FORMAT_GROUP : FORMAT_ALONE;
		planned->attr.inherit &= !follows_offspring;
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
	bool follows_offspring =
		target->kind == TARGET_COMMAND && target->per_thread && !target->no_inherit;

	TRY_ALLOCATE(made);
	made->plan = plan;
	made->group_size =
		sizeof(*made->group) + plan->events.count * sizeof(made->group->values[0]);
	TRY_ALLOCATE(made->group = malloc(made->group_size));
	plan_for_counting(plan, follows_offspring);
	bool is_own = own_counters_request(plan);
	TRY(open_set_open(&made->set, plan,
			  &(struct open_set_options){
				  .adopt = sites_adopt, .retire = site_retire, .owner = made }));
	causes_tell_blind(plan);
	TRY(residence_open(&made->set, &made->residence));
	while (made->first_open < plan->events.count &&
	       !is_of_threads(&plan->events.items[made->first_open]))
		made->first_open++;
	if (follows_offspring && made->first_open < plan->events.count)
		TRY(offspring_open(plan, &made->offspring));
	if (is_own)
		own_counters_map(&made->own, &made->set);
	*counters = TAKE(made);
	return NULL;
}

struct error *counters_start(struct counters *counters)
{
	/* Events that running threads inherit have been on since they were opened. */
	if (counters->plan->target->kind != TARGET_COMMAND && open_set_inherits(&counters->set))
		TRY(counters_reset(counters));
	if (counters->offspring)
		TRY(open_set_start(offspring_events(counters->offspring)));
	TRY(open_set_start(&counters->set));
	return counters->residence ? open_set_start(residence_events(counters->residence)) : NULL;
}

struct error *counters_switch(struct counters *counters, const char *name, bool on)
{
	if (counters->offspring)
		TRY(open_set_switch(offspring_events(counters->offspring), name, on));
	if (counters->residence && !on)
		TRY(open_set_switch(residence_events(counters->residence), name, false));
	TRY(open_set_switch(&counters->set, name, on));
	if (counters->residence && on)
		TRY(open_set_switch(residence_events(counters->residence), name, true));
	return NULL;
}

struct error *counters_switch_event(struct counters *counters, uint32_t event, bool on)
{
	if (counters->offspring)
		TRY(open_set_switch_event(offspring_events(counters->offspring), event, on));
	if (counters->residence && !on)
		TRY(open_set_switch_event(residence_events(counters->residence), event, false));
	TRY(open_set_switch_event(&counters->set, event, on));
	if (counters->residence && on)
		TRY(open_set_switch_event(residence_events(counters->residence), event, true));
	return NULL;
}

/* The kernel's own reset would leave the times, and the counts of threads that have exited. */
struct error *counters_reset(struct counters *counters)
{
	struct readings readings;

	TRY(counters_read(counters, &readings));
	tallies_reset(&counters->tallies);
	return NULL;
}

__attribute__((flatten)) struct error *counters_read_into(struct counters *counters,
							  void (*take)(void *context,
								       struct readings readings),
							  void *context)
{
	if (counters->offspring)
		TRY(counters_follow_threads(counters));
	if (!counters->own.pages || !read_own(counters)) {
		vector_each(site, &counters->set.sites)
			TRY(read_site(counters, site));
	}
	take(context, (struct readings){ counters->tallies.readings.items,
					 counters->tallies.readings.count });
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

	for (size_t i = 0; i < counters->tallies.readings.count; i++) {
		const struct reading *reading = &counters->tallies.readings.items[i];

		if (reading->event == planned->leader && counters->tallies.list.items[i].unplaced)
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
	causes_tell(plan, causes.items, notes);
	vector_each(cause, &causes)
		error_free(*cause);
}

struct error *counters_follow_cpu(struct counters *counters, int cpu, bool online)
{
	return open_set_follow_cpu(&counters->set, cpu, online);
}

int counters_descriptor(const struct counters *counters)
{
	return counters->offspring ? offspring_descriptor(counters->offspring) : -1;
}

static struct error *thread_add_readings(struct counters *counters, int tid, int parent)
{
	struct tallies *tallies = &counters->tallies;
	uint32_t slot = tallies_find(tallies, counters->first_open, -1, parent);
	struct reading reading = { .cpu = -1, .tid = tid };

	if (slot != NO_ID)
		memcpy(reading.comm, tallies->readings.items[slot].comm, COMM_SIZE);
	for (; reading.event < counters->plan->events.count; reading.event++) {
		if (is_of_threads(&counters->plan->events.items[reading.event]))
			TRY(tallies_add(tallies, &reading, &slot));
	}
	return NULL;
}

static void thread_rename(struct counters *counters, int tid, const char *comm)
{
	for (uint32_t event = 0; event < counters->plan->events.count; event++) {
		uint32_t slot = tallies_find(&counters->tallies, event, -1, tid);

		if (slot != NO_ID)
			memcpy(counters->tallies.readings.items[slot].comm, comm, COMM_SIZE);
	}
}

void counters_reread_name(struct counters *counters, int tid)
{
	char comm[COMM_SIZE] = "";

	proc_comm(tid, comm);
	if (*comm)
		thread_rename(counters, tid, comm);
}

static struct error *thread_take_news(struct counters *counters, const struct offspring_news *news)
{
	uint32_t slot;

	switch (news->kind) {
	case NEWS_STARTED:
		TRY(thread_add_readings(counters, news->tid, news->parent));
		/* Without counters of its own, the thread has to exit before its counts show. */
		error_free(open_set_add_thread(&counters->set, news->tid));
		break;
	case NEWS_RENAMED:
		thread_rename(counters, news->tid, news->comm);
		break;
	case NEWS_EXITED:
		open_set_remove_thread(&counters->set, news->tid);
		break;
	case NEWS_COUNTED:
		open_set_remove_thread(&counters->set, news->tid);
		slot = tallies_find(&counters->tallies, news->event, -1, news->tid);
		if (slot != NO_ID)
			tallies_settle(&counters->tallies, slot, news->count,
				       counters->plan->events.items[news->event].event->pmu_kind ==
					       PMU_CORE);
		break;
	}
	return NULL;
}

struct error *counters_follow_threads(struct counters *counters)
{
	const struct offspring_news *news = NULL;
	size_t count = 0;

	if (counters->offspring)
		TRY(offspring_hear(counters->offspring, &news, &count));
	for (size_t i = 0; i < count; i++)
		TRY(thread_take_news(counters, &news[i]));
	return NULL;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	own_counters_free(&counters->own);
	offspring_close(counters->offspring);
	residence_close(counters->residence);
	open_set_close(&counters->set);
	tallies_free(&counters->tallies);
	free(counters->group);
	free(counters);
}
