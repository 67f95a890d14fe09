#include "render/flame/layout.h"

struct node_state {
	struct weight weight, base; /* of the subtree */
	double variance;
	uint64_t span; /* the larger of each stack's two periods, summed over the subtree */
	double next_start; /* of a child */
	uint32_t depth;
};

struct workings {
	const struct flame *flame;
	const struct trie *trie; /* the flame's, or `inverse` */
	struct trie inverse;
	VECTOR(uint32_t) inverse_of; /* by the flame's node; TRIE_ROOT until it is known */
	VECTOR(struct node_state) nodes;
};

static void workings_free(struct workings *workings)
{
	trie_free(&workings->inverse);
	vector_free(&workings->inverse_of);
	vector_free(&workings->nodes);
}

static struct error *node_invert(struct workings *workings, uint32_t *node)
{
	const struct trie *trie = &workings->flame->tree.trie;

	TRY(vector_extend(&workings->inverse_of, trie->nodes.count));
	uint32_t *inverse = &workings->inverse_of.items[*node];
	for (uint32_t at = *inverse ? TRIE_ROOT : *node; at != TRIE_ROOT;
	     at = trie_parent(trie, at))
		TRY(trie_child(&workings->inverse, *inverse, trie_value(trie, at), inverse));
	*node = *inverse;
	return NULL;
}

static struct error *side_add(struct workings *workings, const struct flame_side *side)
{
	vector_each(row, &side->rows) {
		uint32_t node = row->node;

		if (!flame_measure_has(workings->flame->measures.items, row->event))
			continue;
		if (workings->flame->inverted)
			TRY(node_invert(workings, &node));
		TRY(vector_extend(&workings->nodes, (size_t)node + 1));
		struct node_state *state = &workings->nodes.items[node];
		weight_add(side == &workings->flame->base ? &state->base : &state->weight,
			   row->weight);
		if (workings->flame->compares)
			state->variance += side->variances.items[row - side->rows.items];
	}
	return NULL;
}

static struct error *nodes_weigh(struct workings *workings)
{
	TRY(vector_extend(&workings->nodes, 1));
	TRY(side_add(workings, &workings->flame->subject));
	TRY(side_add(workings, &workings->flame->base));
	struct node_state *nodes = workings->nodes.items;
	vector_each(node, &workings->nodes)
		node->span = MAX(node->weight.period, node->base.period);
	for (uint32_t node = (uint32_t)workings->nodes.count - 1; node > TRIE_ROOT; node--) {
		struct node_state *parent = &nodes[trie_parent(workings->trie, node)];

		weight_add(&parent->weight, nodes[node].weight);
		weight_add(&parent->base, nodes[node].base);
		parent->variance += nodes[node].variance;
		parent->span += nodes[node].span;
	}
	return NULL;
}

/* A parent's number is below its children's, so this order places it before them. */
static int box_compare(const void *left, const void *right)
{
	const struct flame_box *a = left, *b = right;

	if (a->parent != b->parent)
		return COMPARE(a->parent + 1, b->parent + 1);
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->frame, b->frame);
}

static struct error *boxes_collect(struct flame_layout *layout, const struct workings *workings,
				   double min_width)
{
	const struct node_state *nodes = workings->nodes.items;

	TRY(vector_push(&layout->boxes,
			(struct flame_box){ TRIE_ROOT, NO_ID, NO_ID, "all", .width = 1,
					    nodes[TRIE_ROOT].weight, nodes[TRIE_ROOT].base,
					    nodes[TRIE_ROOT].variance }));
	for (uint32_t node = 1; node < workings->nodes.count; node++) {
		struct flame_box box = { node,
					 trie_parent(workings->trie, node),
					 trie_value(workings->trie, node),
					 .weight = nodes[node].weight,
					 .base = nodes[node].base,
					 .variance = nodes[node].variance };

		box.width = (double)nodes[node].span / (double)MAX(nodes[TRIE_ROOT].span, 1);
		if (box.width < min_width)
			continue;
		box.name = (const char *)stack_tree_name(&workings->flame->tree, box.frame).data;
		TRY(vector_push(&layout->boxes, box));
	}
	vector_sort(&layout->boxes, box_compare);
	return NULL;
}

struct error *flame_layout_make(struct flame_layout *layout, const struct flame *flame,
				double min_width)
{
	CLEANUP(workings_free) struct workings workings = { flame, &flame->tree.trie };

	if (flame->inverted)
		workings.trie = &workings.inverse;
	TRY(nodes_weigh(&workings));
	TRY(boxes_collect(layout, &workings, min_width));
	for (size_t i = 1; i < layout->boxes.count; i++) {
		struct flame_box *box = &layout->boxes.items[i];
		struct node_state *parent = &workings.nodes.items[box->parent];
		struct node_state *own = &workings.nodes.items[box->node];

		box->start = own->next_start = parent->next_start;
		box->depth = own->depth = parent->depth + 1;
		parent->next_start += box->width;
		layout->depth = MAX(layout->depth, box->depth);
	}
	return NULL;
}

void flame_layout_free(struct flame_layout *layout)
{
	vector_free(&layout->boxes);
}
