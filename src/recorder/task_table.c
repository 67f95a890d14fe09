#include "recorder/task_table.h"

#include <stdio.h>

#include "kernel/proc.h"
#include "live/synthesize.h"
#include "wire/encode.h"

struct known_thread {
	int32_t tid;
	char name[COMM_SIZE];
};

struct known_process {
	int32_t pid, parent_pid;
	uint64_t time; /* of its fork or last exec, by which its JIT code is known */
	uint64_t command; /* command_key() of the exec that gave it its command line */
	char name[COMM_SIZE]; /* of the main thread, which may have exited */
	VECTOR(struct known_thread) threads;
	VECTOR(struct mmap_record) mappings; /* oldest first: a later one may cover part of one */
};

static uint64_t command_key(int32_t pid, uint64_t time)
{
	return id_pair((uint32_t)pid, (uint32_t)time);
}

static struct known_process *process_find(const struct task_table *table, int32_t pid)
{
	uint32_t index = id_map_get(&table->process_by_pid, (uint32_t)pid);

	return index == NO_ID ? NULL : &table->processes.items[index];
}

/* Making one moves the others. */
static struct error *process_get(struct task_table *table, int32_t pid, uint64_t time,
				 struct known_process **process)
{
	struct known_process fresh = { .pid = pid,
				       .time = time,
				       .command = command_key(pid, time) };
	uint32_t index = id_map_get(&table->process_by_pid, (uint32_t)pid);

	if (index == NO_ID) {
		index = (uint32_t)table->processes.count;
		TRY(vector_push(&table->processes, fresh));
		TRY(id_map_set(&table->process_by_pid, (uint32_t)pid, index));
	}
	*process = &table->processes.items[index];
	return NULL;
}

static struct error *process_remove(struct task_table *table, int32_t pid)
{
	uint32_t index = id_map_get(&table->process_by_pid, (uint32_t)pid);

	if (index == NO_ID)
		return NULL;
	struct known_process *process = &table->processes.items[index];
	struct known_process *last = vector_last(&table->processes);
	TRY(id_map_set(&table->process_by_pid, (uint32_t)last->pid, index));
	id_map_remove(&table->process_by_pid, (uint32_t)pid);
	vector_free(&process->threads);
	vector_free(&process->mappings);
	*process = *last;
	table->processes.count--;
	return NULL;
}

/* The newest threads are the likeliest to be asked for. */
static struct known_thread *thread_find(const struct known_process *process, int32_t tid)
{
	for (size_t i = process ? process->threads.count : 0; i-- > 0;) {
		if (process->threads.items[i].tid == tid)
			return &process->threads.items[i];
	}
	return NULL;
}

static struct error *thread_set(struct known_process *process, int32_t tid, const char *name)
{
	struct known_thread *known = thread_find(process, tid), thread = { .tid = tid };

	snprintf(thread.name, sizeof(thread.name), "%s", name);
	if (tid == process->pid)
		memcpy(process->name, thread.name, sizeof(process->name));
	if (!known)
		return vector_push(&process->threads, thread);
	*known = thread;
	return NULL;
}

static struct error *fork_add(struct task_table *table, const struct task_record *fork,
			      uint64_t time, bool hands_down)
{
	struct known_process *child;
	bool is_process = fork->pid == fork->tid;

	if (is_process)
		TRY(process_remove(table, fork->pid));
	TRY(process_get(table, fork->pid, time, &child));
	const struct known_process *parent = process_find(table, fork->parent_pid);
	const struct known_thread *forker = thread_find(parent, fork->parent_tid);
	TRY(thread_set(child, fork->tid, forker ? forker->name : ""));
	if (!is_process)
		return NULL;
	child->parent_pid = fork->parent_pid;
	if (!parent || parent == child || !hands_down)
		return NULL;
	child->command = parent->command;
	vector_each(mapping, &parent->mappings)
		TRY(vector_push(&child->mappings, *mapping));
	return NULL;
}

static struct error *exit_add(struct task_table *table, const struct task_record *exit)
{
	struct known_process *process = process_find(table, exit->pid);
	struct known_thread *thread = thread_find(process, exit->tid);

	if (!thread)
		return NULL;
	*thread = process->threads.items[--process->threads.count];
	return process->threads.count ? NULL : process_remove(table, exit->pid);
}

static struct error *comm_add(struct task_table *table, const struct comm_record *comm,
			      uint64_t time)
{
	struct known_process *process;

	TRY(process_get(table, comm->pid, time, &process));
	if (comm->is_exec) {
		process->time = time;
		process->command = command_key(comm->pid, time);
		process->threads.count = process->mappings.count = 0;
	}
	return thread_set(process, comm->tid, comm->name);
}

static struct error *mapping_add(struct task_table *table, struct mmap_record *mmap, uint64_t time)
{
	struct known_process *process;
	size_t kept = 0;
	uint32_t path;

	TRY(process_get(table, mmap->pid, time, &process));
	TRY(interner_add_text(&table->paths, mmap->path, &path));
	mmap->path = interner_get(&table->paths, path);
	vector_each(old, &process->mappings) {
		if (old->start < mmap->start || old->start + old->size > mmap->start + mmap->size)
			process->mappings.items[kept++] = *old;
	}
	process->mappings.count = kept;
	return vector_push(&process->mappings, *mmap);
}

struct error *task_table_add(struct task_table *table, const struct record *record, uint64_t time)
{
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	table->time = time;
	if ((is_mapping && in_kernel) || record->type == PERF_RECORD_KSYMBOL ||
	    record->type == PERF_RECORD_CGROUP) {
		output_bytes(&table->kernel, record, record->size);
		return output_flush(&table->kernel);
	}
	if (is_mapping && mmap_record_decode(record, &mmap))
		return mapping_add(table, &mmap, time);
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm))
		return comm_add(table, &comm, time);
	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &task))
		return fork_add(table, &task, time, !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
	if (record->type == PERF_RECORD_EXIT && task_record_decode(record, &task))
		return exit_add(table, &task);
	return NULL;
}

static void process_replay(const struct known_process *process, const struct synthesis *synthesis)
{
	struct sample_id sample_id = synthesis_sample_id(synthesis, process->pid, process->pid);

	if (process->name[0])
		synthesize_thread(synthesis, process->pid, process->parent_pid, process->pid,
				  process->name);
	vector_each(thread, &process->threads) {
		if (thread->tid != process->pid && thread->name[0])
			synthesize_thread(synthesis, process->pid, process->pid, thread->tid,
					  thread->name);
	}
	vector_each(mapping, &process->mappings) {
		struct mmap_record mmap = *mapping;

		mmap.pid = mmap.tid = process->pid;
		mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, synthesis->attr, &sample_id,
				    synthesis->output);
	}
}

struct error *task_table_replay(const struct task_table *table, const struct event_attr *attr,
				struct output *output)
{
	output_bytes(output, table->kernel.data, table->kernel.size);
	vector_each(process, &table->processes)
		process_replay(process, &(struct synthesis){ attr, output, process->time });
	return output_flush(output);
}

struct error *task_table_copy_commands(const struct task_table *table, const struct recording *from,
				       struct recording *into)
{
	const struct recorded_command *commands = from->extras.commands.items;
	CLEANUP(id_map_free) struct id_map by_key = { 0 };

	for (uint32_t i = 0; i < from->extras.commands.count; i++)
		TRY(id_map_set(&by_key, command_key(commands[i].pid, commands[i].time), i));
	vector_each(process, &table->processes) {
		uint32_t index = id_map_get(&by_key, process->command);

		if (index != NO_ID)
			TRY(vector_push(&into->extras.commands,
					(struct recorded_command){ process->pid, process->time,
								   commands[index].text }));
	}
	return NULL;
}

void task_table_free(struct task_table *table)
{
	vector_each(process, &table->processes) {
		vector_free(&process->threads);
		vector_free(&process->mappings);
	}
	vector_free(&table->processes);
	id_map_free(&table->process_by_pid);
	interner_free(&table->paths);
	output_free(&table->kernel);
}
