#include "base/trie.h"

#include "base/id_map.h"
#include "base/memory.h"

static uint32_t *trie_probe(const struct trie *trie, uint32_t parent, uint32_t value)
{
	for (size_t at = hash_word(trie->seed, id_pair(parent, value));; at++) {
		uint32_t *slot = &trie->slots[at & trie->mask];

		if (*slot == TRIE_ROOT)
			return slot;
		if (trie_parent(trie, *slot) == parent && trie_value(trie, *slot) == value)
			return slot;
	}
}

/*
 * A new sequence adds a run of nodes, each the child of the one before. Such a child is found at
 * its parent's index + 1, so only the first of a run is hashed, which saves memory and cache
 * misses.
 */
static bool is_next_node(const struct trie *trie, uint32_t parent, uint32_t value)
{
	return parent + 1 < trie->nodes.count && trie_parent(trie, parent + 1) == parent &&
	       trie_value(trie, parent + 1) == value;
}

static struct error *trie_grow(struct trie *trie)
{
	size_t size = trie->slots ? (trie->mask + 1) * 2 : 64;

	if (trie->nodes.count == 0)
		TRY(vector_push(&trie->nodes, (struct trie_node){ NO_ID, NO_ID }));
	uint32_t *slots = memory_for_table(size, sizeof(*slots));
	TRY_ALLOCATE(slots);
	free(trie->slots);
	trie->slots = slots;
	trie->mask = size - 1;
	trie->seed = hash_seed();
	/* The nodes are all different, so each takes the first free slot without a comparison. */
	for (uint32_t node = 1; node < trie->nodes.count; node++) {
		if (trie_parent(trie, node) == node - 1)
			continue;
		size_t at = hash_word(trie->seed,
				      id_pair(trie_parent(trie, node), trie_value(trie, node)));
		while (slots[at & trie->mask] != TRIE_ROOT)
			at++;
		slots[at & trie->mask] = node;
	}
	return NULL;
}

static struct error *trie_append(struct trie *trie, uint32_t parent, uint32_t value,
				 uint32_t *child)
{
	if (trie->nodes.count == NO_ID)
		return error_no_memory();
	*child = (uint32_t)trie->nodes.count;
	return vector_push(&trie->nodes, (struct trie_node){ parent, value });
}

struct error *trie_child(struct trie *trie, uint32_t parent, uint32_t value, uint32_t *child)
{
	if (is_next_node(trie, parent, value)) {
		*child = parent + 1;
		return NULL;
	}
	if (UNLIKELY(trie->hashed * 2 >= trie->mask))
		TRY(trie_grow(trie));
	if (parent + 1 == trie->nodes.count)
		return trie_append(trie, parent, value, child);
	uint32_t *slot = trie_probe(trie, parent, value);
	if (*slot == TRIE_ROOT) {
		TRY(trie_append(trie, parent, value, child));
		*slot = *child;
		trie->hashed++;
	}
	*child = *slot;
	return NULL;
}

/* Takes the steps that need no search, and gives the first slot of the next one; or NULL. */
static const uint32_t *path_run(const struct trie *trie, struct trie_path *path)
{
	for (uint32_t node = trie_path_node(path); path->known < path->length;) {
		struct trie_step *step = &path->steps[path->known];

		if (!is_next_node(trie, node, step->value))
			return &trie->slots[hash_word(trie->seed, id_pair(node, step->value)) &
					    trie->mask];
		step->node = ++node;
		path->known++;
	}
	return NULL;
}

void trie_follow(const struct trie *trie, struct trie_path *paths, size_t count)
{
	struct search {
		struct trie_path *path;
		const uint32_t *slot;
	} searches[TRIE_MAX_PATHS];

	for (size_t i = 0; i < count; i++)
		searches[i].path = &paths[i];
	while (trie->slots && count > 0) {
		size_t open = 0;

		for (size_t i = 0; i < count; i++) {
			searches[open] = (struct search){ searches[i].path,
							  path_run(trie, searches[i].path) };
			if (searches[open].slot)
				__builtin_prefetch(searches[open++].slot);
		}
		for (size_t i = 0; i < open; i++)
			__builtin_prefetch(&trie->nodes.items[*searches[i].slot]);
		count = 0;
		for (size_t i = 0; i < open; i++) {
			struct trie_path *path = searches[i].path;
			struct trie_step *step = &path->steps[path->known];

			step->node = *trie_probe(trie, trie_path_node(path), step->value);
			if (step->node == TRIE_ROOT)
				continue;
			path->known++;
			searches[count++].path = path;
		}
	}
}

void trie_seal(struct trie *trie)
{
	free(TAKE(trie->slots));
}

void trie_free(struct trie *trie)
{
	vector_free(&trie->nodes);
	free(trie->slots);
	*trie = (struct trie){ 0 };
}
