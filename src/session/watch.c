#include "session/watch.h"

#include "session/code_view.h"

/* Room in a stored chain for the kernel's frames. */
enum { KERNEL_FRAMES = 128 };

struct watched {
	int32_t pid;
	uint32_t layout;
	struct address_space space; /* shared, so that it never changes */
};

struct watch_walker {
	uint64_t generation; /* that the cache's locations belong to */
	struct address_cache cache;
	struct walk_frame frames[CHAIN_MAX_FRAMES - KERNEL_FRAMES];
};

struct watch *watch_new(const struct unwind_arch *arch)
{
	struct watch *watch = malloc(sizeof(*watch));

	/* Readers on many CPUs overlap all the time, and would keep the owner out for good. */
	if (watch)
		*watch = (struct watch){ PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, arch };
	return watch;
}

static struct watched watched_of(const struct process *process)
{
	return (struct watched){ process->pid, process->layout,
				 address_space_share(&process->space) };
}

struct error *watch_add(struct watch *watch, const struct process *process)
{
	uint32_t index = (uint32_t)watch->processes.count;

	if (id_map_get(&watch->by_pid, (uint32_t)process->pid) != NO_ID)
		return NULL;
	pthread_rwlock_wrlock(&watch->lock);
	struct error *error = vector_reserve(&watch->processes, index + 1) ?:
				      id_map_set(&watch->by_pid, (uint32_t)process->pid, index);
	if (!error)
		watch->processes.items[watch->processes.count++] = watched_of(process);
	pthread_rwlock_unlock(&watch->lock);
	return error;
}

static bool is_current(const struct watched *watched, const struct process *process)
{
	return process && process->living_threads && process->space.root == watched->space.root &&
	       process->layout == watched->layout;
}

/* With the lock held. */
static struct error *processes_renew(struct watch *watch, const struct process_tracker *tracker)
{
	size_t kept = 0;

	vector_each(watched, &watch->processes) {
		const struct process *process = threads_process(&tracker->threads, watched->pid);

		address_space_release(&watched->space);
		if (process && process->living_threads)
			watch->processes.items[kept++] = watched_of(process);
	}
	watch->processes.count = kept;
	id_map_clear(&watch->by_pid);
	for (uint32_t i = 0; i < kept; i++)
		TRY(id_map_set(&watch->by_pid, (uint32_t)watch->processes.items[i].pid, i));
	return NULL;
}

struct error *watch_update(struct watch *watch, const struct process_tracker *tracker)
{
	bool is_stale = false;

	vector_each(watched, &watch->processes)
		is_stale |= !is_current(watched, threads_process(&tracker->threads, watched->pid));
	if (!is_stale)
		return NULL;
	pthread_rwlock_wrlock(&watch->lock);
	struct error *error = processes_renew(watch, tracker);
	pthread_rwlock_unlock(&watch->lock);
	return error;
}

struct error *watch_rotate(struct watch *watch, const struct process_tracker *tracker)
{
	pthread_rwlock_wrlock(&watch->lock);
	watch->generation++;
	struct error *error = processes_renew(watch, tracker);
	pthread_rwlock_unlock(&watch->lock);
	return error;
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	vector_each(watched, &watch->processes)
		address_space_release(&watched->space);
	vector_free(&watch->processes);
	id_map_free(&watch->by_pid);
	free(watch);
}

struct watch_walker *watch_walker_new(void)
{
	return calloc(1, sizeof(struct watch_walker));
}

static void process_walk(const struct watch *watch, const struct watched *watched,
			 struct watch_walker *walker, const struct sample *sample,
			 struct walk_memory *memory, struct output *chain)
{
	struct code_view code = code_view_of(&walker->cache, &watched->space);
	struct registers registers = { 0 };
	const struct unwind_arch *arch =
		unwind_arch_for_abi(watch->arch, sample->user_registers.abi);
	struct walk_input input = { arch, &code.code, &registers, sample->stack, .memory = memory };
	enum stack_end end;

	if (!arch || !registers_load(&registers, arch, &sample->user_registers))
		return;
	size_t count = walk_stack(&input, walker->frames, COUNT_OF(walker->frames), &end);
	if (!count || code.failed)
		return;
	output_bytes(chain,
		     &(struct prompt_chain){ .layout = watched->layout, .end = (uint8_t)end },
		     sizeof(struct prompt_chain));
	for (const struct walk_frame *frame = walker->frames; frame < walker->frames + count;
	     frame++) {
		if (frame == walker->frames ||
		    (frame->rule && !walk_frame_location(frame)->is_return))
			output_u64(chain, (uint64_t)PERF_CONTEXT_USER);
		output_u64(chain, frame->address);
	}
	if (!chain->failure)
		((struct prompt_chain *)chain->data)->length =
			(uint16_t)((chain->size - sizeof(struct prompt_chain)) / sizeof(uint64_t));
}

void watch_walk(struct watch *watch, struct watch_walker *walker, const struct sample *sample,
		struct walk_memory *memory, struct output *chain)
{
	pthread_rwlock_rdlock(&watch->lock);
	uint32_t index = id_map_get(&watch->by_pid, (uint32_t)sample->sample_id.pid);
	if (index != NO_ID) {
		if (walker->generation != watch->generation)
			memset(&walker->cache, 0, sizeof(walker->cache));
		walker->generation = watch->generation;
		process_walk(watch, &watch->processes.items[index], walker, sample, memory, chain);
	}
	pthread_rwlock_unlock(&watch->lock);
}

void watch_walker_free(struct watch_walker *walker)
{
	free(walker);
}
