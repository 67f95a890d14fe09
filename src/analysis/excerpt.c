/* Holds the records of an excerpt, and finds the threads and mappings that its samples use. */
#include <fnmatch.h>

#include "analysis/excerpt.h"
#include "analysis/excerpt_state.h"
#include "base/text.h"
#include "session/doubt.h"
#include "wire/encode.h"

struct error *excerpt_open(struct session *session, struct filter *filter, struct excerpt **excerpt)
{
	AUTO(excerpt_close) struct excerpt *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->session = session;
	made->filter = filter;
	TRY(vector_push(
		&made->images,
		(struct process_image){ .pid = -1, .first_record = NO_ID, .parent = NO_ID }));
	*excerpt = TAKE(made);
	return NULL;
}

static void *bytes_hold(struct excerpt *excerpt, const void *data, size_t size)
{
	void *copy = arena_allocate(&excerpt->arena, size, sizeof(uint64_t));

	return copy ? memcpy(copy, data, size) : NULL;
}

static struct error *record_hold(struct excerpt *excerpt, const struct item *item,
				 const struct record *record, uint32_t image, bool is_kept)
{
	struct held_record held = { .event = item->event,
				    .task = item->task,
				    .time = item->time,
				    .image = image,
				    .is_kept = is_kept };

	TRY_ALLOCATE(held.record = bytes_hold(excerpt, record, record->size));
	return vector_push(&excerpt->records, held);
}

static struct error *image_begin(struct excerpt *excerpt, struct process_image image, uint32_t *id)
{
	*id = (uint32_t)excerpt->images.count;
	TRY(vector_push(&excerpt->images, image));
	return id_map_set(&excerpt->image_by_pid, (uint32_t)image.pid, *id);
}

static struct error *image_find(struct excerpt *excerpt, int32_t pid, uint64_t time, uint32_t *id)
{
	*id = id_map_get(&excerpt->image_by_pid, (uint32_t)pid);
	if (*id != NO_ID)
		return NULL;
	return image_begin(excerpt, (struct process_image){ pid, time, NO_ID, NO_ID }, id);
}

/* The fork of a process and an exec each begin an image, as they begin a space in the tracker. */
static struct error *image_of_record(struct excerpt *excerpt, const struct item *item, uint32_t *id)
{
	const struct record *record = item->record;
	struct process_image image = { item->task->pid, item->time,
				       (uint32_t)excerpt->records.count, NO_ID };
	struct comm_record comm;
	struct task_record fork;

	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) && comm.is_exec)
		return image_begin(excerpt, image, id);
	if (record->type != PERF_RECORD_FORK || !task_record_decode(record, &fork) ||
	    fork.pid != fork.tid || fork.pid == fork.parent_pid ||
	    record->misc & PERF_RECORD_MISC_FORK_EXEC ||
	    (item->time == 0 && id_map_get(&excerpt->image_by_pid, (uint32_t)fork.pid) != NO_ID))
		return image_find(excerpt, image.pid, item->time, id);
	image.parent = id_map_get(&excerpt->image_by_pid, (uint32_t)fork.parent_pid);
	if (image.parent != NO_ID)
		image.inherited_count =
			(uint32_t)excerpt->images.items[image.parent].mappings.count;
	return image_begin(excerpt, image, id);
}

static struct error *mapping_hold(struct excerpt *excerpt, const struct item *item, uint32_t image,
				  struct held_mapping mapping, bool is_kept)
{
	mapping.record = (uint32_t)excerpt->records.count;
	TRY(vector_push(&excerpt->images.items[image].mappings, mapping));
	return record_hold(excerpt, item, item->record, image, is_kept);
}

/* No sample is in the mapping of a jitdump, and the kernel's may have its addresses hidden. */
static struct error *mmap_hold(struct excerpt *excerpt, const struct item *item,
			       const struct mmap_record *mmap)
{
	uint16_t mode = item->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_kept = text_after(mmap->path, "[kernel.kallsyms]") ||
		       fnmatch("jit-[0-9]*.dump", text_base_name(mmap->path), 0) == 0;
	uint32_t image = KERNEL_IMAGE;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (mode != PERF_RECORD_MISC_KERNEL)
		TRY(image_find(excerpt, mmap->pid, item->time, &image));
	return mapping_hold(excerpt, item, image, (struct held_mapping){ mmap->start, mmap->size },
			    is_kept);
}

static struct error *sideband_add(struct excerpt *excerpt, const struct item *item, bool is_kept)
{
	const struct record *record = item->record;
	struct ksymbol_record ksymbol;
	struct mmap_record mmap;
	uint32_t image;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mmap_record_decode(record, &mmap) ? mmap_hold(excerpt, item, &mmap) : NULL;
	case PERF_RECORD_KSYMBOL:
		if (!ksymbol_record_decode(record, &ksymbol))
			return NULL;
		return mapping_hold(excerpt, item, KERNEL_IMAGE,
				    (struct held_mapping){ ksymbol.start, ksymbol.size }, false);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!is_kept)
			return NULL;
		break;
	default:
		break;
	}
	TRY(image_of_record(excerpt, item, &image));
	return record_hold(excerpt, item, record, image, is_kept);
}

/* The record of the newest mapping of the address, among those from `first` to before `end`. */
static uint32_t mapping_search(const struct process_image *image, uint32_t first, uint32_t end,
			       uint64_t address)
{
	while (end-- > first) {
		const struct held_mapping *mapping = &image->mappings.items[end];

		if (address - mapping->start < mapping->size)
			return mapping->record;
	}
	return NO_ID;
}

static uint32_t inherited_search(const struct excerpt *excerpt, const struct process_image *image,
				 uint64_t address)
{
	uint32_t record = NO_ID;

	for (; record == NO_ID && image->parent != NO_ID;
	     image = &excerpt->images.items[image->parent])
		record = mapping_search(&excerpt->images.items[image->parent], 0,
					image->inherited_count, address);
	return record;
}

struct error *excerpt_use_mapping(struct excerpt *excerpt, uint32_t image, uint32_t record)
{
	struct held_record *held = &excerpt->records.items[record];

	if (held->image == image) {
		held->is_kept = true;
		return NULL;
	}
	if (id_map_get(&excerpt->inherited, id_pair(image, record)) != NO_ID)
		return NULL;
	TRY(id_map_set(&excerpt->inherited, id_pair(image, record), 0));
	return vector_push(&excerpt->images.items[image].inherited, record);
}

static struct error *address_use(struct excerpt *excerpt, uint32_t image_id, uint64_t address)
{
	const struct process_image *image = &excerpt->images.items[image_id];
	uint32_t id, count = (uint32_t)image->mappings.count;
	uint64_t key[] = { image_id, address };

	TRY(interner_add(&excerpt->addresses, key, sizeof(key), &id));
	bool is_new = id == excerpt->searched.count;
	TRY(vector_extend(&excerpt->searched, (size_t)id + 1));
	uint32_t record = mapping_search(image, excerpt->searched.items[id], count, address);
	excerpt->searched.items[id] = count;
	if (is_new && record == NO_ID)
		record = inherited_search(excerpt, image, address);
	return record == NO_ID ? NULL : excerpt_use_mapping(excerpt, image_id, record);
}

/*
 * The session doubts a mapping after a loss, for reasons that lie in records which are left out. So
 * the excerpt says outright that the range is unknown.
 */
static struct error *doubt_hold(struct excerpt *excerpt, const struct item *item, uint32_t image_id,
				uint64_t address)
{
	const struct process_image *image = &excerpt->images.items[image_id];
	uint32_t record = mapping_search(image, 0, (uint32_t)image->mappings.count, address);
	struct mmap_record mmap;

	if (record == NO_ID)
		record = inherited_search(excerpt, image, address);
	if (record == NO_ID || !mmap_record_decode(excerpt->records.items[record].record, &mmap) ||
	    text_equal(mmap.path, UNKNOWN_PATH))
		return NULL;
	mmap = (struct mmap_record){ image->pid,
				     image->pid,
				     mmap.start,
				     mmap.size,
				     .protection = mmap.protection,
				     .path = UNKNOWN_PATH };
	excerpt->encoded.size = 0;
	mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, &item->event->attr,
			    &item->sample->sample_id, &excerpt->encoded);
	TRY(output_flush(&excerpt->encoded));
	struct item doubt = *item;
	doubt.record = (const struct record *)excerpt->encoded.data;
	return mapping_hold(excerpt, &doubt, image_id,
			    (struct held_mapping){ mmap.start, mmap.size }, true);
}

static struct error *location_use(struct excerpt *excerpt, uint32_t image, const struct item *item,
				  const struct location *location, uint64_t address)
{
	if (location->cut)
		return NULL;
	TRY(vector_extend(&excerpt->locations, (size_t)location->id + 1));
	excerpt->locations.items[location->id] = true;
	if (location->dso->is_jit && !excerpt->session->recording->extras.present)
		excerpt->images.items[image].needs_parents_jit = true;
	if (excerpt->session->quality.lost_in_rings &&
	    text_equal(location->dso->path, UNKNOWN_PATH))
		TRY(doubt_hold(excerpt, item, image, address - location->is_return));
	return address_use(excerpt, location->dso->in_kernel ? KERNEL_IMAGE : image,
			   address - location->is_return);
}

static struct error *branch_end_use(struct excerpt *excerpt, uint32_t image,
				    const struct item *item, uint64_t address)
{
	const struct location *location;

	TRY(session_locate(excerpt->session, address, &location));
	return location_use(excerpt, image, item, location, address);
}

static struct error *mappings_use(struct excerpt *excerpt, uint32_t image, const struct item *item)
{
	const struct sample *sample = item->sample;

	TRY(location_use(excerpt, image, item, item->location, sample->ip));
	for (const struct frame *at = item->frames; at < item->frames + item->frame_count; at++)
		TRY(location_use(excerpt, image, item, at->location, at->address));
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		TRY(branch_end_use(excerpt, image, item, sample->branches[i].from));
		TRY(branch_end_use(excerpt, image, item, sample->branches[i].to));
	}
	if (!sample->address)
		return NULL;
	return address_use(excerpt, sample->address >> 63 ? KERNEL_IMAGE : image, sample->address);
}

/* The session has one copy of each name, so its address stands for it. */
bool excerpt_has_thread(const struct excerpt *excerpt, uint32_t image, int32_t tid,
			const char *name)
{
	uint64_t key[] = { id_pair(image, (uint32_t)tid), (uintptr_t)name };

	return interner_find(&excerpt->threads, key, sizeof(key)) != NO_ID;
}

static struct error *thread_use(struct excerpt *excerpt, uint32_t image, int32_t tid,
				const char *name)
{
	uint64_t key[] = { id_pair(image, (uint32_t)tid), (uintptr_t)name };
	uint32_t id;

	TRY(interner_add(&excerpt->threads, key, sizeof(key), &id));
	key[1] = 0;
	return interner_add(&excerpt->threads, key, sizeof(key), &id);
}

/*
 * A reader takes the growth of a group's counters for the period, so the counts of the samples that
 * are left out must not be in the values of those that stay.
 */
static struct error *counts_rebase(struct excerpt *excerpt, struct sample *sample, bool is_kept)
{
	const struct counter_values values = sample->read;
	size_t size = counter_values_size(values.format, values.count);

	TRY(vector_reserve(&excerpt->words, size / sizeof(uint64_t)));
	memcpy(excerpt->words.items, values.words, size);
	for (uint64_t i = 0; i < values.count; i++) {
		struct group_member member;
		uint32_t id;

		TRY(group_history_advance(&excerpt->groups, excerpt->session->recording, sample, i,
					  &member));
		if (!member.event || !is_kept)
			continue;
		uint64_t key[] = { counter_values_at(&values, i).id,
				   member.event->attr.inherit ? (uint64_t)sample->sample_id.tid :
								0 };
		size_t before = values.format & PERF_FORMAT_GROUP ?
					counter_values_size(values.format, i) :
					0;
		TRY(interner_add(&excerpt->counters, key, sizeof(key), &id));
		TRY(vector_extend(&excerpt->counts, (size_t)id + 1));
		excerpt->counts.items[id] += member.period;
		excerpt->words.items[before / sizeof(uint64_t)] = excerpt->counts.items[id];
	}
	sample->read.words = excerpt->words.items;
	return NULL;
}

/* The stack copy gives way to the chain at once, since it is most of a sample's size. */
static struct error *sample_hold(struct excerpt *excerpt, const struct item *item, uint32_t image)
{
	struct output *encoded = &excerpt->encoded;
	struct sample sample = *item->sample;

	if (sample_has_members(&sample))
		TRY(counts_rebase(excerpt, &sample, true));
	sample.stack.size = encoded->size = 0;
	if (!sample_encode(&sample, &item->event->attr, encoded))
		return error_new(ERROR_FAILED, "a sample of '%s' is too long for a record",
				 item->event->name);
	TRY(output_flush(encoded));
	TRY(record_hold(excerpt, item, (const struct record *)encoded->data, image, true));
	if (!(item->event->attr.sample_type & PERF_SAMPLE_STACK_USER))
		return NULL;
	encoded->size = 0;
	item_write_chain(item, encoded);
	TRY(output_flush(encoded));
	struct bytes *chain = &vector_last(&excerpt->records)->chain;
	TRY_ALLOCATE(chain->data = bytes_hold(excerpt, encoded->data, encoded->size));
	chain->size = encoded->size;
	return NULL;
}

static struct error *sample_add(struct excerpt *excerpt, const struct item *item)
{
	const struct task *task = item->task;
	uint32_t image;

	TRY(image_find(excerpt, task->pid, item->time, &image));
	if (!excerpt->images.items[image].task)
		excerpt->images.items[image].task = task;
	TRY(thread_use(excerpt, image, task->tid, task->name));
	TRY(thread_use(excerpt, image, task->pid, task->process_name));
	TRY(id_map_set(&excerpt->cgroups, item->sample->cgroup, 0));
	TRY(mappings_use(excerpt, image, item));
	for (const struct item *part = filter_first_part(excerpt->filter, item); part;
	     part = filter_next_part(excerpt->filter))
		TRY(sample_hold(excerpt, part, image));
	return NULL;
}

struct error *excerpt_add(struct excerpt *excerpt, const struct item *item,
			  enum filter_verdict verdict)
{
	if (item->kind != ITEM_SAMPLE)
		return sideband_add(excerpt, item, verdict == FILTER_KEPT);
	if (verdict == FILTER_KEPT)
		return sample_add(excerpt, item);
	struct sample sample = *item->sample;
	return sample_has_members(&sample) ? counts_rebase(excerpt, &sample, false) : NULL;
}

void excerpt_close(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	vector_each(image, &excerpt->images) {
		vector_free(&image->mappings);
		vector_free(&image->inherited);
	}
	vector_free(&excerpt->images);
	vector_free(&excerpt->records);
	vector_free(&excerpt->searched);
	vector_free(&excerpt->locations);
	vector_free(&excerpt->counts);
	vector_free(&excerpt->words);
	vector_free(&excerpt->recording.build_ids);
	vector_free(&excerpt->recording.extras.commands);
	notes_free(&excerpt->recording.extras.notes);
	id_map_free(&excerpt->image_by_pid);
	id_map_free(&excerpt->inherited);
	id_map_free(&excerpt->cgroups);
	interner_free(&excerpt->addresses);
	interner_free(&excerpt->threads);
	interner_free(&excerpt->counters);
	group_history_free(&excerpt->groups);
	output_free(&excerpt->encoded);
	output_free(&excerpt->names);
	arena_free(&excerpt->arena);
	free(excerpt);
}
