/* Waits by their kind and by the function that is behind them. */
#include "analysis/why/parts.h"
#include "analysis/why/paths.h"

enum { MIN_CALLERS_PERCENT = 10 };

struct wait_site {
	struct path_tree callers, idle_callers;
	bool has_several_calls;
};

struct wait_sites {
	struct interner keys;
	VECTOR(struct wait_site) list; /* by the wait's place in the answer */
	struct id_map idle_threads; /* those that have been counted at a site */
};

static void wait_sites_free(struct wait_sites *sites)
{
	vector_each(site, &sites->list) {
		path_tree_free(&site->callers);
		path_tree_free(&site->idle_callers);
	}
	vector_free(&sites->list);
	interner_free(&sites->keys);
	id_map_free(&sites->idle_threads);
}

/* An address says nothing of a wait, and fdatasync() says much. */
static void call_note(const struct named_stacks *stacks, struct wait_site *site,
		      struct why_wait *wait)
{
	size_t caller = named_stacks_libc_caller(stacks);

	if (!stacks->frames.items[stacks->site].is_unnamed || !caller ||
	    stacks->frames.items[caller - 1].is_unnamed)
		return;
	const char *call = named_stacks_name(stacks, caller - 1);

	site->has_several_calls |= wait->call && wait->call != call;
	wait->call = site->has_several_calls ? NULL : call;
}

static struct error *wait_add(struct why *why, struct wait_sites *sites,
			      const struct tally_row *row)
{
	struct named_stacks *stacks = &why->stacks;
	uint32_t key[] = { stacks->frames.items[stacks->site].name, row->key.wait_kind }, id;
	bool is_gil = named_stacks_at_gil(stacks);

	/* Any line of Python may wait for the GIL, so its functions are only the callers. */
	if (is_gil)
		TRY(interner_add_text(&stacks->names, WHY_GIL, &key[0]));
	TRY(interner_add(&sites->keys, key, sizeof(key), &id));
	TRY(vector_extend(&why->answer.waits, (size_t)id + 1));
	TRY(vector_extend(&sites->list, (size_t)id + 1));

	struct why_wait *wait = &why->answer.waits.items[id];
	struct wait_site *site = &sites->list.items[id];
	bool is_idle = why->threads.items[row->key.thread]->is_idle;

	wait->function = interner_get(&stacks->names, key[0]);
	wait->kind = row->key.wait_kind;
	wait->estimated_time += row->estimated_time;
	if (!is_gil && wait->kind != WAIT_PAGE_FAULT)
		call_note(stacks, site, wait);
	TRY(distribution_merge(&wait->all, &row->waits));
	if (is_idle) {
		uint64_t pair = id_pair(id, row->key.thread);

		wait->idle_threads += id_map_get(&sites->idle_threads, pair) == NO_ID;
		TRY(id_map_set(&sites->idle_threads, pair, 0));
	} else {
		TRY(distribution_merge(&wait->busy, &row->waits));
	}
	return path_tree_add_callers(is_idle ? &site->idle_callers : &site->callers, TRIE_ROOT,
				     stacks, stacks->site + !is_gil, row->time);
}

static int wait_compare(const void *left, const void *right)
{
	const struct why_wait *a = left, *b = right;

	return COMPARE(b->all.total, a->all.total)	?:
		       strcmp(a->function, b->function) ?:
							  COMPARE(a->kind, b->kind);
}

struct error *why_find_waits(struct why *why)
{
	CLEANUP(wait_sites_free) struct wait_sites sites = { 0 };

	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_BLOCKED || !row->waits.count)
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		TRY(wait_add(why, &sites, row));
	}
	for (size_t i = 0; i < sites.list.count; i++) {
		struct why_wait *wait = &why->answer.waits.items[i];
		/* One stuck thread has its path, however many others wait in the same function. */
		uint64_t stuck = why->answer.duration / 2;

		TRY(path_tree_choose(&sites.list.items[i].callers, &why->stacks.names,
				     MIN(wait->busy.total / 100 * MIN_CALLERS_PERCENT, stuck), 0,
				     &wait->callers));
		TRY(path_tree_choose(&sites.list.items[i].idle_callers, &why->stacks.names, stuck,
				     0, &wait->idle_callers));
	}
	vector_sort(&why->answer.waits, wait_compare);
	return NULL;
}
