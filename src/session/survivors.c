#include "session/survivors.h"

#include <errno.h>
#include <signal.h>

#include "wire/encode.h"

/* A process keeps its exited main thread, which names it, for as long as another thread lives. */
static bool survives(const struct threads *threads, const struct thread *thread)
{
	return thread && thread->tid >= 0 &&
	       threads_process(threads, thread->process->pid) == thread->process &&
	       (!thread->has_exited ||
		(thread->tid == thread->process->pid && thread->process->living_threads > 0));
}

static struct error *space_carry(struct process_tracker *tracker, struct address_space *space,
				 const struct address_space *old, bool keeps_past)
{
	address_space_each(old_mapping, old) {
		struct mapping mapping = *old_mapping;

		TRY(dso_set_carry(&tracker->dsos, keeps_past, &mapping.dso));
		TRY(process_tracker_keep_record(tracker, mapping.record, &mapping.record));
		TRY(address_space_map(space, mapping, &tracker->threads.lineages));
	}
	return NULL;
}

static struct error *process_carry(struct process_tracker *tracker, struct process *process,
				   const struct process *old)
{
	struct process fresh = *process;

	*process = *old;
	process->space = fresh.space;
	process->threads = fresh.threads;
	process->living_threads = fresh.living_threads;
	process->found = fresh.found;
	process->awaits_proc |= old->found.size > 0;
	TRY(threads_intern(&tracker->threads, old->name, &process->name));
	TRY(threads_intern(&tracker->threads, old->command_line, &process->command_line));
	if (process->jit)
		TRY(dso_set_carry(&tracker->dsos, old->jit_is_parents, &process->jit));
	return space_carry(tracker, &process->space, &old->space, old->jit_is_parents);
}

/* Exited threads stay for one more generation, since samples follow an exit record for a moment. */
static bool is_carried(const struct threads *threads, const struct thread *thread, uint64_t time)
{
	return survives(threads, thread) ||
	       (thread && thread->has_exited && thread->exit_time + DEAD_THREAD_TIME > time &&
		threads_process(threads, thread->process->pid) == thread->process);
}

/*
 * An exit record may be lost, or be on a CPU that is not recorded. Samples from before the thread
 * was found missing may still be in the queue, so it counts as exited only once they are through.
 */
static uint64_t missing_since(const struct process_tracker *tracker, const struct thread *thread)
{
	if (thread->missing_since || thread->tid <= 0 || thread->has_exited ||
	    kill(thread->tid, 0) == 0 || errno != ESRCH)
		return thread->missing_since;
	return recording_now(tracker->dsos.recording);
}

struct error *survivors_carry(struct process_tracker *tracker, const struct process_tracker *old)
{
	tracker->has_kernel = old->has_kernel;
	tracker->time = old->time;
	tracker->threads.layouts = old->threads.layouts;
	TRY(space_carry(tracker, &tracker->kernel, &old->kernel, false));
	for (size_t at = 0; at < threads_capacity(&old->threads); at++) {
		const struct thread *from = threads_at(&old->threads, at);
		struct thread *thread;

		if (!is_carried(&old->threads, from, old->time))
			continue;
		TRY(threads_find(&tracker->threads, from->process->pid, from->tid, 0, &thread));
		TRY(threads_intern(&tracker->threads, from->name, &thread->name));
		if (thread->process->threads == 1)
			TRY(process_carry(tracker, thread->process, from->process));
		if (from->has_exited)
			threads_exit(&tracker->threads, from->tid, from->exit_time);
		else if ((thread->missing_since = missing_since(old, from)) &&
			 thread->missing_since < old->time)
			threads_exit(&tracker->threads, from->tid, old->time);
	}
	return NULL;
}

/* A fork that hands down no mappings, and the thread's name. */
static void thread_replay(const struct process *process, int32_t tid, const char *name,
			  const struct event_attr *attr, struct output *records)
{
	struct sample_id sample_id = { process->pid, tid, process->time };
	int32_t parent = tid == process->pid ? process->parent_pid : process->pid;

	task_record_encode(
		&(struct task_record){ process->pid, parent, tid, parent, process->time },
		PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, attr, &sample_id, records);
	if (name && name[0] != ':')
		comm_record_encode(&(struct comm_record){ process->pid, tid, .name = name }, attr,
				   &sample_id, records);
}

static struct error *process_replay(const struct process *process, struct recording *into,
				    struct output *records)
{
	const struct event_attr *attr = &into->events.items[0]->attr;
	struct recorded_command command = { process->pid, process->time };
	struct mmap_record mmap;

	thread_replay(process, process->pid, process->name, attr, records);
	address_space_each(mapping, &process->space) {
		if (!mapping->record || !mmap_record_decode(mapping->record, &mmap))
			continue;
		mmap.pid = mmap.tid = process->pid;
		mmap.offset += mapping->start - mmap.start;
		mmap.start = mapping->start;
		mmap.size = mapping->end - mapping->start;
		mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, attr,
				    &(struct sample_id){ process->pid, process->pid,
							 MAX(mapping->time, process->time) },
				    records);
	}
	if (!process->command_line)
		return NULL;
	TRY_ALLOCATE(command.text = arena_text(&into->extras.texts, process->command_line));
	return vector_push(&into->extras.commands, command);
}

/* The kernel's own mapping comes first: if its addresses are hidden, it lies under the modules. */
static void kernel_replay(const struct address_space *kernel, struct output *records)
{
	for (int pass = 0; pass < 2; pass++) {
		address_space_each(mapping, kernel) {
			const struct object *object = mapping->dso->dso.object;

			if (!mapping->record || !object ||
			    (object_info(object)->kind == OBJECT_KERNEL) != (pass == 0))
				continue;
			output_bytes(records, mapping->record, mapping->record->size);
			if (pass == 0)
				break;
		}
	}
}

struct error *survivors_replay(const struct process_tracker *tracker, struct recording *into,
			       struct output *records)
{
	const struct threads *threads = &tracker->threads;
	CLEANUP(id_map_free) struct id_map replayed = { 0 };

	kernel_replay(&tracker->kernel, records);
	for (size_t at = 0; at < threads_capacity(threads); at++) {
		const struct thread *thread = threads_at(threads, at);

		if (!is_carried(threads, thread, tracker->time) || thread->tid == 0)
			continue;
		const struct process *process = thread->process;
		if (id_map_get(&replayed, (uint32_t)process->pid) == NO_ID) {
			TRY(id_map_set(&replayed, (uint32_t)process->pid, 0));
			TRY(process_replay(process, into, records));
		}
		if (thread->tid != process->pid)
			thread_replay(process, thread->tid, thread->name,
				      &into->events.items[0]->attr, records);
	}
	return output_flush(records);
}
