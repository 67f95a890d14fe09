/* Go's convention: the answer comes after `seconds`, and holds those seconds. */
#include <inttypes.h>

#include "analysis/history/replay.h"
#include "analysis/profile_thin.h"
#include "base/clock.h"
#include "cli/serve/live_profile.h"
#include "cli/serve/routes.h"
#include "kernel/cgroup.h"
#include "render/export/pprof.h"

enum { USUAL_SECONDS = 30, MAX_SECONDS = 300 };
/* By default, Pyroscope refuses a whole profile that has more samples, or more bytes unpacked. */
enum { STORE_SAMPLES = 16000, STORE_SIZE = 4 << 20, MIN_SAMPLES = 10 };

/* What one answer is made of. A row's detail is its cgroup's id. */
struct scrape {
	struct replay *replay;
	struct profile profile;
	struct event_sums sums;
	struct interner cgroups;
	VECTOR(struct pprof_cgroup) labels;
	struct arena arena;
	struct notes notes;
};

static void scrape_free(struct scrape *scrape)
{
	notes_free(&scrape->notes);
	arena_free(&scrape->arena);
	vector_free(&scrape->labels);
	interner_free(&scrape->cgroups);
	event_sums_free(&scrape->sums);
	profile_free(&scrape->profile);
	replay_close(scrape->replay);
}

/* 0 if the request sets none. */
static struct error *max_samples_parse(const struct request *request, uint64_t *max)
{
	const char *text = request->argument(request, "max_samples");

	*max = 0;
	if (text && (!text_to_u64(text, max) || *max < MIN_SAMPLES))
		return error_new(ERROR_USAGE, "max_samples is a whole number from %d, not '%s'",
				 MIN_SAMPLES, text);
	return NULL;
}

static struct error *cpu_prepare(struct request *request)
{
	const char *text = request->argument(request, "seconds");
	uint64_t max = MIN(MAX_SECONDS, request->settings->history_age / SECOND);
	uint64_t seconds = MIN(USUAL_SECONDS, max);

	if (text && (!text_to_u64(text, &seconds) || seconds == 0 || seconds > max))
		return error_new(ERROR_USAGE,
				 "seconds is a whole number from 1 to %" PRIu64 ", not '%s'", max,
				 text);
	request->due += seconds * SECOND;
	return max_samples_parse(request, &max);
}

static struct error *wall_prepare(struct request *request)
{
	if (!request->settings->sampling.off_cpu)
		return error_hint(error_new(ERROR_UNSUPPORTED, "wall time is not being measured"),
				  "start 'tacho serve' with --off-cpu");
	return cpu_prepare(request);
}

/* One value for the clock and, in wall time, the waits. It is there even with no samples. */
static struct error *sum_make(struct scrape *scrape, bool is_wall)
{
	struct event_sum sum = { .name = strdup(is_wall ? "wall" : "cpu") };

	TRY_ALLOCATE(sum.name);
	struct error *error = vector_push(&scrape->sums.list, sum);
	if (error) {
		free(sum.name);
		return error;
	}
	vector_each(event, &scrape->replay->session->recording->events) {
		struct event_sum *all = scrape->sums.list.items;
		bool is_in = recorded_is_clock(*event) || (is_wall && recorded_is_wait(*event));

		TRY(vector_push(&scrape->sums.position_of_event, is_in ? 0 : NO_ID));
		if (is_in && all->member_count++ == 0)
			all->first = *event;
	}
	return NULL;
}

static struct error *cgroup_intern(struct scrape *scrape, const char *path, uint32_t *id)
{
	TRY(interner_add_text(&scrape->cgroups, path ?: "", id));
	if (*id < scrape->labels.count)
		return NULL;
	struct pprof_cgroup labels = { path };
	struct bytes container = cgroup_container(path ?: "");

	if (container.size)
		TRY_ALLOCATE(labels.container = arena_text_span(
				     &scrape->arena, (const char *)container.data, container.size));
	return vector_push(&scrape->labels, labels);
}

static struct error *scrape_fill(struct scrape *scrape)
{
	scrape->profile.session = scrape->replay->session;
	for (const struct item *item;;) {
		uint32_t cgroup;

		TRY(replay_next(scrape->replay, &item));
		if (!item)
			break;
		if (item->kind != ITEM_SAMPLE ||
		    event_sums_position(&scrape->sums, item->event->index) == NO_ID)
			continue;
		TRY(cgroup_intern(scrape, scrape->replay->cgroup, &cgroup));
		TRY(profile_add(&scrape->profile, item, cgroup));
	}
	profile_seal(&scrape->profile);
	replay_describe(scrape->replay, &scrape->notes);
	return NULL;
}

/* Replaces the body. `size` is that of the profile unpacked. */
static struct error *scrape_write(struct scrape *scrape, struct pprof_options options,
				  size_t distinct, struct output *body, size_t *size)
{
	AUTO(pprof_close) struct pprof *pprof = NULL;
	AUTO_NOTES struct notes notes = { 0 };

	notes_add_all(&notes, &scrape->notes);
	if (scrape->profile.rows.count < distinct)
		notes_add(&notes, NULL,
			  "%zu distinct samples were resampled to %zu, with the same totals; "
			  "max_samples sets the limit",
			  distinct, scrape->profile.rows.count);
	body->size = 0;
	TRY(pprof_open(&scrape->profile, options, &pprof));
	TRY(pprof_write(pprof, &notes, body));
	*size = pprof_size(pprof);
	return NULL;
}

static struct error *scrape_fit(struct scrape *scrape, struct pprof_options options,
				struct request *request)
{
	size_t distinct = scrape->profile.rows.count, size;
	uint64_t asked;

	TRY(max_samples_parse(request, &asked));
	for (size_t max = asked ?: STORE_SAMPLES;; max = scrape->profile.rows.count * 2 / 3) {
		profile_thin(&scrape->profile, MAX(max, MIN_SAMPLES));
		TRY(scrape_write(scrape, options, distinct, &request->body, &size));
		if (asked || size <= STORE_SIZE || max <= MIN_SAMPLES)
			return NULL;
	}
}

static struct error *pprof_answer(struct request *request)
{
	CLEANUP(scrape_free) struct scrape scrape = { 0 };

	TRY(replay_open(&request->history, (struct time_span){ request->arrived, request->due },
			&scrape.replay));
	TRY(sum_make(&scrape, request->route == &wall_route));
	TRY(scrape_fill(&scrape));

	struct time_span span = scrape.replay->span;
	if (span.first > request->arrived)
		notes_add_as(&scrape.notes, NOTE_LOSS, NULL,
			     "only the last %.1f seconds fit in the history; --history-size is its "
			     "limit",
			     (double)(span.last - span.first) / SECOND);
	const struct event_attr *clock = &scrape.sums.list.items->first->attr;
	struct pprof_options options = {
		.events = &scrape.sums,
		.inlines = true,
		.start_time = span.first,
		.duration = span.last - span.first,
		.type_name = scrape.sums.list.items->name,
		.period = clock->freq ? SECOND / clock->sample_freq : clock->sample_period,
		.cgroups = scrape.labels.items,
	};
	return scrape_fit(&scrape, options, request);
}

const struct route cpu_route = { "/debug/pprof/profile", "application/octet-stream", cpu_prepare,
				 live_profile_snapshot, pprof_answer };
const struct route wall_route = { "/debug/pprof/wall", "application/octet-stream", wall_prepare,
				  live_profile_snapshot, pprof_answer };
