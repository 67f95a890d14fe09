#include "session/threads.h"

#include <stdio.h>

static void *slot_get(const struct threads *threads, const struct id_map *map, int32_t number)
{
	uint32_t index = id_map_get(map, (uint32_t)number);

	return index == NO_ID ? NULL : threads->slots.items[index];
}

static struct error *slot_set(struct threads *threads, struct id_map *map, int32_t number,
			      void *value)
{
	if (threads->free_slots.count == 0) {
		/* Reserves room to free every slot, so that slot_clear() cannot fail. */
		TRY(vector_reserve(&threads->free_slots, threads->slots.count + 1));
		TRY(vector_push(&threads->slots, NULL));
		threads->free_slots.items[threads->free_slots.count++] =
			(uint32_t)threads->slots.count - 1;
	}
	TRY(id_map_set(map, (uint32_t)number, *vector_last(&threads->free_slots)));
	threads->slots.items[threads->free_slots.items[--threads->free_slots.count]] = value;
	return NULL;
}

static void slot_clear(struct threads *threads, struct id_map *map, int32_t number)
{
	uint32_t index = id_map_get(map, (uint32_t)number);

	if (index == NO_ID)
		return;
	id_map_remove(map, (uint32_t)number);
	threads->slots.items[index] = NULL;
	threads->free_slots.items[threads->free_slots.count++] = index;
}

static void process_leave(struct threads *threads, struct process *process)
{
	if (--process->threads > 0)
		return;
	if (slot_get(threads, &threads->process_by_pid, process->pid) == process)
		slot_clear(threads, &threads->process_by_pid, process->pid);
	address_space_release(&process->space);
	output_free(&process->found);
	free(process);
}

static void thread_forget(struct threads *threads, int32_t tid)
{
	struct thread *thread = slot_get(threads, &threads->thread_by_tid, tid);

	if (!thread)
		return;
	slot_clear(threads, &threads->thread_by_tid, tid);
	thread->process->living_threads -= !thread->has_exited;
	process_leave(threads, thread->process);
	free(thread);
}

struct error *threads_intern(struct threads *threads, const char *text, const char **interned)
{
	uint32_t id;

	*interned = NULL;
	if (!text)
		return NULL;
	TRY(interner_add_text(&threads->names, text, &id));
	*interned = interner_get(&threads->names, id);
	return NULL;
}

/* Takes the process's command line if the recording has one from `since` on. */
static struct error *command_find(struct threads *threads, struct process *process, uint64_t since)
{
	const char *text = NULL;

	TRY(command_index_find(&threads->commands, threads->session->recording, process->pid, since,
			       process->time, &text));
	process->command_since = text ? 0 : since;
	return threads_intern(threads, text, &process->command_line);
}

/* Counts one more thread of the process, which is made if it is new. */
static struct error *process_join(struct threads *threads, int32_t pid, uint64_t time,
				  struct process **result)
{
	struct process *process = slot_get(threads, &threads->process_by_pid, pid);

	if (!process) {
		AUTO_FREE struct process *made = malloc(sizeof(*made));

		TRY_ALLOCATE(made);
		*made = (struct process){ .pid = pid,
					  .space.lineage = ++threads->lineages,
					  .layout = ++threads->layouts,
					  .time = time };
		TRY(command_find(threads, made, 0));
		TRY(slot_set(threads, &threads->process_by_pid, pid, made));
		process = TAKE(made);
	}
	process->threads++;
	*result = process;
	return NULL;
}

/* The new thread replaces any thread that had the tid. */
static struct error *thread_new(struct threads *threads, int32_t pid, int32_t tid, uint64_t time,
				struct thread **result)
{
	AUTO_FREE struct thread *thread = malloc(sizeof(*thread));

	TRY_ALLOCATE(thread);
	*thread = (struct thread){ .tid = tid, .name = tid == 0 ? "swapper" : NULL };
	TRY(process_join(threads, pid, time, &thread->process));
	thread_forget(threads, tid);
	struct error *error = slot_set(threads, &threads->thread_by_tid, tid, thread);
	if (error) {
		process_leave(threads, thread->process);
		return error;
	}
	thread->process->living_threads++;
	*result = TAKE(thread);
	return NULL;
}

struct error *threads_find(struct threads *threads, int32_t pid, int32_t tid, uint64_t time,
			   struct thread **thread)
{
	*thread = slot_get(threads, &threads->thread_by_tid, tid);
	/* The kernel gives -1 for the pid of a task that is nearly gone. */
	if (LIKELY(*thread && ((*thread)->process->pid == pid || pid == -1 || tid == -1)))
		return NULL;
	return thread_new(threads, pid, tid, time, thread);
}

struct process *threads_process(const struct threads *threads, int32_t pid)
{
	return slot_get(threads, &threads->process_by_pid, pid);
}

static struct error *thread_name_by_number(struct threads *threads, struct thread *thread)
{
	char name[16];

	snprintf(name, sizeof(name), ":%d", thread->tid);
	return threads_intern(threads, name, &thread->name);
}

struct error *threads_task(struct threads *threads, struct thread *thread,
			   const struct task **result)
{
	struct process *process = thread->process;
	const struct task *last = thread->task;

	/* The kernel reports an exec before /proc shows the new command line. */
	if (UNLIKELY(process->command_since))
		TRY(command_find(threads, process, process->command_since));
	if (UNLIKELY(!thread->name))
		TRY(thread_name_by_number(threads, thread));
	const char *process_name = process->name ? process->name : thread->name;
	if (UNLIKELY(!last || last->name != thread->name || last->process_name != process_name ||
		     last->command_line != process->command_line)) {
		struct task *task = arena_new(&threads->arena, struct task);

		TRY_ALLOCATE(task);
		*task = (struct task){ (uint32_t)threads->session->tasks.count,
				       process->pid,
				       thread->tid,
				       thread->name,
				       process_name,
				       process->command_line,
				       threads->session->recording->hostname };
		TRY(vector_push(&threads->session->tasks, task));
		thread->task = task;
	}
	*result = thread->task;
	return NULL;
}

static struct error *process_exec(struct threads *threads, struct process *process, uint64_t time)
{
	uint64_t since = MIN(process->time + 1, time);
	struct process *parent = threads_process(threads, process->parent_pid);

	if (parent && process->is_forked)
		parent->has_child_that_execs = true;
	process->is_forked = process->unloads = false;
	process->found.size = 0;
	address_space_release(&process->space);
	process->space = (struct address_space){ .lineage = ++threads->lineages };
	process->layout = ++threads->layouts;
	process->time = time;
	process->runtime_address = 0;
	process->jit = NULL;
	process->jit_is_parents = false;
	return command_find(threads, process, since);
}

struct error *threads_rename(struct threads *threads, const struct comm_record *comm, uint64_t time)
{
	struct thread *thread;

	TRY(threads_find(threads, comm->pid, comm->tid, time, &thread));
	TRY(threads_intern(threads, comm->name, &thread->name));
	if (comm->tid == comm->pid)
		thread->process->name = thread->name;
	if (!comm->is_exec)
		return NULL;
	/* When another thread execs, the main one exits and its tid lives on. */
	thread->process->living_threads += thread->has_exited;
	thread->has_exited = false;
	return process_exec(threads, thread->process, time);
}

static void process_inherit(struct threads *threads, struct thread *child,
			    const struct process *parent)
{
	struct process *process = child->process;

	process->name = child->name;
	process->command_line = parent->command_line;
	process->space = address_space_share(&parent->space);
	process->space.lineage = ++threads->lineages;
	process->parent_pid = parent->pid;
	process->is_forked = true;
	process->unloads = parent->unloads;
	process->unloads_since = parent->unloads_since;
	process->runtime_address = parent->runtime_address;
	process->jit = parent->jit;
	process->jit_is_parents = parent->jit != NULL;
	process->jit_time = parent->jit_is_parents ? parent->jit_time : process->time;
}

struct error *threads_fork(struct threads *threads, const struct task_record *fork, uint64_t time,
			   bool described)
{
	const struct thread *parent = slot_get(threads, &threads->thread_by_tid, fork->parent_tid);
	const struct thread *known = slot_get(threads, &threads->thread_by_tid, fork->tid);
	bool is_process = fork->pid == fork->tid && fork->pid != fork->parent_pid;
	struct thread *child;

	/* Old files do not flag their synthesized forks, but give them no time. */
	bool is_known = known && !known->has_exited && known->process->pid == fork->pid;
	if (fork->tid == fork->parent_tid || (is_known && (described || time == 0)))
		return NULL;
	if (is_process)
		slot_clear(threads, &threads->process_by_pid, fork->pid);
	TRY(thread_new(threads, fork->pid, fork->tid, time, &child));
	if (!parent || parent->process->pid != fork->parent_pid)
		return NULL;
	/* A child does not inherit a placeholder name, which is only the parent's tid. */
	if (parent->name && parent->name[0] != ':')
		child->name = parent->name;
	if (is_process && !described)
		process_inherit(threads, child, parent->process);
	return NULL;
}

void threads_exit(struct threads *threads, int32_t tid, uint64_t time)
{
	struct thread *thread = slot_get(threads, &threads->thread_by_tid, tid);

	if (!thread || thread->has_exited)
		return;
	thread->has_exited = true;
	thread->exit_time = time;
	thread->process->living_threads--;
	int32_t *place = &threads->dead[threads->exits++ % DEAD_THREADS_KEPT];
	const struct thread *oldest = slot_get(threads, &threads->thread_by_tid, *place);
	if (threads->exits > DEAD_THREADS_KEPT && oldest && oldest != thread && oldest->has_exited)
		thread_forget(threads, *place);
	*place = tid;
}

size_t threads_capacity(const struct threads *threads)
{
	return threads->thread_by_tid.slots ? threads->thread_by_tid.mask + 1 : 0;
}

struct thread *threads_at(const struct threads *threads, size_t index)
{
	uint32_t slot = threads->thread_by_tid.slots[index].id_plus_one;

	return slot ? threads->slots.items[slot - 1] : NULL;
}

void threads_free(struct threads *threads)
{
	for (size_t i = 0; i < threads_capacity(threads); i++) {
		struct thread *thread = threads_at(threads, i);

		if (thread)
			process_leave(threads, thread->process);
		free(thread);
	}
	id_map_free(&threads->thread_by_tid);
	id_map_free(&threads->process_by_pid);
	vector_free(&threads->slots);
	vector_free(&threads->free_slots);
	command_index_free(&threads->commands);
	interner_free(&threads->names);
	arena_free(&threads->arena);
}
