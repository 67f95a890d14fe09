/* Makes the groups that the user wrote into groups that the kernel accepts. */
#include "event/resolver.h"

/* Intel's top-down metrics are read out of the `slots` counter, which must lead their group. */
#define FIRST_TOPDOWN_UMASK 0x80
#define LAST_TOPDOWN_UMASK 0x87

static bool has_slots_counter(const struct draft *draft)
{
	return draft->pmu && draft->event.attr.type == PERF_TYPE_RAW &&
	       sysfs_exists(SYSFS_PMUS "/%s/events/slots", draft->pmu->name);
}

static bool is_slots(const struct draft *draft)
{
	return event_is_slots(&draft->event) && has_slots_counter(draft);
}

static bool is_topdown(const struct draft *draft)
{
	uint64_t config = draft->event.attr.config;

	return !(config & 0xff) && config >> 8 >= FIRST_TOPDOWN_UMASK &&
	       config >> 8 <= LAST_TOPDOWN_UMASK && has_slots_counter(draft);
}

/* A group is known by the index of its first draft. Gives the first member that fits, or NULL. */
static struct draft *member_find(struct resolver *resolver, uint32_t group,
				 bool (*fits)(const struct draft *draft))
{
	for (size_t i = group; i < resolver->drafts.count; i++) {
		struct draft *draft = &resolver->drafts.items[i];

		if (draft->group == group && fits(draft))
			return draft;
	}
	return NULL;
}

static bool needs_own_pmu(const struct draft *draft)
{
	return draft->event.pmu_kind != PMU_OTHER && !draft->event.modifiers.no_regroup;
}

/*
 * Software events stay in a group that has one hardware PMU. With several PMUs they form their own
 * group, since in a PMU's group they would count only on that PMU's CPUs.
 */
static const char *software_home(const struct draft *first, const struct draft *end)
{
	const char *only = "";

	for (const struct draft *draft = first; draft < end; draft++) {
		if (!needs_own_pmu(draft))
			continue;
		if (*only && !text_equal(only, draft->event.pmu))
			return "";
		only = draft->event.pmu;
	}
	return only;
}

static const char *home_of(const struct draft *draft, const char *software)
{
	return needs_own_pmu(draft) ? draft->event.pmu : software;
}

/* Splits the group of the drafts from `first` to `end` by PMU. Tool events leave it. */
static void group_split(struct resolver *resolver, uint32_t first, uint32_t end)
{
	struct draft *drafts = resolver->drafts.items;
	const char *software = software_home(drafts + first, drafts + end);
	uint32_t names = 0, subgroups = 0, members = 0;

	for (uint32_t i = first; i < end; i++) {
		uint32_t with = first;

		drafts[i].group = i;
		if (drafts[i].event.tool)
			continue;
		while (drafts[with].event.tool ||
		       !text_equal(home_of(&drafts[with], software), home_of(&drafts[i], software)))
			with++;
		drafts[i].group = with;
		members++;
		names += drafts[i].alike == i;
		subgroups += with == i;
	}
	/* Nothing is lost if every PMU got the whole group. */
	if (subgroups > 1 && members != names * subgroups)
		notes_add_as(resolver->catalogue->options.notes, NOTE_FALLBACK,
			     "write a group for each PMU, or add the modifier X to keep it whole",
			     "the group of '%s' spans several PMUs, so it was split",
			     drafts[first].event.name);
}

static void groups_split(struct resolver *resolver)
{
	uint32_t count = (uint32_t)resolver->drafts.count;

	for (uint32_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && resolver->drafts.items[end].group == first;)
			end++;
		if (end - first > 1)
			group_split(resolver, first, end);
	}
}

static bool is_alone(const struct resolver *resolver, const struct draft *draft)
{
	vector_each(other, &resolver->drafts) {
		if (other != draft && other->group == draft->group)
			return false;
	}
	return true;
}

/* Top-down events outside any group join the first group that has `slots` or one of them. */
static void strays_gather(struct resolver *resolver)
{
	const struct draft *host = NULL;

	vector_each(draft, &resolver->drafts) {
		draft->event.needs_leader = is_topdown(draft);
		if (is_slots(draft) ? !host || host->event.needs_leader :
				      !host && draft->event.needs_leader)
			host = draft;
	}
	if (!host)
		return;

	uint32_t group = host->group, first = group;

	vector_each(draft, &resolver->drafts) {
		if (draft->event.needs_leader && !draft->event.modifiers.no_regroup &&
		    is_alone(resolver, draft)) {
			first = MIN(first, draft->group);
			draft->group = group;
		}
	}
	vector_each(draft, &resolver->drafts) {
		if (draft->group == group)
			draft->group = first;
	}
}

static struct error *slots_add(struct resolver *resolver, struct draft member)
{
	bool hybrid = resolver->catalogue->pmus.cores.count > 1;
	const char *name =
		hybrid ? arena_format(&resolver->scratch, "%s/slots/", member.pmu->name) : "slots";
	struct draft *slots;

	TRY_ALLOCATE(name);
	TRY(draft_add(resolver, name, PERF_TYPE_RAW, SLOTS_CONFIG, &slots));
	/* Top-down events are shares of their leader's count, so it needs their exclude_* flags. */
	slots->event.attr.flags = member.event.attr.flags;
	slots->event.modifiers = member.event.modifiers;
	slots->event.group_name = member.event.group_name;
	slots->group = member.group;
	return draft_set_pmu(resolver, slots, member.pmu);
}

static bool is_counted(const struct draft *draft)
{
	return !draft->event.modifiers.retire_latency;
}

/* Only a leader may be pinned or exclusive, and a group is weak as a whole. */
static void leader_appoint(struct resolver *resolver, uint32_t group)
{
	struct draft *leader = member_find(resolver, group, is_slots);
	bool weak = false;

	if (!leader)
		leader = member_find(resolver, group, is_counted);
	if (!leader)
		leader = &resolver->drafts.items[group];
	leader->order = 0;
	vector_each(draft, &resolver->drafts) {
		struct event_attr *attr = &draft->event.attr;

		if (draft->group != group)
			continue;
		weak |= draft->event.modifiers.weak;
		leader->event.attr.pinned |= attr->pinned;
		leader->event.attr.exclusive |= attr->exclusive;
		if (draft != leader)
			attr->pinned = attr->exclusive = 0;
	}
	vector_each(draft, &resolver->drafts) {
		if (draft->group == group)
			draft->event.modifiers.weak = weak;
	}
}

static int drafts_compare(const void *left, const void *right)
{
	const struct draft *a = left, *b = right;

	return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->order, b->order);
}

struct error *drafts_arrange(struct resolver *resolver)
{
	groups_split(resolver);
	strays_gather(resolver);
	for (size_t i = 0; i < resolver->drafts.count; i++) {
		const struct draft *draft = &resolver->drafts.items[i];

		if (draft->event.needs_leader && !draft->event.modifiers.no_regroup &&
		    !member_find(resolver, draft->group, is_slots))
			TRY(slots_add(resolver, *draft));
	}
	for (uint32_t i = 0; i < resolver->drafts.count; i++)
		resolver->drafts.items[i].order = i + 1;
	for (uint32_t i = 0; i < resolver->drafts.count; i++) {
		if (resolver->drafts.items[i].group == i)
			leader_appoint(resolver, i);
	}
	vector_sort(&resolver->drafts, drafts_compare);
	return NULL;
}
