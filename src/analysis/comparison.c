#include "analysis/comparison.h"

#include <math.h>

#include "analysis/histogram_options.h"
#include "base/clock.h"
#include "session/event_kind.h"

/* With the usual two, a table of a hundred unchanged functions would show five changes. */
#define NOISE_DEVIATIONS 3

/*
 * What differs between two runs although the waits of one run do not show it, as standard
 * deviations: the length of a wait that has few like it, one wake-up that is late for want of a
 * CPU, and a drift of all the waits, as a share and for each wake-up.
 */
#define LONE_WAIT_SHARE 0.1
#define LATE_WAKEUP (2.0 * MILLISECOND)
#define DRIFT_SHARE 0.02
#define DRIFT_OF_WAKEUP (20.0 * MICROSECOND)

/* The periods of a row have this many leading bits in common. */
enum { SAMPLE_CLASS_BITS = 3, WAIT_CLASS_BITS = 7 };

/* The waits with one stack and one thread name, in one recording. */
struct wait_site {
	uint32_t change;
	enum side side;
	bool has_stack;
	struct weight weight;
	double squares; /* the sum of the squares of their lengths */
};

/* What tells apart the changes of one event, and the sites of their waits. */
struct change_index {
	struct interner keys, site_keys;
	VECTOR(struct wait_site) sites;
};

double change_difference(const struct change *change)
{
	return (double)change->weights[SIDE_AFTER].period -
	       (double)change->weights[SIDE_BEFORE].period;
}

double change_noise(const struct change *change)
{
	return NOISE_DEVIATIONS * sqrt(change->variance);
}

bool change_is_noise(const struct change *change)
{
	return fabs(change_difference(change)) <= change_noise(change);
}

static uint32_t period_class(uint64_t period, int bits)
{
	int shift = MAX(64 - __builtin_clzll(period | 1) - bits, 0);

	return (uint32_t)shift << bits | (uint32_t)(period >> shift);
}

bool comparison_needs_stacks(const struct recording *recording)
{
	vector_each(event, &recording->events) {
		if (recorded_has_wait_facts(*event))
			return true;
	}
	return false;
}

uint32_t comparison_period_class(const struct item *item)
{
	return period_class(item->period, recorded_has_wait_facts(item->event) ? WAIT_CLASS_BITS :
										 SAMPLE_CLASS_BITS);
}

struct error *comparison_sample_add(struct profile *profile, const struct item *item)
{
	struct item innermost = *item;

	innermost.frame_count = 1;
	return profile_add(profile, recorded_has_wait_facts(item->event) ? item : &innermost,
			   comparison_period_class(item));
}

double weight_squares(struct weight weight)
{
	return (double)weight.period * (double)weight.period / (double)MAX(weight.samples, 1);
}

/* The variance of a Poisson process whose arrivals have weights is the sum of their squares. */
static void change_add(struct change *change, enum side side, struct weight weight)
{
	weight_add(&change->weights[side], weight);
	change->variance += weight_squares(weight);
}

/* Every wait is measured, so only the spread of their lengths makes their sum uncertain. */
double waits_variance(struct weight weight, double squares)
{
	double count = (double)weight.samples, sum = (double)weight.period;
	double deviations = fmax(squares - weight_squares(weight), 0);
	double lone = LONE_WAIT_SHARE * sum / count;
	double drift = DRIFT_SHARE * sum + DRIFT_OF_WAKEUP * count;

	return count * (deviations + lone * lone) / fmax(count - 1, 1) + drift * drift +
	       LATE_WAKEUP * LATE_WAKEUP;
}

static struct error *waits_add(struct event_changes *event, struct change_index *index,
			       struct change *change, enum side side, const struct session *session,
			       const struct profile_row *row)
{
	const struct task *task = session->tasks.items[row->task];
	const struct location *location = session->locations.items[row->location];
	uint64_t key[] = { id_pair(change->id, side), row->stack, (uintptr_t)task->name };
	uint32_t id;

	TRY(interner_add(&index->site_keys, key, sizeof(key), &id));
	TRY(vector_extend(&index->sites, (size_t)id + 1));
	struct wait_site *site = &index->sites.items[id];
	site->change = change->id;
	site->side = side;
	site->has_stack = location->offset != 0 || location->dso->object;
	site->squares += weight_squares(row->weight);
	weight_add(&site->weight, row->weight);
	weight_add(&change->weights[side], row->weight);
	weight_add(&event->total.weights[side], row->weight);
	return NULL;
}

static void change_index_free(struct change_index *index)
{
	interner_free(&index->keys);
	interner_free(&index->site_keys);
	vector_free(&index->sites);
}

static struct error *row_add(struct comparison *comparison, struct change_index *index,
			     enum side side, const struct profile *profile,
			     const struct profile_row *row)
{
	struct event_changes *event = vector_last(&comparison->events);
	struct diff_match *diff_match = &comparison->diff_match;
	struct session *session = profile->session;
	const struct task *task = session->tasks.items[row->task];
	const struct function *function;
	struct {
		uint32_t comm, command_line, object, name;
	} key = { 0 };
	uint32_t id;

	TRY(names_function(session, session->locations.items[row->location], &function));
	const struct counterpart *counterpart = &diff_match->by_function[side].items[function->id];
	if (comparison->group_keys & GROUP_KEY_COMM)
		TRY(interner_add_text(&diff_match->texts, task->name, &key.comm));
	if (comparison->group_keys & GROUP_KEY_COMMAND_LINE)
		TRY(interner_add_text(&diff_match->texts, task_command_line(task),
				      &key.command_line));
	key.object = comparison->group_keys & GROUP_KEY_DSO ? counterpart->object : 0;
	key.name = comparison->group_keys & GROUP_KEY_FUNCTION ? counterpart->name : 0;
	TRY(interner_add(&index->keys, &key, sizeof(key), &id));
	TRY(vector_extend(&event->changes, (size_t)id + 1));

	struct change *change = &event->changes.items[id];
	change->id = id;
	if (comparison->group_keys & GROUP_KEY_COMM)
		change->comm = interner_get(&diff_match->texts, key.comm);
	if (comparison->group_keys & GROUP_KEY_COMMAND_LINE)
		change->command_line = interner_get(&diff_match->texts, key.command_line);
	if (comparison->group_keys & GROUP_KEY_DSO)
		change->dsos[side] = function->dso;
	if (comparison->group_keys & GROUP_KEY_FUNCTION)
		change->name = interner_get(&diff_match->texts, key.name);
	if (recorded_has_wait_facts(event->events[side]))
		return waits_add(event, index, change, side, session, row);
	change_add(change, side, row->weight);
	change_add(&event->total, side, row->weight);
	return NULL;
}

static int change_compare(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(fabs(change_difference(b)), fabs(change_difference(a)));

	if (!order)
		order = COMPARE(b->weights[SIDE_AFTER].period, a->weights[SIDE_AFTER].period);
	return order ? order : COMPARE(a->id, b->id);
}

/*
 * Waits with no stack are from many places, so one of them that grows widens their spread by as
 * much, and would hide itself. They are judged by the recording in which they spread less.
 */
static struct error *sites_judge(struct event_changes *event, const struct change_index *index)
{
	AUTO_FREE double *pooled = calloc(event->changes.count * SIDE_COUNT + 1, sizeof(*pooled));

	TRY_ALLOCATE(pooled);
	vector_each(site, &index->sites) {
		double variance = waits_variance(site->weight, site->squares);

		if (site->has_stack) {
			event->changes.items[site->change].variance += variance;
			event->total.variance += variance;
		} else {
			pooled[site->change * SIDE_COUNT + site->side] += variance;
		}
	}
	vector_each(change, &event->changes) {
		double before = pooled[change->id * SIDE_COUNT + SIDE_BEFORE];
		double after = pooled[change->id * SIDE_COUNT + SIDE_AFTER];
		double variance =
			before > 0 && after > 0 ? 2 * fmin(before, after) : before + after;

		change->variance += variance;
		event->total.variance += variance;
	}
	return NULL;
}

static struct error *event_compare(struct comparison *comparison,
				   const struct profile profiles[SIDE_COUNT],
				   const struct recorded_event *before,
				   const struct recorded_event *after)
{
	CLEANUP(change_index_free) struct change_index index = { 0 };

	TRY(vector_push(&comparison->events, (struct event_changes){ { before, after } }));
	struct event_changes *event = vector_last(&comparison->events);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vector_each(row, &profiles[side].rows) {
			if (row->event == event->events[side]->index)
				TRY(row_add(comparison, &index, side, &profiles[side], row));
		}
	}
	TRY(sites_judge(event, &index));
	vector_sort(&event->changes, change_compare);
	if (event->changes.count == 0)
		comparison->events.count--;
	return NULL;
}

static bool events_are_named_alike(const struct recorded_event *a, const struct recorded_event *b)
{
	return text_equal(a->name, b->name);
}

/* The numbers of tracepoints and of other PMUs change from one boot to the next. */
static bool events_count_alike(const struct recorded_event *a, const struct recorded_event *b)
{
	if (recorded_is_clock(a) || recorded_is_clock(b))
		return recorded_is_clock(a) && recorded_is_clock(b);
	return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
	       a->attr.type != PERF_TYPE_TRACEPOINT && a->attr.type < PERF_TYPE_BREAKPOINT;
}

typedef bool event_test(const struct recorded_event *a, const struct recorded_event *b);

static void events_pair_by(const struct recording *recordings[SIDE_COUNT],
			   uint32_t *partners[SIDE_COUNT], event_test *alike)
{
	vector_each(before, &recordings[SIDE_BEFORE]->events) {
		vector_each(after, &recordings[SIDE_AFTER]->events) {
			uint32_t *of_before = &partners[SIDE_BEFORE][(*before)->index];
			uint32_t *of_after = &partners[SIDE_AFTER][(*after)->index];

			if (*of_before || *of_after || !alike(*before, *after))
				continue;
			*of_before = (*after)->index + 1;
			*of_after = (*before)->index + 1;
		}
	}
}

void events_pair(const struct recording *recordings[SIDE_COUNT], uint32_t *partners[SIDE_COUNT])
{
	events_pair_by(recordings, partners, events_are_named_alike);
	events_pair_by(recordings, partners, events_count_alike);
}

static void loners_note(const struct profile *profile, enum side side, const uint32_t *partners,
			struct notes *notes)
{
	for (size_t i = 0; i < profile->totals.count; i++) {
		if (!partners[i] && profile->totals.items[i].samples > 0)
			notes_add(notes, "record both with the same -e",
				  "'%s' is only in the %s recording, and is not compared",
				  profile->session->recording->events.items[i]->name,
				  side == SIDE_BEFORE ? "first" : "second");
	}
}

struct error *comparison_make(struct comparison *comparison,
			      const struct profile profiles[SIDE_COUNT], unsigned group_keys,
			      struct notes *notes)
{
	const struct recording *before = profiles[SIDE_BEFORE].session->recording;
	const struct recording *after = profiles[SIDE_AFTER].session->recording;
	AUTO_FREE uint32_t *room =
		calloc(before->events.count + after->events.count + 1, sizeof(*room));

	*comparison = (struct comparison){ .group_keys = group_keys };
	TRY_ALLOCATE(room);
	TRY(diff_match_find(&comparison->diff_match, profiles));

	uint32_t *partners[SIDE_COUNT] = { room, room + before->events.count };
	events_pair((const struct recording *[]){ before, after }, partners);
	vector_each(event, &before->events) {
		uint32_t partner = partners[SIDE_BEFORE][(*event)->index];

		if (partner)
			TRY(event_compare(comparison, profiles, *event,
					  after->events.items[partner - 1]));
	}
	for (enum side side = 0; side < SIDE_COUNT; side++)
		loners_note(&profiles[side], side, partners[side], notes);
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	vector_each(event, &comparison->events)
		vector_free(&event->changes);
	vector_free(&comparison->events);
	diff_match_free(&comparison->diff_match);
}
