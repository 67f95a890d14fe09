#include "render/export/folded.h"

#include "analysis/stack_tree.h"

struct folding {
	const struct profile *profile;
	const struct folded_options *options;
	struct stack_tree tree;
	struct id_map root_by_context; /* by event and task */
	VECTOR(struct weight) own; /* by node */
	VECTOR(uint32_t) path; /* frames, innermost first */
};

static void folding_free(struct folding *folding)
{
	stack_tree_free(&folding->tree);
	id_map_free(&folding->root_by_context);
	vector_free(&folding->own);
	vector_free(&folding->path);
}

static struct error *root_of(struct folding *folding, const struct profile_row *row, uint32_t *root)
{
	const struct session *session = folding->profile->session;
	const struct event_sums *events = folding->options->events;
	uint32_t position = event_sums_position(events, row->event);
	uint64_t context = id_pair(position, row->task);

	*root = id_map_get(&folding->root_by_context, context);
	if (*root != NO_ID)
		return NULL;
	*root = TRIE_ROOT;
	if (events->list.count > 1)
		TRY(stack_tree_heading(&folding->tree, *root, events->list.items[position].name,
				       root));
	TRY(stack_tree_heading(&folding->tree, *root, session->tasks.items[row->task]->name, root));
	return id_map_set(&folding->root_by_context, context, *root);
}

static struct error *rows_fold(struct folding *folding)
{
	AUTO(tree_merge_close) struct tree_merge *tree_merge = NULL;

	TRY(tree_merge_open(&folding->tree, folding->profile, &tree_merge));
	vector_each(row, &folding->profile->rows) {
		uint32_t node;

		if (event_sums_position(folding->options->events, row->event) == NO_ID)
			continue;
		TRY(root_of(folding, row, &node));
		TRY(tree_merge_stack(tree_merge, node, row->stack, &node));
		TRY(vector_extend(&folding->own, (size_t)node + 1));
		weight_add(&folding->own.items[node], row->weight);
	}
	return NULL;
}

static struct error *line_write(struct folding *folding, uint32_t node, struct output *output)
{
	const struct trie *trie = &folding->tree.trie;
	struct weight weight = folding->own.items[node];

	for (; node != TRIE_ROOT; node = trie_parent(trie, node))
		TRY(vector_push(&folding->path, trie_value(trie, node)));
	while (folding->path.count > 0) {
		struct bytes name =
			stack_tree_name(&folding->tree, folding->path.items[--folding->path.count]);

		output_bytes(output, name.data, name.size);
		output_char(output, folding->path.count > 0 ? ';' : ' ');
	}
	output_decimal(output, folding->options->by_period ? weight.period : weight.samples, 0);
	output_char(output, '\n');
	return NULL;
}

struct error *folded_write(const struct profile *profile, const struct folded_options *options,
			   struct output *output)
{
	CLEANUP(folding_free)
	struct folding folding = { profile, options,
				   .tree = { .inlines = options->inlines, .folded = true } };

	TRY(rows_fold(&folding));
	for (uint32_t node = 0; node < folding.own.count && !output->failure; node++) {
		if (folding.own.items[node].samples > 0)
			TRY(line_write(&folding, node, output));
	}
	return NULL;
}
