#include "render/report/tasks.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "session/event_kind.h"

struct listed_task {
	const struct task *task;
	int32_t parent_tid; /* or -1 */
	uint32_t parent, first_child, last_child, next_sibling; /* indexes, or NO_ID */
	VECTOR(struct mmap_record) mappings;
	VECTOR(uint64_t) counts; /* by event */
};

static struct error *task_find(struct task_list *list, const struct task *task, uint32_t *index)
{
	TRY(id_map_index(&list->by_tid, (uint32_t)task->tid, &list->tasks, index,
			 (struct listed_task){ task, -1, NO_ID, NO_ID, NO_ID, NO_ID }));
	list->tasks.items[*index].task = task;
	return NULL;
}

/* A parent always comes before its child, so the tree has no circle. */
static void parent_set(struct task_list *list, uint32_t index, int32_t parent_tid)
{
	struct listed_task *child = &list->tasks.items[index];
	uint32_t found = id_map_get(&list->by_tid, (uint32_t)parent_tid);

	child->parent_tid = parent_tid;
	if (found >= index)
		return;

	struct listed_task *parent = &list->tasks.items[child->parent = found];

	*(parent->last_child == NO_ID ? &parent->first_child :
					&list->tasks.items[parent->last_child].next_sibling) =
		index;
	parent->last_child = index;
}

static struct error *counts_add(struct task_list *list, struct listed_task *listed,
				const struct item *item)
{
	struct cursor body = record_cursor(item->record);
	struct counter_values values;

	cursor_u64(&body); /* the pid and tid */
	if (!item->event || !counter_values_decode((struct bytes){ body.at, cursor_left(&body) },
						   item->event->attr.read_format, &values))
		return NULL;
	TRY(vector_extend(&listed->counts, list->recording->events.count));
	for (uint64_t i = 0; i < values.count; i++) {
		struct counter_value value = counter_values_at(&values, i);

		listed->counts
			.items[(recording_event_of_id(list->recording, value.id) ?: item->event)
				       ->index] += value.value;
	}
	return NULL;
}

struct error *task_list_add(struct task_list *list, const struct item *item)
{
	const struct record *record = item->record;
	struct task_record fork;
	struct mmap_record mmap;
	struct comm_record comm;
	uint32_t index;

	if (item->task->tid < 0 || (item->task->tid == 0 && item->kind != ITEM_SAMPLE))
		return NULL;
	if (record->type == PERF_RECORD_FORK)
		id_map_remove(&list->by_tid, (uint32_t)item->task->tid);
	TRY(task_find(list, item->task, &index));

	struct listed_task *listed = &list->tasks.items[index];

	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &fork))
		parent_set(list, index, fork.parent_tid);
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) && comm.is_exec)
		listed->mappings.count = 0;
	if (record->type == PERF_RECORD_READ)
		return counts_add(list, listed, item);
	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !mmap_record_decode(record, &mmap) || mmap.tid != item->task->tid)
		return NULL;
	TRY_ALLOCATE(mmap.path = arena_text(&list->arena, mmap.path));
	return vector_push(&listed->mappings, mmap);
}

static void task_write(const struct listed_task *listed, int depth, bool with_mappings,
		       struct output *output)
{
	output_format(output, "  %8d %8d %8d |%*s", listed->task->pid, listed->task->tid,
		      listed->parent_tid, depth, "");
	escape_terminal(output, listed->task->name);
	output_char(output, '\n');
	for (size_t i = 0; with_mappings && i < listed->mappings.count; i++) {
		const struct mmap_record *mmap = &listed->mappings.items[i];

		output_format(output,
			      "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " %" PRIu64 " ",
			      32 + depth, "", mmap->start, mmap->start + mmap->size,
			      mmap->protection & PROT_READ ? 'r' : '-',
			      mmap->protection & PROT_WRITE ? 'w' : '-',
			      mmap->protection & PROT_EXEC ? 'x' : '-',
			      mmap->flags & MAP_SHARED ? 's' : 'p', mmap->offset, mmap->inode);
		escape_terminal(output, mmap->path);
		output_char(output, '\n');
	}
}

void task_list_write(const struct task_list *list, bool with_mappings, struct output *output)
{
	const struct listed_task *tasks = list->tasks.items;

	output_text(output, "#      pid      tid     ppid  comm\n");
	for (uint32_t root = 0; root < list->tasks.count; root++) {
		int depth = 0;

		for (uint32_t at = tasks[root].parent == NO_ID ? root : NO_ID; at != NO_ID;) {
			task_write(&tasks[at], depth, with_mappings, output);
			if (tasks[at].first_child != NO_ID) {
				at = tasks[at].first_child;
				depth++;
				continue;
			}
			for (; at != root && tasks[at].next_sibling == NO_ID; depth--)
				at = tasks[at].parent;
			at = tasks[at].next_sibling;
		}
	}
}

struct error *task_list_write_counts(const struct task_list *list, struct output *output)
{
	bool has_counts = false;

	vector_each(listed, &list->tasks)
		has_counts |= listed->counts.count > 0;
	if (!has_counts)
		return error_hint(error_new(ERROR_FAILED, "the recording has no counts of threads"),
				  "record with -s");
	output_format(output, "#%7s %8s", "PID", "TID");
	vector_each(event, &list->recording->events) {
		output_text(output, recorded_is_dummy(*event) ? "" : "  ");
		escape_padded(output, recorded_is_dummy(*event) ? "" : (*event)->name,
			      recorded_is_dummy(*event) ? 0 : 14);
	}
	output_char(output, '\n');
	vector_each(listed, &list->tasks) {
		if (listed->counts.count == 0)
			continue;
		output_format(output, "%8d %8d", listed->task->pid, listed->task->tid);
		for (size_t i = 0; i < listed->counts.count; i++) {
			const struct recorded_event *event = list->recording->events.items[i];

			if (!recorded_is_dummy(event))
				output_decimal(output, listed->counts.items[i],
					       2 + MAX(escape_width(event->name), 14));
		}
		output_char(output, '\n');
	}
	return NULL;
}

void task_list_free(struct task_list *list)
{
	vector_each(listed, &list->tasks) {
		vector_free(&listed->mappings);
		vector_free(&listed->counts);
	}
	vector_free(&list->tasks);
	id_map_free(&list->by_tid);
	arena_free(&list->arena);
}
