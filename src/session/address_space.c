#include "session/address_space.h"

#include "base/hash.h"

struct address_space_node {
	struct mapping mapping;
	struct address_space_node *left, *right;
	uint32_t priority;
	uint32_t references;
};

/*
 * A function that takes a tree consumes one reference to it, and returns a tree with one reference.
 */
struct edit {
	bool failed;
};

struct halves {
	struct address_space_node *low, *high;
};

static struct address_space_node *node_share(struct address_space_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void node_release(struct address_space_node *node)
{
	while (node && --node->references == 0) {
		struct address_space_node *right = node->right;

		node_release(node->left);
		free(node);
		node = right;
	}
}

static struct address_space_node *node_new(struct edit *edit, struct mapping mapping)
{
	struct address_space_node *node = malloc(sizeof(*node));

	edit->failed |= !node;
	if (node)
		*node = (struct address_space_node){
			mapping, .priority = (uint32_t)hash_word(hash_seed(), mapping.start),
			.references = 1
		};
	return node;
}

/* Returns a node that may be written: the same node, unless it is shared. */
static struct address_space_node *node_own(struct edit *edit, struct address_space_node *node)
{
	if (!node || node->references == 1)
		return node;
	struct address_space_node *copy = node_new(edit, node->mapping);
	if (copy) {
		copy->left = node_share(node->left);
		copy->right = node_share(node->right);
	}
	node->references--;
	return copy;
}

/* Splits the tree by the mappings' start addresses. */
static struct halves tree_split(struct edit *edit, struct address_space_node *tree,
				uint64_t address)
{
	struct halves halves = { 0 };
	struct address_space_node **low = &halves.low, **high = &halves.high;

	while ((tree = node_own(edit, tree))) {
		if (tree->mapping.start < address) {
			*low = tree;
			low = &tree->right;
			tree = tree->right;
		} else {
			*high = tree;
			high = &tree->left;
			tree = tree->left;
		}
	}
	*low = *high = NULL;
	return halves;
}

static struct address_space_node *tree_join(struct edit *edit, struct address_space_node *low,
					    struct address_space_node *high)
{
	if (!low || !high)
		return low ? low : high;
	bool low_on_top = low->priority > high->priority;
	struct address_space_node *top = node_own(edit, low_on_top ? low : high);
	if (!top)
		return low_on_top ? high : low;
	if (low_on_top)
		top->right = tree_join(edit, top->right, high);
	else
		top->left = tree_join(edit, low, top->left);
	return top;
}

/* Whether the mapping would change the meaning of an address that is already mapped. */
static bool tree_contradicts(const struct address_space_node *node, const struct mapping *mapping)
{
	while (node && (node->mapping.end <= mapping->start || node->mapping.start >= mapping->end))
		node = node->mapping.end <= mapping->start ? node->right : node->left;
	return node &&
	       (node->mapping.dso != mapping->dso || node->mapping.bias != mapping->bias ||
		tree_contradicts(node->left, mapping) || tree_contradicts(node->right, mapping));
}

static struct address_space_node *tree_append(struct edit *edit, struct address_space_node *tree,
					      struct mapping mapping)
{
	return mapping.start < mapping.end ? tree_join(edit, tree, node_new(edit, mapping)) : tree;
}

struct error *address_space_map(struct address_space *space, struct mapping mapping,
				uint32_t *lineages)
{
	if (mapping.start >= mapping.end)
		return NULL;
	const struct mapping *first = address_space_find(space, mapping.start);
	const struct mapping *last = address_space_find(space, mapping.end - 1);
	struct mapping before = first ? *first : mapping, after = last ? *last : mapping;
	struct edit edit = { 0 };

	if (tree_contradicts(space->root, &mapping))
		space->lineage = ++*lineages;
	space->version++;

	/* Remove every mapping that the new one overlaps, and put back the parts that stick out. */
	struct halves outer = tree_split(&edit, space->root, before.start);
	struct halves inner = tree_split(&edit, outer.high, mapping.end);
	node_release(inner.low);
	before.end = mapping.start;
	after.start = mapping.end;
	struct address_space_node *low = tree_append(&edit, outer.low, before);
	low = tree_append(&edit, tree_append(&edit, low, mapping), after);
	space->root = tree_join(&edit, low, inner.high);
	return edit.failed ? error_no_memory() : NULL;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	const struct address_space_node *node = space->root;

	while (node && (address < node->mapping.start || address >= node->mapping.end))
		node = address < node->mapping.start ? node->left : node->right;
	return node ? &node->mapping : NULL;
}

const struct mapping *address_space_next(const struct address_space *space, uint64_t address)
{
	const struct mapping *next = NULL;

	for (const struct address_space_node *node = space->root; node;) {
		next = node->mapping.end > address ? &node->mapping : next;
		node = node->mapping.end > address ? node->left : node->right;
	}
	return next;
}

struct address_space address_space_share(const struct address_space *space)
{
	node_share(space->root);
	return *space;
}

void address_space_release(struct address_space *space)
{
	node_release(space->root);
	space->root = NULL;
}
