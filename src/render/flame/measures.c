/* Chooses what a flame's widths can stand for, and which of that it opens on. */
#include "analysis/comparison.h"
#include "render/flame/flame.h"

static struct error *measure_add(struct flame *flame, const char *name, bool counts_time)
{
	struct flame_measure measure = { .counts_time = counts_time };

	TRY(stack_tree_text(&flame->tree, name, &measure.name));
	return vector_push(&flame->measures, measure);
}

static struct error *measure_include(struct flame *flame, const struct recorded_event *event)
{
	return vector_push(&vector_last(&flame->measures)->events, event->index);
}

static const struct recorded_event *sum_find(const struct event_sums *sums,
					     bool (*matches)(const struct recorded_event *event))
{
	vector_each(sum, &sums->list) {
		if (matches(sum->first))
			return sum->first;
	}
	return NULL;
}

/* As 'report --wall' has it. */
static struct error *wall_time_add(struct flame *flame, const struct event_sums *sums)
{
	const struct recorded_event *clock = sum_find(sums, recorded_is_clock);
	const struct recorded_event *waits = sum_find(sums, recorded_is_off_cpu);
	const struct recorded_event *runnable = sum_find(sums, recorded_is_runnable);

	if (waits && !clock && sums->list.count > 1)
		notes_add(&flame->notes, "record with --off-cpu -e task-clock",
			  "no event counts the time on a CPU, so there is no wall time; the waits "
			  "are in the event '%s'",
			  waits->name);
	if (!clock || !waits)
		return NULL;
	TRY(measure_add(flame, "wall time", true));
	vector_last(&flame->measures)->is_wall_time = true;
	TRY(measure_include(flame, clock));
	TRY(measure_include(flame, waits));
	return runnable ? measure_include(flame, runnable) : NULL;
}

/* The sum, and then each kind of core by itself. */
static struct error *sum_add(struct flame *flame, const struct recording *recording,
			     const struct event_sums *sums, uint32_t position)
{
	const struct event_sum *sum = &sums->list.items[position];

	TRY(measure_add(flame, sum->name, recorded_counts_time(sum->first)));
	vector_each(event, &recording->events) {
		if (event_sums_position(sums, (*event)->index) == position)
			TRY(measure_include(flame, *event));
	}
	vector_each(event, &recording->events) {
		if (sum->member_count == 1 ||
		    event_sums_position(sums, (*event)->index) != position)
			continue;
		TRY(measure_add(flame, (*event)->name, recorded_counts_time(*event)));
		TRY(measure_include(flame, *event));
	}
	return NULL;
}

struct error *flame_pair_events(const struct recording *subject, const struct recording *base,
				uint32_t **partners)
{
	TRY_ALLOCATE(*partners = calloc(subject->events.count + base->events.count + 1,
					sizeof(**partners)));
	events_pair((const struct recording *[]){ base, subject },
		    (uint32_t *[]){ *partners + subject->events.count, *partners });
	return NULL;
}

/* An event that has samples only in the base counts too: its waits may be what has gone. */
static struct error *totals_join(struct profile *joined, const struct profile *subject,
				 const struct profile *base)
{
	const struct recording *recording = subject->session->recording;
	AUTO_FREE uint32_t *partners = NULL;

	if (base)
		TRY(flame_pair_events(recording, base->session->recording, &partners));
	for (size_t i = 0; i < recording->events.count; i++) {
		struct weight total = { 0 };

		if (i < subject->totals.count)
			total = subject->totals.items[i];
		if (base && partners[i] && partners[i] <= base->totals.count)
			weight_add(&total, base->totals.items[partners[i] - 1]);
		TRY(vector_push(&joined->totals, total));
	}
	return NULL;
}

static void measures_keep_first(struct flame *flame, size_t sum_count)
{
	if (sum_count > 1 && !flame->measures.items[0].is_wall_time)
		notes_add_as(&flame->notes, NOTE_INFO,
			     "choose with -e, or write .html, which has them all",
			     "only the first of %zu events is drawn", sum_count);
	else if (sum_count > 2)
		notes_add_as(&flame->notes, NOTE_INFO,
			     "choose with -e, or write .html, which has them all",
			     "only wall time is drawn, which is 2 of %zu events", sum_count);
	for (; flame->measures.count > 1; flame->measures.count--)
		vector_free(&vector_last(&flame->measures)->events);
}

struct error *flame_choose_measures(struct flame *flame, const struct profile *subject,
				    const struct profile *base, const char *name)
{
	const struct recording *recording = subject->session->recording;
	CLEANUP(profile_free) struct profile joined = { .session = subject->session };
	AUTO_EVENT_INDEXES struct event_indexes chosen = { 0 };
	CLEANUP(event_sums_free) struct event_sums sums = { 0 };

	TRY(totals_join(&joined, subject, base));
	TRY(events_choose(&joined, name, &chosen));
	TRY(events_sum(&joined, &chosen, &sums));
	TRY(wall_time_add(flame, &sums));
	for (uint32_t position = 0; position < sums.list.count; position++)
		TRY(sum_add(flame, recording, &sums, position));
	if (flame->is_still)
		measures_keep_first(flame, sums.list.count);
	vector_each(event, &recording->events)
		TRY(vector_push(&flame->event_is_wait, recorded_is_wait(*event)));
	return NULL;
}

bool flame_measure_has(const struct flame_measure *measure, uint32_t event)
{
	vector_each(member, &measure->events) {
		if (*member == event)
			return true;
	}
	return false;
}
