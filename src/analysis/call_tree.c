/*
 * A node of the tree is a bundle of strands, each of which is at a node of the histogram's paths.
 * To expand it, every strand takes a step and is offered to the child that has its new label.
 */
#include "analysis/call_tree.h"

struct strand {
	uint32_t node;
	/* Toward the callees only. */
	bool own; /* it carries the entry's own samples below the node, or else all the others */
	uint32_t first_leaf, end_leaf; /* the entry's leaves below the node */
	struct weight weight;
};

/* The entry's leaves in preorder, so that those below a node are a range. */
struct own_leaf {
	uint32_t node;
	struct weight before; /* the sum of the earlier ones; an extra leaf holds that of all */
};

struct candidate {
	const struct frame_key *frame_key;
	struct call_node node;
};

struct call_tree_scratch {
	VECTOR(struct own_leaf) leaves;
	VECTOR(struct strand) offers;
	VECTOR(struct candidate) candidates;
	VECTOR(uint32_t) candidate_of_label; /* stale unless that candidate has the label */
	VECTOR(uint32_t) visits;
};

static const struct path_node *path_at(const struct call_tree *tree, uint32_t node)
{
	return &tree->histogram->nodes.items[node];
}

/* The first of the leaves in the range that is at `node` or after it. */
static uint32_t leaf_search(const struct call_tree *tree, uint32_t low, uint32_t high,
			    uint32_t node)
{
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (tree->scratch->leaves.items[middle].node < node)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct weight leaves_weight(const struct call_tree *tree, uint32_t first, uint32_t end)
{
	const struct own_leaf *leaves = tree->scratch->leaves.items;

	return weight_less(leaves[end].before, leaves[first].before);
}

static uint32_t leaf_count(const struct call_tree *tree)
{
	return (uint32_t)tree->scratch->leaves.count - 1;
}

/* A strand for the node's subtree, whose leaves are somewhere in the range. */
static struct strand strand_at(const struct call_tree *tree, uint32_t node, bool own,
			       uint32_t first_leaf, uint32_t end_leaf)
{
	struct strand strand = { .node = node, .own = own };

	strand.first_leaf = leaf_search(tree, first_leaf, end_leaf, node);
	strand.end_leaf = leaf_search(tree, strand.first_leaf, end_leaf, path_at(tree, node)->end);
	strand.weight = leaves_weight(tree, strand.first_leaf, strand.end_leaf);
	if (!own)
		strand.weight = weight_less(path_at(tree, node)->weight, strand.weight);
	return strand;
}

static struct error *offer(struct call_tree *tree, struct strand strand)
{
	if (strand.weight.samples == 0 || path_at(tree, strand.node)->parent == NO_ID)
		return NULL;
	return vector_push(&tree->scratch->offers, strand);
}

static struct error *offer_to_caller(struct call_tree *tree, const struct strand *strand)
{
	struct call_tree_scratch *scratch = tree->scratch;
	uint32_t parent = path_at(tree, strand->node)->parent;

	if (scratch->offers.count == 0 || vector_last(&scratch->offers)->node != parent)
		return offer(tree, (struct strand){ .node = parent, .weight = strand->weight });
	weight_add(&vector_last(&scratch->offers)->weight, strand->weight);
	return NULL;
}

static struct error *offer_to_callees(struct call_tree *tree, const struct strand *strand)
{
	uint32_t end = path_at(tree, strand->node)->end;

	for (uint32_t child = strand->node + 1; child < end; child = path_at(tree, child)->end)
		TRY(offer(tree,
			  strand_at(tree, child, false, strand->first_leaf, strand->end_leaf)));
	return NULL;
}

/* Climbs from the leaves, since a root can have a million children that hold none of them. */
static struct error *offer_toward_leaves(struct call_tree *tree, const struct strand *strand)
{
	uint32_t next = leaf_search(tree, strand->first_leaf, strand->end_leaf, strand->node + 1);

	while (next < strand->end_leaf) {
		uint32_t child = tree->scratch->leaves.items[next].node;

		if (child < path_at(tree, strand->node + 1)->end)
			child = strand->node + 1;
		while (path_at(tree, child)->parent != strand->node)
			child = path_at(tree, child)->parent;
		struct strand part = strand_at(tree, child, true, next, strand->end_leaf);
		TRY(offer(tree, part));
		next = part.end_leaf;
	}
	return NULL;
}

static struct error *strand_step(struct call_tree *tree, const struct strand *strand)
{
	if (tree->options.direction == TOWARD_CALLERS)
		return offer_to_caller(tree, strand);
	return strand->own ? offer_toward_leaves(tree, strand) : offer_to_callees(tree, strand);
}

static struct call_node *candidate_find(const struct call_tree_scratch *scratch, uint32_t label)
{
	uint32_t index = scratch->candidate_of_label.items[label];

	if (index >= scratch->candidates.count ||
	    scratch->candidates.items[index].node.label != label)
		return NULL;
	return &scratch->candidates.items[index].node;
}

static struct error *candidates_gather(struct call_tree *tree, uint32_t parent)
{
	struct call_tree_scratch *scratch = tree->scratch;

	scratch->candidates.count = 0;
	vector_each(strand, &scratch->offers) {
		uint32_t label = path_at(tree, strand->node)->label;
		struct call_node *node = candidate_find(scratch, label);

		if (!node) {
			scratch->candidate_of_label.items[label] =
				(uint32_t)scratch->candidates.count;
			TRY(vector_push(
				&scratch->candidates,
				(struct candidate){ &tree->histogram->frame_keys->list.items[label],
						    { .parent = parent, .label = label } }));
			node = &vector_last(&scratch->candidates)->node;
		}
		weight_add(&node->weight, strand->weight);
		node->strand_count++;
		weight_add(&tree->nodes.items[parent].onward, strand->weight);
	}
	return NULL;
}

/* Equal weights go by falling address, as in perf. */
static int candidate_compare(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->node.weight.period != b->node.weight.period)
		return COMPARE(b->node.weight.period, a->node.weight.period);
	if (a->frame_key->location.dso != b->frame_key->location.dso)
		return COMPARE(b->frame_key->location.dso->id, a->frame_key->location.dso->id);
	if (a->frame_key->location.offset != b->frame_key->location.offset)
		return COMPARE(b->frame_key->location.offset, a->frame_key->location.offset);
	return COMPARE(a->node.label, b->node.label);
}

static void candidates_choose(struct call_tree *tree, struct weight onward)
{
	struct call_tree_scratch *scratch = tree->scratch;
	uint64_t share = (uint64_t)((long double)onward.period * tree->options.min_share);
	uint64_t min = MAX(tree->options.min_period, share);
	size_t kept = 0;

	vector_each(candidate, &scratch->candidates) {
		if (candidate->node.weight.period >= min)
			scratch->candidates.items[kept++] = *candidate;
	}
	scratch->candidates.count = kept;
	vector_sort(&scratch->candidates, candidate_compare);
	for (uint32_t i = 0; i < kept; i++)
		scratch->candidate_of_label.items[scratch->candidates.items[i].node.label] = i;
}

/* Turns the offers into the children of the node. */
static struct error *offers_accept(struct call_tree *tree, uint32_t parent)
{
	struct call_tree_scratch *scratch = tree->scratch;
	uint32_t first = (uint32_t)tree->nodes.count;

	TRY(candidates_gather(tree, parent));
	candidates_choose(tree, tree->nodes.items[parent].onward);
	vector_each(candidate, &scratch->candidates) {
		TRY(vector_push(&tree->nodes, candidate->node));
		struct call_node *child = vector_last(&tree->nodes);
		child->strands = malloc(child->strand_count * sizeof(*child->strands));
		child->strand_count = 0;
		TRY_ALLOCATE(child->strands);
	}
	vector_each(strand, &scratch->offers) {
		uint32_t label = path_at(tree, strand->node)->label;

		if (!candidate_find(scratch, label))
			continue;
		struct call_node *child =
			&tree->nodes.items[first + scratch->candidate_of_label.items[label]];
		child->strands[child->strand_count++] = *strand;
	}
	tree->nodes.items[parent].first_child = first;
	tree->nodes.items[parent].child_count = (uint32_t)scratch->candidates.count;
	return NULL;
}

struct error *call_tree_expand(struct call_tree *tree, uint32_t node)
{
	AUTO_FREE struct strand *strands = TAKE(tree->nodes.items[node].strands);

	if (!strands)
		return NULL;
	tree->scratch->offers.count = 0;
	for (uint32_t i = 0; i < tree->nodes.items[node].strand_count; i++)
		TRY(strand_step(tree, &strands[i]));
	return offers_accept(tree, node);
}

static int own_leaf_compare(const void *left, const void *right)
{
	const struct own_leaf *a = left, *b = right;

	return COMPARE(a->node, b->node);
}

static struct error *leaves_collect(struct call_tree *tree, const struct hist_entry *entry)
{
	struct call_tree_scratch *scratch = tree->scratch;
	const struct leaf_path *leaves = tree->histogram->leaves.items;
	struct weight sum = { 0 };

	scratch->leaves.count = 0;
	for (uint32_t id = entry->last_leaf; id != NO_ID; id = leaves[id].earlier_leaf)
		TRY(vector_push(&scratch->leaves,
				(struct own_leaf){ leaves[id].node, leaves[id].weight }));
	vector_sort(&scratch->leaves, own_leaf_compare);
	TRY(vector_push(&scratch->leaves, (struct own_leaf){ .node = NO_ID }));
	vector_each(leaf, &scratch->leaves) {
		struct weight weight = leaf->before;

		leaf->before = sum;
		weight_add(&sum, weight);
	}
	return NULL;
}

/* Leaves the entry's nodes in reverse preorder, so that they are popped in preorder. */
static struct error *visits_collect(struct call_tree *tree, const struct hist_entry *entry)
{
	tree->scratch->visits.count = 0;
	for (uint32_t node = entry->last_visit; node != NO_ID;
	     node = path_at(tree, node)->earlier_visit)
		TRY(vector_push(&tree->scratch->visits, node));
	return NULL;
}

static struct error *start_toward_callees(struct call_tree *tree)
{
	struct call_tree_scratch *scratch = tree->scratch;
	uint32_t leaves = leaf_count(tree), open_until = 0;

	while (scratch->visits.count > 0) {
		uint32_t node = scratch->visits.items[--scratch->visits.count];

		if (node < open_until)
			continue;
		open_until = path_at(tree, node)->end;
		TRY(offer(tree, strand_at(tree, node, false, 0, leaves)));
	}
	if (leaves == 0)
		return NULL;
	uint32_t root = scratch->leaves.items[0].node;
	while (path_at(tree, root)->parent != NO_ID)
		root = path_at(tree, root)->parent;
	struct strand own = strand_at(tree, root, true, 0, leaves);
	return offer_toward_leaves(tree, &own);
}

/* A call of the entry gives up the samples that pass through another one further in. */
static struct error *start_toward_callers(struct call_tree *tree)
{
	struct call_tree_scratch *scratch = tree->scratch;
	AUTO_VECTOR VECTOR(struct strand) inner = { 0 }; /* not inside any visit seen so far */

	vector_each(node, &scratch->visits) {
		struct strand whole = strand_at(tree, *node, false, 0, leaf_count(tree));
		struct strand rest = whole;

		while (inner.count > 0 && vector_last(&inner)->node < path_at(tree, *node)->end)
			rest.weight = weight_less(rest.weight, inner.items[--inner.count].weight);
		TRY(vector_push(&inner, whole));
		TRY(offer(tree, rest));
	}
	for (uint32_t i = 0; i < leaf_count(tree); i++)
		TRY(offer(tree, (struct strand){ .node = scratch->leaves.items[i].node,
						 .weight = leaves_weight(tree, i, i + 1) }));
	return NULL;
}

static void nodes_clear(struct call_tree *tree)
{
	vector_each(node, &tree->nodes)
		free(node->strands);
	tree->nodes.count = 0;
}

struct error *call_tree_start(struct call_tree *tree, uint32_t entry)
{
	const struct histogram *histogram = tree->histogram;
	struct weight total = histogram_counts(histogram, entry, 0)->total;

	nodes_clear(tree);
	TRY(vector_push(&tree->nodes, (struct call_node){ NO_ID, NO_ID, total }));
	if (total.period < tree->options.min_period)
		return NULL;
	if (!tree->scratch)
		tree->scratch = calloc(1, sizeof(*tree->scratch));
	TRY_ALLOCATE(tree->scratch);
	TRY(vector_extend(&tree->scratch->candidate_of_label, histogram->frame_keys->list.count));
	tree->scratch->offers.count = 0;
	TRY(leaves_collect(tree, &histogram->entries.items[entry]));
	TRY(visits_collect(tree, &histogram->entries.items[entry]));
	TRY(tree->options.direction == TOWARD_CALLEES ? start_toward_callees(tree) :
							start_toward_callers(tree));
	return offers_accept(tree, CALL_TREE_ROOT);
}

void call_tree_free(struct call_tree *tree)
{
	struct call_tree_scratch *scratch = TAKE(tree->scratch);

	nodes_clear(tree);
	vector_free(&tree->nodes);
	if (!scratch)
		return;
	vector_free(&scratch->leaves);
	vector_free(&scratch->offers);
	vector_free(&scratch->candidates);
	vector_free(&scratch->candidate_of_label);
	vector_free(&scratch->visits);
	free(scratch);
}
