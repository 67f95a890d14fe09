#include "session/remap_check.h"

#include "base/clock.h"
#include "base/text.h"
#include "session/object_mapping.h"

#define ROUTINE_CHECK_PERIOD (100 * MILLISECOND)

/* Reading many mappings from /proc is slow, so each read is followed by a pause in proportion. */
enum { REST_AFTER_ROUTINE_CHECK = 200, REST_AFTER_STRAY_CHECK = 20 };

static const struct mapping *mapping_at(struct process_tracker *tracker, int32_t pid,
					uint64_t address)
{
	const struct process *process = threads_process(&tracker->threads, pid);
	const struct mapping *mapping =
		process ? address_space_find(&process->space, address) : NULL;

	return mapping && mapping->dso != tracker->dsos.unknown ? mapping : NULL;
}

static bool mapping_decode(const struct record *record, struct object_mapping *mapping)
{
	struct mmap_record mmap;

	if (record->type != PERF_RECORD_MMAP2 || (record->misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    !mmap_record_decode(record, &mmap))
		return false;
	*mapping = object_mapping_of(&mmap, 0);
	return true;
}

/* Besides plain anonymous memory, it may be a memfd or a file of hugetlbfs that has no name. */
static bool has_no_path(const struct object_mapping *mapping)
{
	return mapping->path[0] != '/' || mapping->path[1] == '/' ||
	       strstr(mapping->path, " (deleted)");
}

bool remap_is_copy(struct process_tracker *tracker, const struct source_record *source)
{
	struct object_mapping new;

	if (!mapping_decode(source->record, &new) || !has_no_path(&new) || new.build_id.size)
		return false;
	const struct mapping *old = mapping_at(tracker, new.pid, new.start);
	if (!old || !dso_is_file(old->dso) || old->end - new.start < new.size)
		return false;
	return object_is_copied(old->dso->dso.object, new.start - old->bias, new.size, new.pid,
				new.start);
}

/* Base names, since /proc gives paths from our root and the kernel's records from the process's. */
static bool contradicts(const struct object_mapping *found, const struct mapping *known)
{
	if (!known)
		return true;
	return !has_no_path(found) &&
	       (found->start - found->offset != known->bias ||
		!text_equal(text_base_name(found->path), text_base_name(known->dso->dso.path)));
}

/* A sample in no mapping triggers a check. A file is also checked at its first sample. */
static bool check_is_due(const struct remap_check *remap_check, const struct mapping *known,
			 uint64_t time)
{
	if (!known)
		return time >= remap_check->stray_check_due;
	return (!known->dso->was_checked || time >= remap_check->routine_check_due) &&
	       dso_is_file(known->dso);
}

/* At a low frequency, so many checks would cost more than the samples between them. */
static uint64_t routine_period(const struct event_attr *attr)
{
	enum { SAMPLES_A_CHECK = 100 };
	uint64_t period = attr->freq ? SAMPLES_A_CHECK * SECOND / MAX(attr->sample_freq, 1) : 0;

	return MIN(MAX(period, ROUTINE_CHECK_PERIOD), SECOND);
}

struct error *remap_check_run(struct remap_check *remap_check, struct process_tracker *tracker,
			      struct source *source, const struct source_record *record,
			      const struct record **mapping)
{
	struct object_mapping found;
	struct sample_id sample_id;
	uint64_t ip;

	*mapping = NULL;
	if (record->record->type != PERF_RECORD_SAMPLE ||
	    (record->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !sample_decode_place(record->record, &record->event->attr, &sample_id.pid, &ip))
		return NULL;
	const struct mapping *known = mapping_at(tracker, sample_id.pid, ip);
	if (record->time <= remap_check->gaps.until ||
	    !check_is_due(remap_check, known, record->time) ||
	    !sample_id_decode(record->record, &record->event->attr, &sample_id))
		return NULL;

	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	remap_check->record.size = 0;
	TRY(source->describe_mapping(source, &sample_id, ip, &remap_check->record));
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
	if (known) {
		known->dso->was_checked = true;
		remap_check->routine_check_due =
			record->time +
			MAX(cost * REST_AFTER_ROUTINE_CHECK, routine_period(&record->event->attr));
	} else {
		remap_check->stray_check_due = record->time + cost * REST_AFTER_STRAY_CHECK;
	}

	const struct record *described = (const struct record *)remap_check->record.data;
	if (remap_check->record.size && mapping_decode(described, &found) &&
	    contradicts(&found, known))
		*mapping = described;
	return NULL;
}

void remap_check_free(struct remap_check *remap_check)
{
	output_free(&remap_check->record);
	output_free(&remap_check->gaps.records);
}
