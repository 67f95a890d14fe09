#include "render/flame/page_stacks.h"

static void table_free(struct page_table *table)
{
	vector_free(&table->rows);
	id_map_free(&table->row_by_key);
}

/* Rows come in order of time, so only those of one slice need be remembered. */
static struct error *table_add(struct page_table *table, const struct flame *flame,
			       const struct page_row *added)
{
	uint64_t key = flame_row_key(flame, &added->row);

	if (added->row.slice != table->slice)
		id_map_clear(&table->row_by_key);
	table->slice = added->row.slice;
	uint32_t index = id_map_get(&table->row_by_key, key);
	if (index == NO_ID) {
		TRY(id_map_set(&table->row_by_key, key, (uint32_t)table->rows.count));
		return vector_push(&table->rows, *added);
	}
	weight_add(&table->rows.items[index].row.weight, added->row.weight);
	table->rows.items[index].variance += added->variance;
	return NULL;
}

/* Adds to each node the part of its event that its own rows are. */
static struct error *shares_add(const struct flame *flame, const struct flame_side *side,
				float *shares)
{
	AUTO_FREE struct weight *totals = calloc(flame->event_is_wait.count + 1, sizeof(*totals));

	TRY_ALLOCATE(totals);
	vector_each(row, &side->rows)
		weight_add(&totals[row->event], row->weight);
	vector_each(row, &side->rows)
		shares[row->node] +=
			(float)row->weight.period / (float)MAX(totals[row->event].period, 1);
	/* A range cuts such a wait, so it cannot be summed with others. */
	vector_each(wait, &side->waits)
		shares[wait->node] = 1;
	return NULL;
}

static enum frame_kind node_kind(const struct stack_tree *tree, uint32_t node)
{
	return tree->frames.items[trie_value(&tree->trie, node)].kind;
}

static bool is_merged(const struct page_stacks *stacks, uint32_t node)
{
	return stacks->nodes.items[stacks->node_of[node]].frame == stacks->flame->tree.frames.count;
}

static struct error *nodes_choose(struct page_stacks *stacks, const float *shares, double min_share)
{
	const struct stack_tree *tree = &stacks->flame->tree;
	AUTO_VECTOR VECTOR(uint32_t) merged_below = { 0 };

	TRY(vector_push(&stacks->nodes, (struct page_node){ .frame = NO_ID }));
	for (uint32_t node = 1; node < stack_tree_size(tree); node++) {
		uint32_t caller = trie_parent(&tree->trie, node), next = stacks->nodes.count;
		struct page_node made = { stacks->node_of[caller], trie_value(&tree->trie, node) };

		stacks->node_of[node] = is_merged(stacks, caller) ? made.parent : next;
		if (stacks->node_of[node] != next)
			continue;
		/* Inlined code stays with its function, whose Self it is. */
		if (shares[node] >= min_share || node_kind(tree, node) == FRAME_INLINED ||
		    node_kind(tree, node) == FRAME_HEADING) {
			if (node < tree->hottest.count && tree->hottest.items[node].weight > 0)
				made.place_plus_one = tree->hottest.items[node].place + 1;
			TRY(vector_push(&stacks->nodes, made));
			continue;
		}
		TRY(vector_extend(&merged_below, next));
		if (!merged_below.items[made.parent]) {
			merged_below.items[made.parent] = next;
			made.frame = (uint32_t)tree->frames.count;
			TRY(vector_push(&stacks->nodes, made));
		}
		stacks->node_of[node] = merged_below.items[made.parent];
	}
	return NULL;
}

/* `seen` is by frame, and holds `mark` for no frame yet. */
static struct error *merged_frames_add(struct page_stacks *stacks, struct page_table *tables,
				       struct page_row added, size_t *seen, size_t mark)
{
	const struct stack_tree *tree = &stacks->flame->tree;
	const struct page_node *nodes = stacks->nodes.items;
	uint32_t end = added.row.node, merged = stacks->node_of[end], host = end;

	while (node_kind(tree, host) == FRAME_INLINED)
		host = trie_parent(&tree->trie, host);
	added.row.node = trie_value(&tree->trie, host);
	TRY(table_add(&tables[PAGE_MERGED_SELF], stacks->flame, &added));

	for (uint32_t at = nodes[merged].parent; at != TRIE_ROOT; at = nodes[at].parent)
		seen[nodes[at].frame] = mark;
	for (uint32_t at = end; stacks->node_of[at] == merged; at = trie_parent(&tree->trie, at)) {
		added.row.node = trie_value(&tree->trie, at);
		if (seen[added.row.node] != mark)
			TRY(table_add(&tables[PAGE_MERGED_TOTAL], stacks->flame, &added));
		seen[added.row.node] = mark;
	}
	return NULL;
}

static struct error *side_add(struct page_stacks *stacks, enum side side)
{
	const struct flame *flame = stacks->flame;
	const struct flame_side *from = flame_side(flame, side);
	struct page_table *tables = stacks->tables[side];
	AUTO_FREE size_t *seen = calloc(flame->tree.frames.count + 1, sizeof(*seen));

	TRY_ALLOCATE(seen);
	for (size_t i = 0; i < from->rows.count; i++) {
		struct page_row added = { from->rows.items[i],
					  flame->compares ? from->variances.items[i] : 0 };
		bool merges = is_merged(stacks, added.row.node);

		if (merges)
			TRY(merged_frames_add(stacks, tables, added, seen, i + 1));
		if (merges && side == SIDE_AFTER)
			stacks->merged_samples += added.row.weight.samples;
		added.row.node = stacks->node_of[added.row.node];
		TRY(merges ? table_add(&tables[PAGE_STACKS], flame, &added) :
			     vector_push(&tables[PAGE_STACKS].rows, added));
	}
	return NULL;
}

struct error *page_stacks_fill(struct page_stacks *stacks, double min_share)
{
	const struct flame *flame = stacks->flame;
	size_t size = stack_tree_size(&flame->tree);
	AUTO_FREE float *shares = calloc(size, sizeof(*shares));

	TRY_ALLOCATE(shares);
	TRY_ALLOCATE(stacks->node_of = calloc(size, sizeof(*stacks->node_of)));
	if (min_share > 0) {
		TRY(shares_add(flame, &flame->subject, shares));
		TRY(shares_add(flame, &flame->base, shares));
		for (uint32_t node = (uint32_t)size - 1; node > TRIE_ROOT; node--)
			shares[trie_parent(&flame->tree.trie, node)] += shares[node];
	}
	TRY(nodes_choose(stacks, shares, min_share));
	TRY(side_add(stacks, SIDE_AFTER));
	return side_add(stacks, SIDE_BEFORE);
}

uint32_t page_stacks_slice_count(const struct page_stacks *stacks)
{
	return ((time_buckets_count(&stacks->flame->time_buckets) - 1) >> stacks->slice_shift) + 1;
}

/* A comparison has one slice, so only the subject has any to join. */
struct error *page_stacks_join_slices(struct page_stacks *stacks, uint32_t shift)
{
	stacks->slice_shift += shift;
	for (int kind = 0; kind < PAGE_TABLE_COUNT; kind++) {
		struct page_table *table = &stacks->tables[SIDE_AFTER][kind];
		CLEANUP(table_free) struct page_table finer = *table;

		*table = (struct page_table){ 0 };
		vector_each(each, &finer.rows) {
			each->row.slice >>= shift;
			TRY(table_add(table, stacks->flame, each));
		}
	}
	return NULL;
}

void page_stacks_free(struct page_stacks *stacks)
{
	vector_free(&stacks->nodes);
	free(stacks->node_of);
	for (int side = 0; side < SIDE_COUNT; side++) {
		for (int kind = 0; kind < PAGE_TABLE_COUNT; kind++)
			table_free(&stacks->tables[side][kind]);
	}
	*stacks = (struct page_stacks){ stacks->flame };
}
