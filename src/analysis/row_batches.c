#include "analysis/row_batches.h"

struct classifier {
	const struct profile *profile;
	const struct histogram_options *options;
	struct interner texts, task_classes;
	VECTOR(uint32_t) class_of_task;
	struct id_map contexts; /* by task class and detail group */
	VECTOR(uint32_t) batch_of_row; /* NO_ID for a row that is left out */
};

static void classifier_free(struct classifier *classifier)
{
	interner_free(&classifier->texts);
	interner_free(&classifier->task_classes);
	vector_free(&classifier->class_of_task);
	id_map_free(&classifier->contexts);
	vector_free(&classifier->batch_of_row);
}

static struct error *task_classify(struct classifier *classifier, const struct task *task)
{
	unsigned group_keys = classifier->options->task_group_keys;
	struct {
		int32_t pid, tid;
		uint32_t origin, name, command_line, host;
	} class = { .pid = group_keys & GROUP_KEY_PROCESS ? task->pid : 0,
		    .tid = group_keys & GROUP_KEY_THREAD ? task->tid : 0,
		    .origin = group_keys & (GROUP_KEY_PROCESS | GROUP_KEY_THREAD) ? task->origin :
										    0 };
	uint32_t id;

	if (group_keys & GROUP_KEY_COMM)
		TRY(interner_add_text(&classifier->texts, task->name, &class.name));
	if (group_keys & GROUP_KEY_COMMAND_LINE)
		TRY(interner_add_text(&classifier->texts, task_command_line(task),
				      &class.command_line));
	if (group_keys & GROUP_KEY_HOST)
		TRY(interner_add_text(&classifier->texts, task->host ?: "", &class.host));
	TRY(interner_add(&classifier->task_classes, &class, sizeof(class), &id));
	return vector_push(&classifier->class_of_task, id);
}

static struct error *context_find(struct classifier *classifier, struct row_batches *batches,
				  const struct profile_row *row, uint32_t *id)
{
	const uint32_t *groups = classifier->options->detail_groups;
	const struct task *task = classifier->profile->session->tasks.items[row->task];
	uint64_t key = id_pair(classifier->class_of_task.items[row->task],
			       groups ? groups[row->detail] : row->detail);

	*id = id_map_get(&classifier->contexts, key);
	if (*id == NO_ID) {
		*id = (uint32_t)batches->contexts.count;
		TRY(vector_push(&batches->contexts, (struct row_context){ task, row->detail }));
		return id_map_set(&classifier->contexts, key, *id);
	}
	if (task->id > batches->contexts.items[*id].task->id)
		batches->contexts.items[*id].task = task;
	return NULL;
}

static struct error *row_classify(struct classifier *classifier, struct row_batches *batches,
				  const struct profile_row *row, uint32_t *batch)
{
	const struct histogram_options *options = classifier->options;
	uint32_t context;

	*batch = NO_ID;
	if (row->event >= options->event_count || options->column_of_event[row->event] == NO_ID ||
	    (options->keeps && !options->keeps(options->context, row)))
		return NULL;
	TRY(context_find(classifier, batches, row, &context));
	if (context >= NO_ID / options->column_count - 1)
		return error_no_memory();
	*batch = context * options->column_count + options->column_of_event[row->event];
	return NULL;
}

/* A counting sort. Each start is first its batch's end, and moves down as the batch is filled. */
static struct error *rows_distribute(struct row_batches *batches, const uint32_t *batch_of_row,
				     size_t row_count, size_t batch_count)
{
	TRY(vector_extend(&batches->starts, batch_count + 1));
	uint32_t *starts = batches->starts.items;
	for (size_t row = 0; row < row_count; row++) {
		if (batch_of_row[row] != NO_ID)
			starts[batch_of_row[row]]++;
	}
	for (size_t batch = 1; batch <= batch_count; batch++)
		starts[batch] += starts[batch - 1];
	TRY(vector_extend(&batches->rows, starts[batch_count]));
	for (size_t row = row_count; row-- > 0;) {
		if (batch_of_row[row] != NO_ID)
			batches->rows.items[--starts[batch_of_row[row]]] = (uint32_t)row;
	}
	return NULL;
}

struct error *row_batches_make(struct row_batches *batches, const struct profile *profile,
			       const struct histogram_options *options)
{
	CLEANUP(classifier_free)
	struct classifier classifier = { .profile = profile, .options = options };

	vector_each(task, &profile->session->tasks)
		TRY(task_classify(&classifier, *task));
	TRY(vector_extend(&classifier.batch_of_row, profile->rows.count));
	for (size_t i = 0; i < profile->rows.count; i++)
		TRY(row_classify(&classifier, batches, &profile->rows.items[i],
				 &classifier.batch_of_row.items[i]));
	return rows_distribute(batches, classifier.batch_of_row.items, profile->rows.count,
			       batches->contexts.count * options->column_count);
}

void row_batches_free(struct row_batches *batches)
{
	vector_free(&batches->contexts);
	vector_free(&batches->starts);
	vector_free(&batches->rows);
}
