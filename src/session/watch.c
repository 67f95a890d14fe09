#include "session/watch.h"

#include "session/code_view.h"

struct watched {
	int32_t pid;
	uint32_t layout;
	struct address_space space; /* shared, so that it never changes */
	struct runtime *runtime; /* or NULL */
	/* What the runtime was opened for. */
	uint64_t process_time, runtime_address;
};

struct watch_walker {
	uint64_t generation; /* that the cache's locations belong to */
	struct address_cache cache;
	struct walk_frame frames[CHAIN_MAX_USER_FRAMES];
	struct runtime_scratch scratch;
};

struct watch *watch_new(const struct unwind_arch *arch, struct function_registry *functions,
			bool keeps_interpreter)
{
	struct watch *watch = malloc(sizeof(*watch));

	/* Readers on many CPUs overlap all the time, and would keep the owner out for good. */
	if (watch)
		*watch = (struct watch){ PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, arch,
					 functions, keeps_interpreter };
	return watch;
}

static void problem_add(const struct watched *watched, struct notes *notes)
{
	const char *problem = watched->runtime ? watched->runtime->problem : NULL;

	if (problem)
		notes_add(notes, NULL, "%s shows native frames only: %s",
			  watched->runtime->kind->name, problem);
}

static void runtime_close(struct watch *watch, struct watched *watched)
{
	problem_add(watched, &watch->problems);
	if (watched->runtime)
		watched->runtime->kind->close(watched->runtime);
	watched->runtime = NULL;
}

static struct runtime *runtime_open(const struct mapping *mapping)
{
	struct object *object = mapping->dso->dso.object;
	struct object_unwind_data data = object_unwind_data(object);

	return dso_runtime(mapping->dso)
		->open(object, mapping->bias + data.code_offset - data.code_address);
}

/* With the lock held. */
static void watched_renew(struct watch *watch, struct watched *watched,
			  const struct process *process)
{
	uint64_t address = process->runtime_address;
	const struct mapping *mapping =
		address ? address_space_find(&process->space, address) : NULL;
	bool has_runtime = mapping && dso_runtime(mapping->dso);

	if (!has_runtime || watched->process_time != process->time ||
	    watched->runtime_address != address)
		runtime_close(watch, watched);
	*watched = (struct watched){
		process->pid,	  process->layout, address_space_share(&process->space),
		watched->runtime, process->time,   address
	};
	if (has_runtime && !watched->runtime)
		watched->runtime = runtime_open(mapping);
}

struct error *watch_add(struct watch *watch, const struct process *process)
{
	uint32_t index = (uint32_t)watch->processes.count;

	if (id_map_get(&watch->by_pid, (uint32_t)process->pid) != NO_ID)
		return NULL;
	pthread_rwlock_wrlock(&watch->lock);
	struct error *error = vector_reserve(&watch->processes, index + 1) ?:
				      id_map_set(&watch->by_pid, (uint32_t)process->pid, index);
	if (!error) {
		watch->processes.items[watch->processes.count++] = (struct watched){ 0 };
		watched_renew(watch, vector_last(&watch->processes), process);
	}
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
		if (!process || !process->living_threads) {
			runtime_close(watch, watched);
			continue;
		}
		watched_renew(watch, watched, process);
		watch->processes.items[kept++] = *watched;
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

void watch_add_notes(const struct watch *watch, struct notes *notes)
{
	notes_add_all(notes, &watch->problems);
	vector_each(watched, &watch->processes)
		problem_add(watched, notes);
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	vector_each(watched, &watch->processes) {
		address_space_release(&watched->space);
		runtime_close(watch, watched);
	}
	notes_free(&watch->problems);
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
	struct look look = {
		watch->arch,	   sample->sample_id.pid,	  sample->sample_id.tid,
		&registers,	   watch->keeps_interpreter,	  .stack = sample->stack,
		.memory = memory,  .functions = watch->functions, .words = chain,
		.code = &code.code
	};
	struct walk_input input = { watch->arch, &code.code, &registers, sample->stack,
				    .memory = memory };

	if (!registers_load(&registers, watch->arch, &sample->user_registers))
		return;
	if (memory->prepare)
		memory->prepare(memory, registers.values[watch->arch->sp] + sample->stack.size);
	input.runtime = look_begin(&look, watched->runtime, &walker->scratch);
	size_t count = walk_stack(&input, walker->frames, COUNT_OF(walker->frames), &look.end);
	if (!count || code.failed)
		return;
	output_bytes(chain, &(struct prompt_chain){ 0 }, sizeof(struct prompt_chain));
	look_finish(&look, walker->frames, count);
	if (!chain->failure)
		*(struct prompt_chain *)chain->data = (struct prompt_chain){
			watched->layout,
			(uint16_t)((chain->size - sizeof(struct prompt_chain)) / sizeof(uint64_t)),
			.end = (uint8_t)look.end
		};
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

uint32_t watch_layout(struct watch *watch, int32_t pid)
{
	pthread_rwlock_rdlock(&watch->lock);
	uint32_t index = id_map_get(&watch->by_pid, (uint32_t)pid);
	uint32_t layout = index == NO_ID ? NO_ID : watch->processes.items[index].layout;
	pthread_rwlock_unlock(&watch->lock);
	return layout;
}

void watch_walker_free(struct watch_walker *walker)
{
	if (walker)
		runtime_scratch_free(&walker->scratch);
	free(walker);
}
