#include "session/gaps.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "session/doubt.h"
#include "wire/encode.h"

struct mending {
	struct gaps *gaps;
	struct process_tracker *tracker;
	struct source *source;
	struct process *process;
	const struct event_attr *attr;
	struct sample_id sample_id;
};

bool gaps_see(struct gaps *gaps, struct process_tracker *tracker,
	      const struct source_record *record)
{
	struct cursor body = record_cursor(record->record);

	if (record->record->type == SOURCE_RECORD_GAP) {
		uint64_t until = cursor_u64(&body);

		gaps->count++;
		gaps->until = MAX(gaps->until, until);
		return false;
	}
	/*
	 * This record came through a ring with room. Later records may still be lost in a full one.
	 */
	if (record->record->type == PERF_RECORD_MMAP2 && record->time <= gaps->until) {
		struct process *process =
			threads_process(&tracker->threads, (int32_t)cursor_u32(&body));

		if (process)
			process->gaps_seen = 0;
	}
	return true;
}

static struct error *mappings_take_back(const struct mending *mending)
{
	CLEANUP(doubted_free) struct doubted doubted = { 0 };
	struct process *process = mending->process;

	process->gaps_seen = mending->gaps->count;
	process->awaits_proc = true;
	output_free(&process->found);
	process->found = (struct output){ 0 };
	TRY(doubt_unloadable(process, mending->gaps->until, &doubted));
	vector_each(mapping, &doubted.list) {
		struct mmap_record unknown = { .pid = process->pid,
					       .tid = process->pid,
					       .start = mapping->start,
					       .size = mapping->end - mapping->start,
					       .offset = mapping->start,
					       .protection = PROT_READ | PROT_EXEC,
					       .flags = MAP_PRIVATE,
					       .path = UNKNOWN_PATH };

		mmap2_record_encode(&unknown, PERF_RECORD_MISC_USER, mending->attr,
				    &mending->sample_id, &mending->gaps->records);
	}
	return NULL;
}

/* If the process has mapped more since this sample, what /proc shows holds only from now on. */
static struct error *proc_ask(const struct mending *mending)
{
	struct process *process = mending->process;
	struct source *source = mending->source;
	struct sample_id whenever = mending->sample_id;

	process->awaits_proc = false;
	process->found_at = mending->sample_id.time;
	TRY(source->describe_mapping(source, &mending->sample_id, SOURCE_ALL_CODE,
				     &process->found));
	if (process->found.size > 0)
		return NULL;
	whenever.time = UINT64_MAX;
	TRY(source->describe_mapping(source, &whenever, SOURCE_ALL_CODE, &process->found));
	process->found_at = recording_now(source->recording);
	return NULL;
}

/*
 * A record from after the gap wins over /proc. Anonymous memory may be a copy: see remap_check.h.
 */
static bool is_news(const struct mending *mending, const struct mmap_record *found)
{
	const struct address_space *space = &mending->process->space;
	bool is_file = found->path[0] == '/' && found->path[1] != '/' &&
		       !strstr(found->path, " (deleted)");
	bool is_known = false;

	for (const struct mapping *known = address_space_next(space, found->start);
	     known && known->start < found->start + found->size;
	     known = address_space_next(space, known->end)) {
		const struct dso *dso = &known->dso->dso;

		if (!dso->object)
			continue;
		if (known->time > mending->gaps->until)
			return false;
		is_known |= !is_file ||
			    text_equal(text_base_name(dso->path), text_base_name(found->path));
	}
	return !is_known;
}

static void findings_add(const struct mending *mending)
{
	struct process *process = mending->process;
	struct output *records = &mending->gaps->records;

	for (size_t at = 0; at < process->found.size;) {
		const struct record *record = (const void *)(process->found.data + at);
		struct mmap_record mmap;
		struct comm_record comm;

		at += record->size;
		if (record->type == PERF_RECORD_MMAP2 && mmap_record_decode(record, &mmap) &&
		    (mmap.protection & PROT_EXEC) && is_news(mending, &mmap))
			mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, mending->attr,
					    &mending->sample_id, records);
		if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) &&
		    (!process->name || !text_equal(process->name, comm.name)))
			comm_record_encode(&comm, mending->attr, &mending->sample_id, records);
	}
	output_free(&process->found);
	process->found = (struct output){ 0 };
}

struct error *gaps_mend(struct gaps *gaps, struct process_tracker *tracker, struct source *source,
			const struct source_record *record)
{
	const struct recorded_event *first = source->recording->events.items[0];
	struct mending mending = { gaps, tracker, source, .attr = &first->attr };
	struct thread *thread;

	gaps->records.size = 0;
	if ((gaps->count == 0 && !source->misses_forks) ||
	    record->record->type != PERF_RECORD_SAMPLE ||
	    !sample_id_decode(record->record, &record->event->attr, &mending.sample_id) ||
	    mending.sample_id.pid <= 0)
		return NULL;
	TRY(threads_find(&tracker->threads, mending.sample_id.pid, mending.sample_id.tid,
			 record->time, &thread));
	struct process *process = mending.process = thread->process;
	mending.sample_id.id = first->ids.items[0];
	process->awaits_proc |= !process->name && !process->found_at;
	/* The records that invalidate mappings must be applied before comparing with /proc. */
	if (process->gaps_seen != gaps->count)
		TRY(mappings_take_back(&mending));
	if (gaps->records.size > 0 || record->time <= gaps->until)
		return output_flush(&gaps->records);
	if (process->awaits_proc)
		TRY(proc_ask(&mending));
	if (process->found.size > 0 && record->time >= process->found_at)
		findings_add(&mending);
	return output_flush(&gaps->records);
}
