#include "live/prompt_walk.h"

#include "kernel/remote_memory.h"

struct reader_state {
	struct walk_memory memory;
	struct remote_memory *remote;
	struct watch_walker *walker;
	bool copy_is_full;
};

static bool memory_read(struct walk_memory *memory, uint64_t address, void *into, size_t size)
{
	return remote_memory_read(CONTAINER_OF(memory, struct reader_state, memory)->remote,
				  address, into, size);
}

static void memory_prepare(struct walk_memory *memory, uint64_t copy_end)
{
	struct reader_state *state = CONTAINER_OF(memory, struct reader_state, memory);

	remote_memory_prefetch(state->remote, state->copy_is_full ? copy_end : 0);
}

static void state_free(void *pointer)
{
	struct reader_state *state = pointer;

	remote_memory_free(state->remote);
	watch_walker_free(state->walker);
	free(state);
}

static uint64_t sample_walk(struct prompt_work *work, void **pointer, const struct sample *sample,
			    struct output *chain)
{
	struct reader_state *state = *pointer;

	if (!state && (*pointer = state = malloc(sizeof(*state))))
		*state = (struct reader_state){ { memory_read, memory_prepare },
						remote_memory_new(),
						watch_walker_new() };
	if (!state || !state->remote || !state->walker)
		return 0;
	state->copy_is_full =
		sample->stack.size && sample->stack.size == sample_stack_capacity(sample);
	remote_memory_begin(state->remote, sample->sample_id.tid);
	watch_walk(CONTAINER_OF(work, struct prompt_walk, work)->watch, state->walker, sample,
		   &state->memory, chain);
	if (!remote_memory_was_used(state->remote))
		chain->size = 0;
	else if (chain->size && !chain->failure && remote_memory_is_forbidden(state->remote))
		((struct prompt_chain *)chain->data)->state = PROMPT_FORBIDDEN;
	return remote_memory_fetched_at(state->remote);
}

struct prompt_walk prompt_walk_make(void)
{
	return (struct prompt_walk){ { sample_walk, state_free } };
}
