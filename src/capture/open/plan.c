#include "capture/open/plan.h"

#include "base/clock.h"
#include "base/text.h"
#include "kernel/cgroup.h"
#include "wire/wait.h"

static struct event_attr attr_for(const struct plan *plan, const struct event *event)
{
	struct event_attr attr = event->attr;

	attr.inherit = event->terms.inherit == SWITCH_UNSET ? !plan->target->no_inherit :
							      event->terms.inherit == SWITCH_ON;
	if (!event->modifiers.privilege) {
		attr.exclude_kernel |= plan->options.all_user;
		attr.exclude_user |= plan->options.all_kernel;
	}
	if (event->modifiers.precise_max)
		attr.precise_ip = 3;
	return attr;
}

static struct error *plan_add_events(struct plan *plan, const struct event_list *events)
{
	uint32_t first = (uint32_t)plan->events.count;

	for (uint32_t i = 0; i < events->events.count; i++) {
		const struct event *event = &events->events.items[i];
		struct planned_event planned = {
			.event = event,
			.event_index = i,
			.name = event->name,
			.attr = attr_for(plan, event),
			.leader = first + event->leader,
			.fate = event->attr.type == EVENT_TYPE_TOOL ? FATE_NOT_KERNEL :
								      FATE_PLANNED,
		};

		TRY(vector_push(&plan->events, planned));
	}
	return NULL;
}

static struct error *set_cgroup(struct plan *plan, struct planned_event *planned, const char *root,
				const char *name)
{
	TRY_ALLOCATE(planned->cgroup = arena_text(&plan->arena, name));
	TRY_ALLOCATE(planned->cgroup_path = arena_format(&plan->arena, "%s/%s", root, name));
	if (access(planned->cgroup_path, F_OK) == 0)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "there is no cgroup '%s'", name),
			  "a cgroup's name is its folder's path below %s", root);
}

static struct error *plan_pair_cgroups(struct plan *plan, const char *root)
{
	size_t count = plan->target->cgroups.count;
	uint32_t sources = plan->target->cgroup_sources;

	if (count > plan->events.count)
		return error_hint(
			error_new(ERROR_USAGE, "there are %zu cgroups for %zu events", count,
				  plan->events.count),
			"-G pairs cgroups with events in order: name an event once for each");
	for (size_t i = 0; i < (count == 1 ? plan->events.count : count); i++) {
		const char *name = plan->target->cgroups.items[count == 1 ? 0 : i];
		struct planned_event *planned = &plan->events.items[i];

		if (*name && (count > 1 || !sources || planned->event->source < sources))
			TRY(set_cgroup(plan, planned, root, name));
	}
	return NULL;
}

static struct error *plan_each_cgroup(struct plan *plan, const struct event_list *events,
				      const char *root)
{
	AUTO_FOLDER_NAMES struct folder_names cgroups = { 0 };

	vector_each(pattern, &plan->target->cgroups)
		TRY(cgroup_match(root, *pattern, &cgroups));
	vector_each(name, &cgroups.names) {
		const char **earliest = cgroups.names.items;
		size_t first = plan->events.count;

		while (!text_equal(*earliest, *name))
			earliest++;
		if (earliest == name)
			TRY(plan_add_events(plan, events));
		for (size_t i = first; i < plan->events.count; i++)
			TRY(set_cgroup(plan, &plan->events.items[i], root, *name));
	}
	return NULL;
}

struct error *plan_make(struct plan *plan, const struct event_list *events,
			const struct target *target, const struct plan_options *options)
{
	const char *root;

	*plan = (struct plan){ .target = target, .options = *options };
	if (!target->cgroups.count)
		return plan_add_events(plan, events);
	TRY(cgroup_root(&plan->arena, &root));
	if (target->each_cgroup)
		return plan_each_cgroup(plan, events, root);
	TRY(plan_add_events(plan, events));
	return plan_pair_cgroups(plan, root);
}

bool planned_event_is_named(const struct planned_event *planned, const char *name)
{
	const struct event *event = planned->event;

	if (name && (event->role == ROLE_RUNNABLE || event->role == ROLE_LOCK_HELD))
		return text_equal(name, OFF_CPU_EVENT_NAME);
	return !name || text_equal(name, planned->name) || text_equal(name, event->name) ||
	       (event->merged_name && text_equal(name, event->merged_name));
}

bool planned_event_is_sideband(const struct planned_event *planned)
{
	const struct event_attr *attr = &planned->attr;

	return event_is_software(planned->event, PERF_COUNT_SW_DUMMY) &&
	       (attr->mmap || attr->comm || attr->task);
}

bool planned_event_stays_on(const struct planned_event *planned)
{
	return planned_event_is_sideband(planned) || planned->event->role == ROLE_SWITCHES;
}

uint32_t plan_find(const struct plan *plan, enum event_role role)
{
	for (uint32_t i = 0; i < plan->events.count; i++) {
		if (plan->events.items[i].event->role == role)
			return i;
	}
	return NO_ID;
}

uint64_t plan_now(const struct plan *plan)
{
	return clock_read(plan->clock) + plan->clock_offset;
}

bool plan_has_event(const struct plan *plan, const char *name)
{
	vector_each(planned, &plan->events) {
		if (planned_event_is_named(planned, name))
			return true;
	}
	return false;
}

void plan_free(struct plan *plan)
{
	vector_each(planned, &plan->events)
		error_free(planned->cause);
	vector_free(&plan->events);
	arena_free(&plan->arena);
}
