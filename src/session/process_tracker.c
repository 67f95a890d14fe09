#include "session/process_tracker.h"

#include "base/text.h"
#include "session/doubt.h"
#include "session/object_mapping.h"

struct error *process_tracker_open(struct process_tracker *tracker, struct session *session,
				   const struct unwind_arch *unwinds_for)
{
	tracker->threads.session = session;
	tracker->kernel.lineage = ++tracker->threads.lineages;
	tracker->dsos = (struct dso_set){ session->recording, session->objects, unwinds_for };
	return dso_set_open(&tracker->dsos);
}

struct error *process_tracker_keep_record(struct process_tracker *tracker,
					  const struct record *record, const struct record **copy)
{
	*copy = NULL;
	if (record && tracker->keeps_records)
		TRY_ALLOCATE(*copy = arena_copy(&tracker->threads.arena, record, record->size));
	return NULL;
}

/* The kernel shows a hidden address as 0, and so does the synthesized record. */
static struct error *kernel_map(struct process_tracker *tracker, struct object_mapping described,
				const struct record *record)
{
	bool has_place = described.start != 0;
	struct mapping mapping;

	described.in_kernel = true;
	TRY(dso_set_map_code(&tracker->dsos, described, &mapping));
	TRY(process_tracker_keep_record(tracker, record, &mapping.record));
	bool is_kernel = object_info(mapping.dso->dso.object)->kind == OBJECT_KERNEL;
	if (!has_place && (!is_kernel || tracker->has_kernel))
		return NULL;
	tracker->has_kernel |= is_kernel;
	if (has_place)
		return address_space_map(&tracker->kernel, mapping, &tracker->threads.lineages);

	/*
	 * If kernel addresses were hidden from the recorder, the kernel is whatever no module
	 * covers.
	 */
	for (mapping.start = 0; mapping.start < UINT64_MAX;) {
		const struct mapping *next = address_space_next(&tracker->kernel, mapping.start);
		uint64_t resume = next ? next->end : UINT64_MAX;

		mapping.end = next ? next->start : UINT64_MAX;
		TRY(address_space_map(&tracker->kernel, mapping, &tracker->threads.lineages));
		mapping.start = resume;
	}
	return NULL;
}

/*
 * After a fork, parent and child each go on filling the same area with their own code. The child
 * gets its own dso only once it needs one, since most children exec at once.
 */
static struct error *jit_part_from_parent(struct process_tracker *tracker, struct process *process)
{
	struct dso_state *parents = process->jit;
	struct object_mapping described = { .path = "//anon",
					    .pid = process->pid,
					    .tid = process->pid,
					    .time = process->jit_time,
					    .process_time = process->time,
					    .forked_from = parents->dso.object };
	struct mapping own;

	TRY(dso_set_map_code(&tracker->dsos, described, &own));
	process->jit = own.dso;
	process->jit_is_parents = false;

	CLEANUP(address_space_release)
	struct address_space before = address_space_share(&process->space);

	address_space_each(mapping, &before) {
		struct mapping changed = *mapping;

		changed.dso = own.dso;
		if (mapping->dso == parents)
			TRY(address_space_map(&process->space, changed,
					      &tracker->threads.lineages));
	}
	return NULL;
}

static struct error *mappings_doubt(struct process_tracker *tracker, struct process *process)
{
	CLEANUP(doubted_free) struct doubted doubted = { 0 };

	process->gaps_seen = tracker->losses;
	TRY(doubt_by_habit(&tracker->threads, process, tracker->lost_until, &doubted));
	vector_each(mapping, &doubted.list) {
		struct mapping unknown = { mapping->start, mapping->end,
					   .dso = tracker->dsos.unknown };

		TRY(address_space_map(&process->space, unknown, &tracker->threads.lineages));
	}
	return NULL;
}

/* A loss or a fork is applied to a process lazily, when the process is next used. */
static inline struct error *process_catch_up(struct process_tracker *tracker,
					     struct process *process)
{
	if (UNLIKELY(tracker->losses && process->gaps_seen != tracker->losses))
		TRY(mappings_doubt(tracker, process));
	return UNLIKELY(process->jit_is_parents) ? jit_part_from_parent(tracker, process) : NULL;
}

/* A JIT reports its code anew whenever it changes the protection. */
static bool replaces_code(const struct address_space *space, const struct mapping *new)
{
	for (const struct mapping *old = address_space_next(space, new->start);
	     old && old->start < new->end; old = address_space_next(space, old->end)) {
		if (old->dso != new->dso || old->bias != new->bias)
			return true;
	}
	return false;
}

/* Node maps its builtins a second time. That is no new runtime, which would be slow to open. */
static bool is_new_runtime(const struct process *process, const struct mapping *new)
{
	uint64_t address = process->runtime_address;
	const struct mapping *old = address ? address_space_find(&process->space, address) : NULL;

	return !old || old->dso != new->dso;
}

static struct error *apply_mmap(struct process_tracker *tracker, const struct source_record *source,
				const struct mmap_record *mmap)
{
	uint16_t mode = source->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct object_mapping described = object_mapping_of(mmap, source->time);
	struct mapping mapping;
	struct thread *thread;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		return kernel_map(tracker, described, source->record);
	TRY(threads_find(&tracker->threads, mmap->pid, mmap->tid, source->time, &thread));
	struct process *process = thread->process;
	if (process->jit_is_parents)
		TRY(jit_part_from_parent(tracker, process));
	described.process_time = process->time;
	if (text_equal(mmap->path, UNKNOWN_PATH))
		mapping = (struct mapping){ mmap->start, mmap->start + mmap->size,
					    .dso = tracker->dsos.unknown };
	else if (source->record->misc & PERF_RECORD_MISC_MMAP_DATA)
		TRY(dso_set_map_data(&tracker->dsos, &described, &mapping));
	else
		TRY(dso_set_map_code(&tracker->dsos, described, &mapping));
	mapping.time = source->time;
	TRY(process_tracker_keep_record(tracker, source->record, &mapping.record));
	if (mapping.dso->dso.is_jit)
		process->jit = mapping.dso;
	if (text_ends_with(mmap->path, ".dump"))
		mapping.dso->timed_as_of = 0;
	if (tracker->seeks_runtimes && dso_runtime(mapping.dso)) {
		if (is_new_runtime(process, &mapping))
			process->runtime_address = mapping.start;
		TRY(vector_push(&tracker->new_runtimes, process->pid));
	}
	doubt_see_mapping(process, &mapping);
	if (replaces_code(&process->space, &mapping))
		process->layout = ++tracker->threads.layouts;
	return address_space_map(&process->space, mapping, &tracker->threads.lineages);
}

static struct error *apply_ksymbol(struct process_tracker *tracker,
				   const struct ksymbol_record *ksymbol,
				   const struct record *record)
{
	struct object_mapping described = { .path = ksymbol->name,
					    .is_ksymbol = true,
					    .start = ksymbol->start,
					    .size = ksymbol->size };
	struct mapping gone = { ksymbol->start, ksymbol->start + ksymbol->size,
				.dso = tracker->dsos.unknown };

	if (ksymbol->start == 0)
		return NULL;
	if (ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return address_space_map(&tracker->kernel, gone, &tracker->threads.lineages);
	return kernel_map(tracker, described, record);
}

static struct error *apply_fork(struct process_tracker *tracker, const struct source_record *source,
				const struct task_record *task)
{
	TRY(threads_fork(&tracker->threads, task, source->time,
			 source->record->misc & PERF_RECORD_MISC_FORK_EXEC));

	const struct process *process = threads_process(&tracker->threads, task->pid);

	return process && process->runtime_address && task->tid == task->pid ?
		       vector_push(&tracker->new_runtimes, task->pid) :
		       NULL;
}

/* A record belongs to the task that it describes, not to the task in its sample id. */
static struct error *apply_side_record(struct process_tracker *tracker,
				       const struct source_record *source, struct sample_id *who,
				       bool *sound)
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
	case PERF_RECORD_LOST:
		/* tacho's recorder has put records of its own in each gap: see gaps.h. */
		tracker->losses += !tracker->dsos.recording->extras.present;
		tracker->lost_until = source->time;
		return NULL;
	case PERF_RECORD_KSYMBOL:
		*sound = ksymbol_record_decode(record, &ksymbol);
		return *sound ? apply_ksymbol(tracker, &ksymbol, record) : NULL;
	case PERF_RECORD_COMM:
		*sound = comm_record_decode(record, &comm);
		if (!*sound)
			return NULL;
		*who = (struct sample_id){ .pid = comm.pid, .tid = comm.tid };
		return threads_rename(&tracker->threads, &comm, source->time);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*sound = task_record_decode(record, &task);
		if (!*sound)
			return NULL;
		*who = (struct sample_id){ .pid = task.pid, .tid = task.tid };
		if (record->type == PERF_RECORD_FORK)
			return apply_fork(tracker, source, &task);
		threads_exit(&tracker->threads, task.tid, source->time);
		return NULL;
	default:
		return NULL;
	}
}

struct error *process_tracker_apply(struct process_tracker *tracker,
				    const struct source_record *source,
				    struct sample_context *context)
{
	struct sample_id who;
	struct thread *thread;
	bool sound = true;

	tracker->time = MAX(tracker->time, source->time);
	if (!source->event || !sample_id_decode(source->record, &source->event->attr, &who))
		who = (struct sample_id){ .pid = -1, .tid = -1 };
	if (source->record->type != PERF_RECORD_SAMPLE)
		TRY(apply_side_record(tracker, source, &who, &sound));
	else if (UNLIKELY(!tracker->has_kernel))
		TRY(kernel_map(tracker, (struct object_mapping){ .path = "[kernel.kallsyms]" },
			       NULL));
	TRY(threads_find(&tracker->threads, who.pid, who.tid, source->time, &thread));
	if (source->record->type == PERF_RECORD_SAMPLE)
		TRY(process_catch_up(tracker, thread->process));
	*context = (struct sample_context){ .user = thread->process->space,
					    .kernel = tracker->kernel,
					    .layout = thread->process->layout,
					    .has_runtime = thread->process->runtime_address,
					    .malformed = !sound };
	return threads_task(&tracker->threads, thread, &context->task);
}

void process_tracker_close(struct process_tracker *tracker)
{
	vector_free(&tracker->new_runtimes);
	threads_free(&tracker->threads);
	address_space_release(&tracker->kernel);
	dso_set_close(&tracker->dsos);
}
