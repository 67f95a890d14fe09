#include "base/trie.h"

#include "base/id_map.h"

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

static struct error *trie_grow(struct trie *trie)
{
	size_t size = trie->slots ? (trie->mask + 1) * 2 : 64;

	if (size > NO_ID)
		return error_no_memory();
	if (trie->nodes.count == 0)
		TRY(vector_push(&trie->nodes, (struct trie_node){ NO_ID, NO_ID }));
	uint32_t *slots = calloc(size, sizeof(*slots));
	TRY_ALLOCATE(slots);
	free(trie->slots);
	trie->slots = slots;
	trie->mask = size - 1;
	trie->seed = hash_seed();
	/* The nodes are all different, so each takes the first free slot without a comparison. */
	for (uint32_t node = 1; node < trie->nodes.count; node++) {
		size_t at = hash_word(trie->seed,
				      id_pair(trie_parent(trie, node), trie_value(trie, node)));

		while (slots[at & trie->mask] != TRIE_ROOT)
			at++;
		slots[at & trie->mask] = node;
	}
	return NULL;
}

struct error *trie_child(struct trie *trie, uint32_t parent, uint32_t value, uint32_t *child)
{
	if (UNLIKELY(trie->nodes.count * 2 >= trie->mask))
		TRY(trie_grow(trie));
	uint32_t *slot = trie_probe(trie, parent, value);
	if (*slot == TRIE_ROOT) {
		TRY(vector_push(&trie->nodes, (struct trie_node){ parent, value }));
		*slot = (uint32_t)trie->nodes.count - 1;
	}
	*child = *slot;
	return NULL;
}

uint32_t trie_find(const struct trie *trie, uint32_t parent, uint32_t value)
{
	uint32_t node = trie->slots ? *trie_probe(trie, parent, value) : TRIE_ROOT;

	return node == TRIE_ROOT ? NO_ID : node;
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
