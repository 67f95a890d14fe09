/* Flattens a thread's nesting into rows. */
#include "api/regions.h"

/* The trie, linked so that it can be walked depth first. 0 is none, since the root is no child. */
struct links {
	uint32_t first_child, next_sibling;
};

/* Adds the whole row or nothing, so that `counts` stays in step with `list`. */
static struct error *row_add(struct region_rows *rows, struct tacho_regions *regions,
			     const struct region_thread *thread, uint32_t node, uint32_t depth)
{
	const struct region_total *total = &thread->totals.items[node];
	const char *name = interner_get(&thread->names, trie_value(&thread->nesting, node));
	size_t events = regions->event_count;
	uint32_t name_id;

	TRY(interner_add_text(&regions->names, name, &name_id));
	TRY(vector_reserve(&rows->counts, rows->counts.count + events));
	TRY(vector_push(&rows->list, (struct region_row){ interner_get(&regions->names, name_id),
							  total->calls, total->elapsed, depth }));
	for (size_t event = 0; event < events; event++)
		rows->counts.items[rows->counts.count++] =
			thread->counts.items[node * events + event].total;
	return NULL;
}

static struct error *nesting_walk(struct region_rows *rows, struct tacho_regions *regions,
				  const struct region_thread *thread)
{
	AUTO_FREE struct links *links = calloc(thread->totals.count + 1, sizeof(*links));
	uint32_t depth = 0;

	TRY_ALLOCATE(links);
	for (uint32_t node = (uint32_t)thread->totals.count; node-- > 1;) {
		struct links *parent = &links[trie_parent(&thread->nesting, node)];

		links[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
	for (uint32_t node = links[TRIE_ROOT].first_child; node;) {
		TRY(row_add(rows, regions, thread, node, depth));
		if (links[node].first_child) {
			node = links[node].first_child;
			depth++;
			continue;
		}
		for (; node != TRIE_ROOT && !links[node].next_sibling; depth--)
			node = trie_parent(&thread->nesting, node);
		node = links[node].next_sibling;
	}
	return NULL;
}

struct error *region_rows_add(struct region_rows *rows, struct tacho_regions *regions,
			      struct region_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	struct error *error = nesting_walk(rows, regions, thread);
	pthread_mutex_unlock(&thread->lock);
	return error;
}

void region_rows_free(struct region_rows *rows)
{
	vector_free(&rows->list);
	vector_free(&rows->counts);
}
