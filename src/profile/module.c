#include "profile/module.h"

struct module_state *module_new(struct module module, const struct machine *unwinds_for)
{
	struct module_state *state = calloc(1, sizeof(*state));

	if (!state)
		return NULL;
	state->module = module;
	state->module.id = NO_ID;
	state->unwinds_for = unwinds_for;
	pthread_mutex_init(&state->lock, NULL);
	return state;
}

static struct location_state *location_new(struct module_state *module, uint64_t offset,
					   bool is_return)
{
	struct location_state *state = arena_new(&module->arena, struct location_state);

	if (state)
		state->location = (struct location){ NO_ID, is_return, .module = &module->module,
						     .offset = offset };
	return state;
}

static struct location_state *location_add(struct module_state *module, uint64_t offset,
					   bool is_return)
{
	struct location_state *state = location_new(module, offset, is_return);
	uint32_t index = (uint32_t)module->locations.count;

	if (!state || error_discard(vector_push(&module->locations, state)) ||
	    error_discard(id_map_set(&module->by_offset[is_return], offset, index)))
		return NULL;
	if (module->unwinds_for)
		state->rule = module_rule(module, &state->location);
	return state;
}

struct location_state *module_locate(struct module_state *module, uint64_t offset, bool is_return)
{
	pthread_mutex_lock(&module->lock);
	uint32_t index = id_map_get(&module->by_offset[is_return], offset);
	struct location_state *state = index == NO_ID ? location_add(module, offset, is_return) :
							module->locations.items[index];
	pthread_mutex_unlock(&module->lock);
	return state;
}

struct location_state *location_at_time(struct location_state *state, uint64_t time)
{
	const struct location *location = &state->location;
	struct module_state *module = module_state_of(location->module);
	uint64_t epoch =
		object_epoch(location->module->object, location_instruction(location), time);
	uint64_t key[] = { location->offset, location->is_return, epoch };
	uint32_t index;

	if (epoch == 0)
		return state;
	if (error_discard(interner_add(&module->timed_keys, key, sizeof(key), &index)) ||
	    error_discard(vector_extend(&module->timed_locations, index + 1)))
		return NULL;
	struct location_state **timed = &module->timed_locations.items[index];
	if (!*timed) {
		pthread_mutex_lock(&module->lock);
		*timed = location_new(module, location->offset, location->is_return);
		pthread_mutex_unlock(&module->lock);
	}
	if (*timed)
		(*timed)->epoch = epoch;
	return *timed;
}

void module_load(const struct module *module, uint64_t offset, enum name_detail detail)
{
	struct source_line line;

	object_symbol(module->object, offset, 0);
	if (detail == NAMES_SOURCE)
		object_lines(module->object, offset, &line, 1);
}

static void preload_run(struct job *job, UNUSED unsigned worker)
{
	struct module_state *module = CONTAINER_OF(job, struct module_state, preload.job);

	module_load(&module->module, module->preload.offset, module->preload.detail);
}

void module_preload(struct module_state *module, struct pool *pool, uint64_t offset,
		    enum name_detail detail)
{
	if (detail == NAMES_NONE || module->preload.job.run || !module->module.object ||
	    pool_size(pool) == 1)
		return;
	module->preload =
		(struct preload){ .job.run = preload_run, .offset = offset, .detail = detail };
	pool_submit_aside(pool, &module->preload.job);
}

void module_free(struct module_state *module)
{
	cfi_table_close(&module->tables.eh_frame);
	cfi_table_close(&module->tables.debug_frame);
	id_map_free(&module->by_offset[false]);
	id_map_free(&module->by_offset[true]);
	vector_free(&module->locations);
	interner_free(&module->timed_keys);
	vector_free(&module->timed_locations);
	arena_free(&module->arena);
	pthread_mutex_destroy(&module->lock);
	free(module);
}
