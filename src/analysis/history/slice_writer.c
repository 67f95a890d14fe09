#include "analysis/history/slice_writer.h"

#include "analysis/diff_match.h"
#include "analysis/wait.h"
#include "session/named_session.h"
#include "session/symbolize.h"
#include "session/variable.h"

static void numbers_write(struct slice_writer *writer, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		output_uleb(&writer->entries, numbers[i]);
}

#define NUMBERS_WRITE(writer, ...)                               \
	numbers_write(writer, (const uint64_t[]){ __VA_ARGS__ }, \
		      sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* Begins an entry that lasts from `start` to `time`. */
static void timed_entry_begin(struct slice_writer *writer, enum slice_tag tag, uint64_t start,
			      uint64_t time)
{
	NUMBERS_WRITE(writer, tag, slice_time_encode(time, writer->last_time));
	writer->span.first = writer->span.last ? MIN(writer->span.first, start) : start;
	writer->span.last = MAX(writer->span.last, time);
	writer->last_time = time;
}

static struct error *span_define(struct slice_writer *writer, const char *text, size_t size,
				 uint32_t *number)
{
	size_t known = writer->texts.entries.count;

	TRY(interner_add(&writer->texts, text, size, number));
	if ((*number)++ < known)
		return NULL;
	NUMBERS_WRITE(writer, SLICE_TEXT, size);
	output_bytes(&writer->entries, text, size);
	output_char(&writer->entries, '\0');
	return NULL;
}

static struct error *text_define(struct slice_writer *writer, const char *text, uint32_t *number)
{
	*number = 0;
	return text ? span_define(writer, text, strlen(text), number) : NULL;
}

static struct error *task_define(struct slice_writer *writer, const struct task *task,
				 const char *cgroup, uint32_t *number)
{
	size_t known = writer->tasks.entries.count;
	uint32_t key[2] = { task->id }, name, process_name;

	TRY(text_define(writer, cgroup, &key[1]));
	TRY(interner_add(&writer->tasks, key, sizeof(key), number));
	if ((*number)++ < known)
		return NULL;
	TRY(text_define(writer, task->name, &name));
	TRY(text_define(writer, task->process_name, &process_name));
	NUMBERS_WRITE(writer, SLICE_TASK, (uint32_t)task->pid, (uint32_t)task->tid, name,
		      process_name, key[1]);
	return NULL;
}

static uint32_t number_find(const struct slice_numbers *numbers, uint32_t id)
{
	return id < numbers->by_id.count ? numbers->by_id.items[id] : 0;
}

static struct error *number_give(struct slice_numbers *numbers, uint32_t id, uint32_t *number)
{
	TRY(vector_extend(&numbers->by_id, (size_t)id + 1));
	*number = numbers->by_id.items[id] = ++numbers->count;
	return NULL;
}

static struct error *dso_define(struct slice_writer *writer, const struct dso *dso,
				uint32_t *number)
{
	uint32_t path, name;

	if ((*number = number_find(&writer->dsos, dso->id)))
		return NULL;
	TRY(text_define(writer, dso->path, &path));
	TRY(text_define(writer, dso->name, &name));
	NUMBERS_WRITE(writer, SLICE_DSO, path, name,
		      (dso->in_kernel ? SLICE_DSO_IN_KERNEL : 0) |
			      (dso->is_jit ? SLICE_DSO_IS_JIT : 0) |
			      (dso->is_language ? SLICE_DSO_IS_LANGUAGE : 0),
		      dso->object ? object_info(dso->object)->kind + 1 : 0);
	struct build_id build_id = dso_build_id(dso);
	output_bytes(&writer->entries, &build_id, sizeof(build_id));
	return number_give(&writer->dsos, dso->id, number);
}

/* An address in no known mapping may be the kernel's too. */
static bool is_kernel_address(const struct dso *dso, uint64_t offset)
{
	return !ip_mark_name(offset) && (dso->in_kernel || (!dso->object && offset >> 63));
}

static struct error *function_define(struct slice_writer *writer, const struct function *function,
				     uint32_t *number)
{
	uint32_t dso, name, linkage_name, other_names, file;

	if ((*number = number_find(&writer->functions, function->id)))
		return NULL;
	bool hides = is_kernel_address(function->dso, function->start);
	bool hides_name = hides && function->kind == FUNCTION_UNNAMED;

	TRY(dso_define(writer, function->dso, &dso));
	TRY(text_define(writer, hides_name ? function->dso->name : function->name, &name));
	TRY(text_define(writer, function->linkage_name, &linkage_name));
	TRY(span_define(writer, function->other_names, function_other_names_size(function),
			&other_names));
	TRY(text_define(writer, function->file, &file));
	NUMBERS_WRITE(writer, SLICE_FUNCTION, dso, function->kind, function->gap,
		      function->is_folded, hides ? 0 : function->start, hides ? 0 : function->size,
		      name, linkage_name, other_names, file);
	return number_give(&writer->functions, function->id, number);
}

static struct error *source_define(struct slice_writer *writer, const struct source_frame *frame,
				   uint32_t *function, uint32_t *file)
{
	TRY(function_define(writer, frame->function, function));
	return text_define(writer, frame->file, file);
}

static struct error *location_define(struct slice_writer *writer, struct session *session,
				     const struct location *location, uint32_t *number)
{
	struct source_frames source;
	uint32_t dso, function, file;

	if ((*number = number_find(&writer->locations, location->id)))
		return NULL;
	bool hides = is_kernel_address(location->dso, location->offset);

	TRY(names_source(session, location, &source));
	TRY(dso_define(writer, location->dso, &dso));
	/* Entries do not nest, so the frames' own come first, and are only looked up below. */
	for (uint32_t i = 0; i < source.count; i++)
		TRY(source_define(writer, &source.frames[i], &function, &file));
	NUMBERS_WRITE(writer, SLICE_LOCATION, dso, hides ? 0 : location->offset,
		      !hides && location->is_return, location->cut, source.count);
	for (uint32_t i = 0; i < source.count; i++) {
		TRY(source_define(writer, &source.frames[i], &function, &file));
		NUMBERS_WRITE(writer, function, file, source.frames[i].line,
			      source.frames[i].start_line);
	}
	return number_give(&writer->locations, location->id, number);
}

static struct error *stack_define(struct slice_writer *writer, struct session *session,
				  const struct item *item, uint32_t *stack)
{
	*stack = TRIE_ROOT;
	for (uint32_t i = item->frame_count; i-- > 0;) {
		size_t known = writer->stacks.nodes.count;
		uint32_t callers = *stack, location;

		TRY(location_define(writer, session, item->frames[i].location, &location));
		TRY(trie_child(&writer->stacks, callers, location, stack));
		if (*stack >= known)
			NUMBERS_WRITE(writer, SLICE_STACK, *stack - callers, location);
	}
	return NULL;
}

static struct error *facts_write(struct slice_writer *writer, struct session *session,
				 const struct item *item, const struct wait_facts *facts)
{
	const struct location *variable = NULL;
	uint32_t number = 0;

	if (facts->address && (facts->kind == WAIT_LOCK || recorded_is_lock_held(item->event)))
		TRY(variable_locate(session, item, facts->address, &variable));
	if (variable)
		TRY(location_define(writer, session, variable, &number));
	NUMBERS_WRITE(writer, SLICE_WAIT_FACTS, facts->kind,
		      (facts->is_unfinished ? SLICE_WAIT_UNFINISHED : 0) |
			      (facts->is_continued ? SLICE_WAIT_CONTINUED : 0) |
			      (facts->is_preempted ? SLICE_WAIT_PREEMPTED : 0),
		      facts->count, (uint32_t)facts->owner_tid, facts->address,
		      (uint32_t)facts->waker_tid, facts->cpu_limit, number);
	return NULL;
}

static struct error *sample_write(struct slice_writer *writer, struct session *session,
				  const struct item *item, const char *cgroup)
{
	uint32_t task, stack, location;
	struct wait_facts facts;

	TRY(task_define(writer, item->task, cgroup, &task));
	TRY(stack_define(writer, session, item, &stack));
	TRY(location_define(writer, session, item->location, &location));
	if (item_wait_facts(item, &facts))
		TRY(facts_write(writer, session, item, &facts));
	timed_entry_begin(writer, SLICE_SAMPLE, item_is_wait(item) ? wait_start(item) : item->time,
			  item->time);
	NUMBERS_WRITE(writer, item->event->index, task, stack, location, item->period,
		      item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, item->end,
		      item->sample->ip == IP_UNSAMPLED);
	return NULL;
}

/* Records that describe what was there at the start have no time. */
static bool is_turn_of_life(const struct item *item)
{
	uint32_t type = item->record->type;

	return item->time &&
	       (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
		(type == PERF_RECORD_COMM && item->record->misc & PERF_RECORD_MISC_COMM_EXEC));
}

struct error *slice_writer_add(struct slice_writer *writer, struct session *session,
			       const struct item *item, const char *cgroup)
{
	if (item->kind == ITEM_SAMPLE)
		return sample_write(writer, session, item, cgroup);
	if (item->kind != ITEM_RECORD || !is_turn_of_life(item))
		return NULL;
	timed_entry_begin(writer, SLICE_RECORD, item->time, item->time);
	NUMBERS_WRITE(writer, item->record->type, item->record->misc, (uint32_t)item->task->pid,
		      (uint32_t)item->task->tid);
	return NULL;
}

void slice_writer_add_losses(struct slice_writer *writer, uint64_t time,
			     const struct losses *losses)
{
	timed_entry_begin(writer, SLICE_LOSSES, time, time);
	output_bytes(&writer->entries, losses, sizeof(*losses));
}

struct error *slice_writer_copy(struct slice_writer *writer, struct slice **slice)
{
	const char *entries = output_string(&writer->entries);

	TRY(output_flush(&writer->entries));
	TRY_ALLOCATE(*slice = malloc(sizeof(**slice) + writer->entries.size));
	atomic_init(&(*slice)->holders, 1);
	(*slice)->span = writer->span;
	(*slice)->size = writer->entries.size;
	memcpy((*slice)->entries, entries, writer->entries.size);
	return NULL;
}

void slice_writer_free(struct slice_writer *writer)
{
	output_free(&writer->entries);
	interner_free(&writer->texts);
	interner_free(&writer->tasks);
	vector_free(&writer->dsos.by_id);
	vector_free(&writer->functions.by_id);
	vector_free(&writer->locations.by_id);
	trie_free(&writer->stacks);
	*writer = (struct slice_writer){ 0 };
}
