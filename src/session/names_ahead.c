#include "session/names_ahead.h"

#include "session/answers.h"
#include "session/pipeline.h"

/* Enough new locations to be worth waking a worker. */
enum { LOCATIONS_A_JOB = 64 };

struct names_ahead {
	struct job job;
	struct dso_state *dso;
	uint32_t new_locations; /* the owner's count */
	enum name_detail demanded; /* the most that the owner has asked about any location */

	/* The job's own, while it is submitted. */
	enum name_detail to_load, to_ask;
	uint64_t first_offset;
	const struct location_state *last_asked; /* the newest that it has dealt with */
	struct answers answers;
};

/* Stands in for the answer of a location that the owner has asked about itself. */
static const struct answer owners_own;

void dso_load(const struct dso *dso, uint64_t offset, enum name_detail detail)
{
	struct source_line line;

	object_symbol(dso->object, offset, 0);
	if (detail == NAMES_SOURCE)
		object_lines(dso->object, offset, &line, 1);
}

static struct error *location_ask(struct names_ahead *ahead, struct location_state *state)
{
	struct answer *answer;

	if (__atomic_load_n(&state->answer, __ATOMIC_RELAXED))
		return NULL;
	TRY(answers_add(&ahead->answers, &state->location, &answer));
	if (ahead->to_ask == NAMES_SOURCE)
		TRY(answers_add_lines(&ahead->answers, &state->location, answer));
	__atomic_store_n(&state->answer, answer, __ATOMIC_RELEASE);
	return NULL;
}

/* What a failure leaves unanswered, the owner asks about itself. */
static void names_ahead_run(struct job *job, UNUSED unsigned worker)
{
	struct names_ahead *ahead = CONTAINER_OF(job, struct names_ahead, job);
	struct dso_state *dso = ahead->dso;

	if (ahead->to_load != NAMES_NONE)
		dso_load(&dso->dso, ahead->first_offset, ahead->to_load);
	ahead->to_load = NAMES_NONE;
	if (ahead->to_ask == NAMES_NONE || !object_is_settled(dso->dso.object))
		return;
	struct location_state *newest = __atomic_load_n(&dso->newest, __ATOMIC_ACQUIRE);
	for (struct location_state *state = newest; state != ahead->last_asked;
	     state = state->older) {
		if (error_discard(location_ask(ahead, state)))
			break;
	}
	ahead->last_asked = newest;
}

void names_ahead_expect(struct session *session, enum name_detail detail)
{
	struct pipeline *pipeline = pipeline_of(session);

	pipeline->detail_of_all = MAX(pipeline->detail_of_all, detail);
}

/* The objects of a live session, and those of a series, may yet learn more names. */
static enum name_detail detail_to_ask(const struct pipeline *pipeline,
				      const struct names_ahead *ahead)
{
	if (pipeline->options.objects.live || pipeline->parts)
		return NAMES_NONE;
	return MAX(pipeline->detail_of_all, ahead->demanded);
}

void names_ahead_nudge(struct pipeline *pipeline, struct dso_state *dso, uint64_t offset)
{
	struct names_ahead *ahead = dso->ahead;
	struct pool *pool = pipeline->session.pool;

	if (pipeline->options.preload == NAMES_NONE || !dso->dso.object || pool_size(pool) == 1)
		return;
	if (!ahead) {
		ahead = dso->ahead = malloc(sizeof(*ahead));
		if (!ahead)
			return;
		*ahead = (struct names_ahead){ .job.run = names_ahead_run,
					       .dso = dso,
					       .to_load = pipeline->options.preload,
					       .first_offset = offset,
					       .answers.mangled = pipeline->options.mangled };
	} else if (++ahead->new_locations % LOCATIONS_A_JOB != 0 ||
		   detail_to_ask(pipeline, ahead) == NAMES_NONE ||
		   !pool_has_run(pool, &ahead->job)) {
		return;
	}
	ahead->to_ask = detail_to_ask(pipeline, ahead);
	pool_submit_aside(pool, &ahead->job);
}

bool names_ahead_is_busy(const struct dso_state *dso, struct pool *pool)
{
	return dso->ahead && !pool_has_run(pool, &dso->ahead->job);
}

void names_ahead_wait(struct dso_state *dso, struct pool *pool)
{
	if (dso->ahead)
		pool_wait(pool, &dso->ahead->job);
}

void names_ahead_close(struct dso_state *dso, struct pool *pool)
{
	names_ahead_wait(dso, pool);
	if (dso->ahead)
		answers_free(&dso->ahead->answers);
	free(TAKE(dso->ahead));
}

const struct answer *names_ahead_take(struct location_state *state, enum name_detail detail)
{
	const struct answer *answer = __atomic_load_n(&state->answer, __ATOMIC_ACQUIRE);
	struct names_ahead *ahead = dso_state_of(state->location.dso)->ahead;

	if (ahead && ahead->demanded < detail)
		ahead->demanded = detail;
	if (!answer)
		__atomic_store_n(&state->answer, &owners_own, __ATOMIC_RELAXED);
	return answer && answer->symbol && (answer->has_lines || detail != NAMES_SOURCE) ? answer :
											   NULL;
}
