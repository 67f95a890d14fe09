#include "profile/drift.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/object_mapping.h"

#define ROUTINE_CHECK_PERIOD (100 * MILLISECOND)

/* A process with many mappings is slow to look at, so each look earns a rest in proportion. */
enum { REST_AFTER_ROUTINE_CHECK = 200, REST_AFTER_STRAY_CHECK = 20 };

static const struct mapping *mapping_at(struct tracker *tracker, int32_t pid, uint64_t address)
{
	const struct process *process = threads_process(&tracker->threads, pid);
	const struct mapping *mapping = process ? space_find(&process->space, address) : NULL;

	return mapping && mapping->module != tracker->modules.unknown ? mapping : NULL;
}

static bool is_file_code(const struct mapping *mapping)
{
	struct object *object = mapping ? mapping->module->module.object : NULL;

	return object && object_info(object)->kind == OBJECT_FILE;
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

bool drift_is_copy(struct tracker *tracker, const struct source_record *source)
{
	struct object_mapping new;

	if (!mapping_decode(source->record, &new) || !has_no_path(&new) || new.build_id.size)
		return false;
	const struct mapping *old = mapping_at(tracker, new.pid, new.start);
	if (!is_file_code(old) || old->end - new.start < new.size)
		return false;
	return object_is_copied(old->module->module.object, new.start - old->bias, new.size,
				new.pid, new.start);
}

/* Base names, since /proc gives paths from our root and the kernel's records from the process's. */
static bool contradicts(const struct object_mapping *found, const struct mapping *known)
{
	if (!known)
		return true;
	return !has_no_path(found) && (found->start - found->offset != known->bias ||
				       !text_equal(text_base_name(found->path),
						   text_base_name(known->module->module.path)));
}

/* A sample that is in no mapping is a stray. A file is also checked when it first gets a sample. */
static bool check_is_due(const struct drift *drift, const struct mapping *known, uint64_t time)
{
	if (!known)
		return time >= drift->stray_check_due;
	return (!known->module->was_checked || time >= drift->routine_check_due) &&
	       is_file_code(known);
}

struct error *drift_check(struct drift *drift, struct tracker *tracker, struct source *source,
			  const struct source_record *record, const struct record **mapping)
{
	struct object_mapping found;
	struct record_stamp stamp;
	uint64_t ip;

	*mapping = NULL;
	if (record->record->type != PERF_RECORD_SAMPLE ||
	    (record->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !sample_decode_place(record->record, &record->event->attr, &stamp.pid, &ip))
		return NULL;
	const struct mapping *known = mapping_at(tracker, stamp.pid, ip);
	if (record->time <= drift->gaps.until || !check_is_due(drift, known, record->time) ||
	    !record_stamp_decode(record->record, &record->event->attr, &stamp))
		return NULL;

	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	drift->record.size = 0;
	TRY(source->describe_mapping(source, &stamp, ip, &drift->record));
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
	if (known) {
		known->module->was_checked = true;
		drift->routine_check_due = record->time + MAXIMUM(cost * REST_AFTER_ROUTINE_CHECK,
								  ROUTINE_CHECK_PERIOD);
	} else {
		drift->stray_check_due = record->time + cost * REST_AFTER_STRAY_CHECK;
	}

	const struct record *described = (const struct record *)drift->record.data;
	if (drift->record.size && mapping_decode(described, &found) && contradicts(&found, known))
		*mapping = described;
	return NULL;
}

void drift_free(struct drift *drift)
{
	output_free(&drift->record);
	output_free(&drift->gaps.records);
}
