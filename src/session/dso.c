#include "session/dso.h"

#include "base/mutex.h"
#include "runtime/kinds.h"

struct dso_state *dso_new(struct dso dso, const struct unwind_arch *unwinds_for)
{
	struct dso_state *state = calloc(1, sizeof(*state));

	if (!state)
		return NULL;
	state->dso = dso;
	state->dso.id = NO_ID;
	state->unwinds_for = unwinds_for;
	pthread_mutex_init(&state->lock, NULL);
	if (dso.object)
		object_hold(dso.object);
	return state;
}

static struct location_state *location_new(struct dso_state *dso, uint64_t offset, bool is_return)
{
	struct location_state *state = arena_new(&dso->arena, struct location_state);

	if (state)
		state->location =
			(struct location){ NO_ID, is_return, .dso = &dso->dso, .offset = offset };
	return state;
}

/* Rules are worked out with no lock held, so two workers may get here with the same one. */
static struct location_state *location_add(struct dso_state *dso, uint64_t offset, bool is_return,
					   const struct unwind_rule *rule)
{
	struct location *known = location_table_find(&dso->locations, offset, is_return);

	if (known)
		return location_state_of(known);
	struct location_state *state = location_new(dso, offset, is_return);
	if (!state)
		return NULL;
	state->rule = *rule;
	state->older = dso->newest;
	if (error_discard(location_table_add(&dso->locations, &state->location)))
		return NULL;
	__atomic_store_n(&dso->newest, state, __ATOMIC_RELEASE);
	return state;
}

struct location_state *dso_locate(struct dso_state *dso, uint64_t offset, bool is_return)
{
	struct location *known = location_table_find(&dso->locations, offset, is_return);

	if (LIKELY(known))
		return location_state_of(known);
	struct location location = { NO_ID, is_return, .dso = &dso->dso, .offset = offset };
	struct unwind_rule rule =
		dso->unwinds_for ? dso_rule(dso, &location) : (struct unwind_rule){ 0 };
	mutex_lock_briefly(&dso->lock);
	struct location_state *state = location_add(dso, offset, is_return, &rule);
	pthread_mutex_unlock(&dso->lock);
	return state;
}

struct location_state *location_at_time(struct location_state *state, uint64_t time)
{
	const struct location *location = &state->location;

	return location_at_epoch(
		state, object_epoch(location->dso->object, location_instruction(location), time));
}

struct location_state *location_at_epoch(struct location_state *state, uint64_t epoch)
{
	const struct location *location = &state->location;
	struct dso_state *dso = dso_state_of(location->dso);
	uint64_t key[] = { location->offset, location->is_return, epoch };
	uint32_t index;

	if (epoch == 0)
		return state;
	if (error_discard(interner_add(&dso->timed_keys, key, sizeof(key), &index)) ||
	    error_discard(vector_extend(&dso->timed_locations, index + 1)))
		return NULL;
	struct location_state **timed = &dso->timed_locations.items[index];
	if (!*timed) {
		pthread_mutex_lock(&dso->lock);
		*timed = location_new(dso, location->offset, location->is_return);
		pthread_mutex_unlock(&dso->lock);
	}
	if (*timed)
		(*timed)->epoch = epoch;
	return *timed;
}

const struct runtime_kind *dso_runtime(struct dso_state *dso)
{
	if (!dso->runtime_sought && dso_is_file(dso))
		dso->runtime = runtime_kind_of(dso->dso.object);
	dso->runtime_sought = true;
	return dso->runtime;
}

void dso_free(struct dso_state *dso)
{
	cfi_table_close(&dso->tables.eh_frame);
	cfi_table_close(&dso->tables.debug_frame);
	location_table_free(&dso->locations);
	interner_free(&dso->timed_keys);
	vector_free(&dso->timed_locations);
	arena_free(&dso->arena);
	pthread_mutex_destroy(&dso->lock);
	if (dso->dso.object)
		object_release(dso->dso.object);
	free(dso);
}
