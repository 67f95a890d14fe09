#include "analysis/history/slice_reader.h"

/* Leaves only the item 0, which stands for none. */
#define LIST_RESET(list) ((list)->count = 0, vector_extend(list, 1))

struct error *slice_reader_begin(struct slice_reader *reader, const struct slice *slice)
{
	reader->entries = cursor_over(slice->entries, slice->size);
	reader->last_time = 0;
	TRY(LIST_RESET(&reader->texts));
	TRY(LIST_RESET(&reader->tasks));
	TRY(LIST_RESET(&reader->dsos));
	TRY(LIST_RESET(&reader->functions));
	TRY(LIST_RESET(&reader->locations));
	return LIST_RESET(&reader->stacks);
}

static struct error *text_read(struct slice_reader *reader)
{
	const char *text = cursor_take(&reader->entries, slice_read_number(reader) + 1);

	return vector_push(&reader->texts, text);
}

static struct error *task_read(struct slice_reader *reader)
{
	struct task model = { .pid = (int32_t)slice_read_number(reader) };
	struct slice_task task;

	model.tid = (int32_t)slice_read_number(reader);
	model.name = slice_read_from(reader, texts);
	model.process_name = slice_read_from(reader, texts);
	task.cgroup = slice_read_from(reader, texts);
	TRY(named_session_add_task(reader->session, model, &task.task));
	return vector_push(&reader->tasks, task);
}

static struct error *dso_read(struct slice_reader *reader)
{
	struct dso model = { .path = slice_read_from(reader, texts) };
	struct build_id build_id;
	const struct dso *dso;

	model.name = slice_read_from(reader, texts);
	uint64_t flags = slice_read_number(reader);
	model.in_kernel = flags & SLICE_DSO_IN_KERNEL;
	model.is_jit = flags & SLICE_DSO_IS_JIT;
	model.is_language = flags & SLICE_DSO_IS_LANGUAGE;
	uint64_t kind_plus_one = slice_read_number(reader);
	enum object_kind kind = (enum object_kind)(MAX(kind_plus_one, 1) - 1);
	cursor_copy(&reader->entries, &build_id, sizeof(build_id));
	TRY(named_session_add_dso(reader->session, model, kind_plus_one ? &kind : NULL, build_id,
				  &dso));
	return vector_push(&reader->dsos, dso);
}

static struct error *function_read(struct slice_reader *reader)
{
	struct function model = { .dso = slice_read_from(reader, dsos) };
	const struct function *function;

	model.kind = (enum function_kind)slice_read_number(reader);
	model.gap = (enum unresolved_reason)slice_read_number(reader);
	model.is_folded = slice_read_number(reader);
	model.start = slice_read_number(reader);
	model.size = slice_read_number(reader);
	model.name = slice_read_from(reader, texts);
	model.linkage_name = slice_read_from(reader, texts);
	model.other_names = slice_read_from(reader, texts);
	model.file = slice_read_from(reader, texts);
	TRY(named_session_add_function(reader->session, model, &function));
	return vector_push(&reader->functions, function);
}

static struct error *location_read(struct slice_reader *reader)
{
	struct location model = { .dso = slice_read_from(reader, dsos) };
	const struct location *location;

	model.offset = slice_read_number(reader);
	model.is_return = slice_read_number(reader);
	model.cut = (uint8_t)slice_read_number(reader);
	uint32_t count = (uint32_t)slice_read_number(reader);
	TRY(vector_extend(&reader->source, count));
	for (uint32_t i = 0; i < count; i++) {
		struct source_frame *frame = &reader->source.items[i];

		frame->function = slice_read_from(reader, functions);
		frame->file = slice_read_from(reader, texts);
		frame->line = (uint32_t)slice_read_number(reader);
		frame->start_line = (uint32_t)slice_read_number(reader);
	}
	TRY(named_session_add_location(reader->session, model,
				       (struct source_frames){ reader->source.items, count },
				       &location));
	return vector_push(&reader->locations, location);
}

static struct error *stack_read(struct slice_reader *reader)
{
	struct trie_node node = { (uint32_t)(reader->stacks.count - slice_read_number(reader)) };

	node.value = (uint32_t)slice_read_number(reader);
	return vector_push(&reader->stacks, node);
}

struct error *slice_reader_define(struct slice_reader *reader, enum slice_tag tag)
{
	static struct error *(*const readers[])(struct slice_reader *) = {
		[SLICE_TEXT] = text_read,	  [SLICE_TASK] = task_read,
		[SLICE_DSO] = dso_read,		  [SLICE_FUNCTION] = function_read,
		[SLICE_LOCATION] = location_read, [SLICE_STACK] = stack_read,
	};

	return readers[tag](reader);
}

void slice_reader_free(struct slice_reader *reader)
{
	vector_free(&reader->texts);
	vector_free(&reader->tasks);
	vector_free(&reader->dsos);
	vector_free(&reader->functions);
	vector_free(&reader->locations);
	vector_free(&reader->stacks);
	vector_free(&reader->source);
}
