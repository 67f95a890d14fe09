#include "analysis/events.h"

#include "base/text.h"

static bool name_starts_with(const char *whole, const char *name)
{
	const char *rest = text_after(whole, name);

	return rest && strchr(":/,", *rest);
}

/* "cycles" stands for "cycles:u" and "cpu_core/cycles/P" too. */
static bool name_abbreviates(const char *whole, const char *name)
{
	const char *slash = strchr(whole, '/');

	return name_starts_with(whole, name) || (slash && name_starts_with(slash + 1, name));
}

/* What follows the PMU in the name of an event of one kind of core, or else NULL. */
static const char *name_after_core_pmu(const char *name)
{
	static const char *const prefixes[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };
	const char *slash = strchr(name, '/');

	for (size_t i = 0; slash && i < COUNT_OF(prefixes); i++) {
		if (text_after(name, prefixes[i]))
			return slash + 1;
	}
	return NULL;
}

/* "cpu_core/cycles/u" came from "cycles:u". The caller frees the name. */
static char *common_name(const char *name)
{
	const char *rest = name_after_core_pmu(name);

	if (!rest)
		return strdup(name);
	int length = (int)strcspn(rest, "/");
	const char *modifiers = rest + length + (rest[length] == '/');
	return text_format("%.*s%s%s", length, rest, *modifiers ? ":" : "", modifiers);
}

/* A generic event has its PMU's type in the upper half of its config. */
static uint64_t generic_pmu(const struct event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return is_generic ? attr->config >> 32 : 0;
}

static bool events_share_pmu(const struct recorded_event *a, const struct recorded_event *b)
{
	if (generic_pmu(&a->attr) && generic_pmu(&b->attr))
		return generic_pmu(&a->attr) == generic_pmu(&b->attr);
	return strncmp(a->name, b->name, strcspn(a->name, "/") + 1) == 0;
}

/* Kinds of core may differ in their precision, so modifiers are compared by their effect. */
bool events_are_siblings(const struct recorded_event *a, const struct recorded_event *b)
{
	const char *rest_a = name_after_core_pmu(a->name), *rest_b = name_after_core_pmu(b->name);

	if (events_share_pmu(a, b) || a->attr.exclude_user != b->attr.exclude_user ||
	    a->attr.exclude_kernel != b->attr.exclude_kernel)
		return false;
	if (generic_pmu(&a->attr) && generic_pmu(&b->attr))
		return a->attr.type == b->attr.type &&
		       (uint32_t)a->attr.config == (uint32_t)b->attr.config;
	if (!rest_a || !rest_b)
		return false;
	size_t length = strcspn(rest_a, "/:");
	return length == strcspn(rest_b, "/:") && strncmp(rest_a, rest_b, length) == 0;
}

/* The name that a sum is shown under chooses its members. */
static bool name_chooses(const char *whole, const char *name)
{
	AUTO_FREE char *common = common_name(whole);

	return name_abbreviates(whole, name) || (common && text_equal(common, name));
}

static struct error *error_no_event(const struct recording *recording, const char *name)
{
	AUTO_OUTPUT struct output names = { 0 };

	vector_each(event, &recording->events)
		output_format(&names, "%s'%s'", names.size ? ", " : "", (*event)->name);
	return error_hint(error_new(ERROR_FAILED, "the recording has no event '%s'", name),
			  "it has %s", output_string(&names));
}

bool event_is_chosen(const struct recording *recording, const struct recorded_event *event,
		     const char *name)
{
	if (!name || text_equal(event->name, name))
		return true;
	vector_each(other, &recording->events) {
		if (text_equal((*other)->name, name))
			return false;
	}
	return name_chooses(event->name, name);
}

struct error *events_choose(const struct profile *profile, const char *name,
			    struct event_indexes *chosen)
{
	const struct recording *recording = profile->session->recording;
	bool found = !name;

	vector_each(event, &recording->events) {
		uint32_t index = (*event)->index;

		if (!event_is_chosen(recording, *event, name))
			continue;
		found = true;
		if (index < profile->totals.count && profile->totals.items[index].samples > 0)
			TRY(vector_push(&chosen->list, index));
	}
	return found ? NULL : error_no_event(recording, name);
}

void events_note_none(const struct profile *profile, const struct event_indexes *chosen,
		      struct notes *notes)
{
	if (chosen->list.count > 0)
		return;
	if (profile->session->locations.count > 0)
		notes_add(notes, "'tacho report' without them shows what there is",
			  "no sample passes the filters");
	else
		notes_add(notes, "record for longer, or sample more often with -F",
			  "the recording has no samples");
}

static bool sum_takes(const struct event_sums *sums, uint32_t position,
		      const struct recording *recording, const struct recorded_event *event)
{
	vector_each(member, &recording->events) {
		if (event_sums_position(sums, (*member)->index) == position &&
		    !events_are_siblings(*member, event))
			return false;
	}
	return true;
}

struct error *events_sum(const struct profile *profile, const struct event_indexes *chosen,
			 struct event_sums *sums)
{
	const struct recording *recording = profile->session->recording;

	while (sums->position_of_event.count < recording->events.count)
		TRY(vector_push(&sums->position_of_event, NO_ID));
	vector_each(index, &chosen->list) {
		const struct recorded_event *event = recording->events.items[*index];
		uint32_t position = 0;

		while (position < sums->list.count &&
		       !(events_are_siblings(sums->list.items[position].first, event) &&
			 sum_takes(sums, position, recording, event)))
			position++;
		if (position == sums->list.count)
			TRY(vector_push(&sums->list, (struct event_sum){ .first = event }));
		struct event_sum *sum = &sums->list.items[position];
		free(sum->name);
		sum->name =
			sum->member_count++ ? common_name(sum->first->name) : strdup(event->name);
		TRY_ALLOCATE(sum->name);
		weight_add(&sum->total, profile->totals.items[*index]);
		sums->position_of_event.items[*index] = position;
	}
	return NULL;
}

uint32_t event_sums_position(const struct event_sums *sums, uint32_t event)
{
	return event < sums->position_of_event.count ? sums->position_of_event.items[event] : NO_ID;
}

void event_sums_free(struct event_sums *sums)
{
	vector_each(sum, &sums->list)
		free(sum->name);
	vector_free(&sums->list);
	vector_free(&sums->position_of_event);
}
