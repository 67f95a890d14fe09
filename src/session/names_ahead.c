#include "session/names_ahead.h"

#include "session/dso.h"

/* Enough new locations to be worth waking a worker. */
enum { LOCATIONS_A_JOB = 64 };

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
	if (ahead->detail == NAMES_SOURCE)
		TRY(answers_add_lines(&ahead->answers, &state->location, answer));
	__atomic_store_n(&state->answer, answer, __ATOMIC_RELEASE);
	return NULL;
}

/* What a failure leaves unanswered, the owner asks about itself. */
static void names_ahead_run(struct job *job, UNUSED unsigned worker)
{
	struct dso_state *dso = CONTAINER_OF(job, struct dso_state, ahead.job);
	struct names_ahead *ahead = &dso->ahead;

	if (!ahead->is_loaded)
		dso_load(&dso->dso, ahead->first_offset, ahead->detail);
	ahead->is_loaded = true;
	if (!ahead->asks || !object_is_settled(dso->dso.object))
		return;
	struct location_state *newest = __atomic_load_n(&dso->newest, __ATOMIC_ACQUIRE);
	for (struct location_state *state = newest; state != ahead->last_asked;
	     state = state->older) {
		if (error_discard(location_ask(ahead, state)))
			break;
	}
	ahead->last_asked = newest;
}

void names_ahead_nudge(struct dso_state *dso, struct pool *pool, uint64_t offset,
		       const struct session_options *options, bool asks)
{
	struct names_ahead *ahead = &dso->ahead;

	if (options->preload == NAMES_NONE || !dso->dso.object || pool_size(pool) == 1)
		return;
	if (!ahead->job.run) {
		*ahead = (struct names_ahead){ .job.run = names_ahead_run,
					       .detail = options->preload,
					       .first_offset = offset,
					       .asks = asks,
					       .answers.mangled = options->mangled };
		pool_submit_aside(pool, &ahead->job);
	} else if (asks && ++ahead->new_locations == LOCATIONS_A_JOB) {
		ahead->new_locations = 0;
		if (pool_has_run(pool, &ahead->job))
			pool_submit_aside(pool, &ahead->job);
	}
}

bool names_ahead_is_busy(const struct dso_state *dso, struct pool *pool)
{
	return dso->ahead.job.run && !pool_has_run(pool, &dso->ahead.job);
}

void names_ahead_wait(struct dso_state *dso, struct pool *pool)
{
	if (dso->ahead.job.run)
		pool_wait(pool, &dso->ahead.job);
}

const struct answer *names_ahead_take(struct location_state *state, enum name_detail detail)
{
	const struct answer *answer = __atomic_load_n(&state->answer, __ATOMIC_ACQUIRE);

	if (!answer)
		__atomic_store_n(&state->answer, &owners_own, __ATOMIC_RELAXED);
	return answer && answer->symbol && (answer->has_lines || detail != NAMES_SOURCE) ? answer :
											   NULL;
}
