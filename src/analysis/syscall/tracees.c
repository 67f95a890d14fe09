#include "analysis/syscall/tracees.h"

#include "base/text.h"

enum { MAX_NAMED_FD = 1 << 16 };

static void *by_id_find(const struct by_id *set, int32_t id)
{
	uint32_t place = id_map_get(&set->places, (uint32_t)id);

	return place == NO_ID ? NULL : set->items.items[place];
}

static struct error *by_id_add(struct by_id *set, int32_t id, size_t size)
{
	AUTO_FREE int32_t *item = calloc(1, size);

	TRY_ALLOCATE(item);
	*item = id;
	TRY(vector_reserve(&set->items, set->items.count + 1));
	TRY(id_map_set(&set->places, (uint32_t)id, (uint32_t)set->items.count));
	set->items.items[set->items.count++] = TAKE(item);
	return NULL;
}

static void by_id_remove(struct by_id *set, int32_t id)
{
	uint32_t place = id_map_get(&set->places, (uint32_t)id);
	int32_t *item = set->items.items[place], *last = set->items.items[--set->items.count];

	set->items.items[place] = last;
	id_map_probe(&set->places, (uint32_t)*last)->id_plus_one = place + 1;
	id_map_remove(&set->places, (uint32_t)id);
	free(item);
}

struct traced_thread *tracee_find(const struct tracees *tracees, int32_t tid)
{
	return by_id_find(&tracees->threads, tid);
}

struct error *tracee_get(struct tracees *tracees, int32_t pid, int32_t tid,
			 struct traced_thread **thread)
{
	*thread = tracee_find(tracees, tid);
	if (*thread && (*thread)->process->pid == pid)
		return NULL;
	tracee_remove(tracees, tid);
	if (!by_id_find(&tracees->processes, pid))
		TRY(by_id_add(&tracees->processes, pid, sizeof(struct traced_process)));
	TRY(by_id_add(&tracees->threads, tid, sizeof(**thread)));
	*thread = tracee_find(tracees, tid);
	(*thread)->process = by_id_find(&tracees->processes, pid);
	(*thread)->process->thread_count++;
	return NULL;
}

void tracee_remove(struct tracees *tracees, int32_t tid)
{
	struct traced_thread *thread = tracee_find(tracees, tid);

	if (!thread)
		return;
	struct traced_process *process = thread->process;
	output_free(&thread->texts);
	by_id_remove(&tracees->threads, tid);
	if (--process->thread_count)
		return;
	fd_names_forget(process, 0, UINT32_MAX);
	vector_free(&process->fds);
	literals_forget(&process->literals);
	by_id_remove(&tracees->processes, process->pid);
}

const char *fd_name_at(const struct traced_process *process, int32_t fd, uint64_t time)
{
	if ((uint32_t)fd >= process->fds.count || process->hides_fds)
		return NULL;
	return time >= process->fds.items[fd].since ? process->fds.items[fd].name : NULL;
}

void fd_names_forget(struct traced_process *process, uint32_t first, uint32_t last)
{
	for (size_t fd = first; fd <= last && fd < process->fds.count; fd++)
		free(TAKE(process->fds.items[fd].name));
}

struct error *fd_name_set(struct traced_process *process, int32_t fd, struct fd_name named)
{
	fd_names_forget(process, (uint32_t)fd, (uint32_t)fd);
	if (!named.name || fd < 0 || fd >= MAX_NAMED_FD)
		return NULL;
	TRY(vector_extend(&process->fds, (size_t)fd + 1));
	TRY_ALLOCATE(named.name = strdup(named.name));
	process->fds.items[fd] = named;
	return NULL;
}

static struct error *fork_follow(struct tracees *tracees, const struct task_record *fork,
				 bool is_synthesized)
{
	struct traced_thread *child;

	if (fork->tid != fork->pid || is_synthesized)
		return tracee_get(tracees, fork->pid, fork->tid, &child);
	tracee_remove(tracees, fork->tid);
	TRY(tracee_get(tracees, fork->pid, fork->tid, &child));
	const struct traced_process *parent = by_id_find(&tracees->processes, fork->parent_pid);
	if (!parent)
		return NULL;
	child->process->is_32_bit = parent->is_32_bit;
	child->process->hides_fds = parent->hides_fds;
	if (parent->thread_count == 1)
		TRY(literals_copy(&child->process->literals, &parent->literals));
	/* Another thread of the parent can change an fd between the copy and this record. */
	for (size_t fd = 0; parent->thread_count == 1 && fd < parent->fds.count; fd++) {
		if (parent->fds.items[fd].since <= fork->time)
			TRY(fd_name_set(child->process, (int32_t)fd, parent->fds.items[fd]));
	}
	return NULL;
}

static void exec_follow(struct traced_process *process)
{
	vector_each(fd, &process->fds) {
		if (!fd->survives_exec || process->hides_fds)
			free(TAKE(fd->name));
	}
	process->hides_fds = false;
}

struct error *tracees_observe(struct tracees *tracees, const struct record *record)
{
	struct traced_thread *thread;
	struct task_record fork;
	struct comm_record comm;
	struct mmap_record mmap;

	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &fork))
		return fork_follow(tracees, &fork, record->misc & PERF_RECORD_MISC_FORK_EXEC);
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm)) {
		TRY(tracee_get(tracees, comm.pid, comm.tid, &thread));
		if (comm.is_exec)
			exec_follow(thread->process);
		if (comm.is_exec && tracees->sees_mappings)
			literals_begin(&thread->process->literals);
	}
	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !mmap_record_decode(record, &mmap))
		return NULL;
	struct traced_process *process = by_id_find(&tracees->processes, mmap.pid);
	/* The tracepoints do not give a call's ABI, but only a 32-bit program has so low a vDSO. */
	if (process && text_equal(mmap.path, "[vdso]"))
		process->is_32_bit = mmap.start <= UINT32_MAX;
	return process ? literals_map(&process->literals, &mmap) : NULL;
}

void tracees_forget(struct tracees *tracees)
{
	vector_each(item, &tracees->processes.items) {
		struct traced_process *process = (struct traced_process *)*item;

		fd_names_forget(process, 0, UINT32_MAX);
		literals_forget(&process->literals);
	}
}

void tracees_free(struct tracees *tracees)
{
	while (tracees->threads.items.count)
		tracee_remove(tracees, **vector_last(&tracees->threads.items));
	vector_each(item, &tracees->processes.items)
		free(*item);
	vector_free(&tracees->threads.items);
	vector_free(&tracees->processes.items);
	id_map_free(&tracees->threads.places);
	id_map_free(&tracees->processes.places);
}
