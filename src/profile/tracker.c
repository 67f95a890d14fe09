#include "profile/tracker.h"

#include "profile/object_mapping.h"

struct error *tracker_open(struct tracker *tracker, struct session *session,
			   const struct machine *unwinds_for)
{
	tracker->threads.session = session;
	tracker->kernel.lineage = ++tracker->threads.lineages;
	tracker->modules = (struct module_set){ session->recording, session->objects, unwinds_for };
	return module_set_open(&tracker->modules);
}

static struct error *kernel_map(struct tracker *tracker, struct object_mapping described)
{
	struct mapping mapping;

	described.in_kernel = true;
	TRY(module_set_map_code(&tracker->modules, described, &mapping));
	/* Where its addresses were hidden from the recorder, the kernel is all that no module is.
	 */
	if (described.start == 0 && !tracker->kernel.root)
		mapping.end = UINT64_MAX;
	else if (described.start == 0)
		return NULL;
	return space_map(&tracker->kernel, mapping, &tracker->threads.lineages);
}

static struct error *apply_mmap(struct tracker *tracker, const struct source_record *source,
				const struct mmap_record *mmap)
{
	uint16_t mode = source->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct object_mapping described = object_mapping_of(mmap, source->time);
	struct mapping mapping;
	struct thread *thread;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		return kernel_map(tracker, described);
	TRY(threads_find(&tracker->threads, mmap->pid, mmap->tid, source->time, &thread));
	described.process_time = thread->process->time;
	if (source->record->misc & PERF_RECORD_MISC_MMAP_DATA)
		TRY(module_set_map_data(&tracker->modules, &described, &mapping));
	else
		TRY(module_set_map_code(&tracker->modules, described, &mapping));
	return space_map(&thread->process->space, mapping, &tracker->threads.lineages);
}

static struct error *apply_ksymbol(struct tracker *tracker, const struct ksymbol_record *ksymbol)
{
	struct object_mapping described = { .path = ksymbol->name,
					    .is_ksymbol = true,
					    .start = ksymbol->start,
					    .size = ksymbol->size };
	struct mapping gone = { ksymbol->start, ksymbol->start + ksymbol->size,
				.module = tracker->modules.unknown };

	if (ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return space_map(&tracker->kernel, gone, &tracker->threads.lineages);
	return kernel_map(tracker, described);
}

/* A record that describes a task is that task's, whoever its trailer says was running. */
static struct error *apply_side_record(struct tracker *tracker, const struct source_record *source,
				       struct record_stamp *who, bool *sound)
{
	const struct record *record = source->record;
	struct ksymbol_record ksymbol;
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		*sound = mmap_record_decode(record, &mmap);
		return *sound ? apply_mmap(tracker, source, &mmap) : NULL;
	case PERF_RECORD_KSYMBOL:
		*sound = ksymbol_record_decode(record, &ksymbol);
		return *sound ? apply_ksymbol(tracker, &ksymbol) : NULL;
	case PERF_RECORD_COMM:
		*sound = comm_record_decode(record, &comm);
		if (!*sound)
			return NULL;
		*who = (struct record_stamp){ .pid = comm.pid, .tid = comm.tid };
		return threads_rename(&tracker->threads, &comm, source->time);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*sound = task_record_decode(record, &task);
		if (!*sound)
			return NULL;
		*who = (struct record_stamp){ .pid = task.pid, .tid = task.tid };
		if (record->type == PERF_RECORD_FORK)
			return threads_fork(&tracker->threads, &task, source->time,
					    record->misc & PERF_RECORD_MISC_FORK_EXEC);
		threads_exit(&tracker->threads, task.tid);
		return NULL;
	default:
		return NULL;
	}
}

struct error *tracker_apply(struct tracker *tracker, const struct source_record *source,
			    struct stamp *stamp)
{
	struct record_stamp who;
	struct thread *thread;
	bool sound = true;

	if (!source->event || !record_stamp_decode(source->record, &source->event->attr, &who))
		who = (struct record_stamp){ .pid = -1, .tid = -1 };
	if (source->record->type != PERF_RECORD_SAMPLE)
		TRY(apply_side_record(tracker, source, &who, &sound));
	else if (UNLIKELY(!tracker->kernel.root))
		TRY(kernel_map(tracker, (struct object_mapping){ .path = "[kernel.kallsyms]" }));
	TRY(threads_find(&tracker->threads, who.pid, who.tid, source->time, &thread));
	*stamp = (struct stamp){ .user = thread->process->space,
				 .kernel = tracker->kernel,
				 .malformed = !sound };
	return threads_task(&tracker->threads, thread, &stamp->task);
}

void tracker_close(struct tracker *tracker)
{
	threads_free(&tracker->threads);
	space_release(&tracker->kernel);
	module_set_close(&tracker->modules);
}
