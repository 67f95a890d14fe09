/* The count stage. */
#include "analysis/profile.h"

/* Tasks whose ids differ by this share their memory of the last stack. */
enum { RECENT_STACKS = 16 };

/* A thread's next stack mostly begins as its last one did, and that part needs no search. */
struct recent_stack {
	VECTOR(struct trie_node) path; /* outermost first; `parent` holds the node itself */
};

struct profile_index {
	struct recent_stack recent[RECENT_STACKS];
	struct id_map row_by_hash; /* a row whose hash is taken has the next free key */
	uint64_t seed;
};

static struct error *index_open(struct profile *profile)
{
	if (LIKELY(profile->index))
		return NULL;
	TRY_ALLOCATE(profile->index = calloc(1, sizeof(*profile->index)));
	profile->index->seed = hash_seed();
	return NULL;
}

static struct error *stack_intern(struct profile *profile, const struct item *item, uint32_t *stack)
{
	struct recent_stack *recent = &profile->index->recent[item->task->id % RECENT_STACKS];
	const struct frame *outermost = &item->frames[item->frame_count - 1];
	size_t depth = 0, shared = MIN(recent->path.count, item->frame_count);

	TRY(vector_reserve(&recent->path, item->frame_count));
	struct trie_node *path = recent->path.items;
	while (depth < shared && path[depth].value == (outermost - depth)->location->id)
		depth++;
	*stack = depth ? path[depth - 1].parent : TRIE_ROOT;
	for (recent->path.count = depth; depth < item->frame_count; recent->path.count = ++depth) {
		uint32_t location = (outermost - depth)->location->id;

		TRY(trie_child(&profile->stacks, *stack, location, stack));
		path[depth] = (struct trie_node){ *stack, location };
	}
	return NULL;
}

static bool row_matches(const struct profile_row *a, const struct profile_row *b)
{
	return a->stack == b->stack && a->task == b->task && a->event == b->event &&
	       a->location == b->location && a->detail == b->detail && a->cpu_mode == b->cpu_mode;
}

static struct error *row_add(struct profile *profile, const struct profile_row *row)
{
	struct profile_index *index = profile->index;
	uint64_t key = hash_word(index->seed, id_pair(row->stack, row->task));

	TRY(vector_extend(&profile->totals, (size_t)row->event + 1));
	weight_add(&profile->totals.items[row->event], row->weight);
	key = hash_word(key, id_pair(row->location, row->detail)) + row->event;
	for (uint32_t id; (id = id_map_get(&index->row_by_hash, key)) != NO_ID; key++) {
		if (row_matches(&profile->rows.items[id], row)) {
			weight_add(&profile->rows.items[id].weight, row->weight);
			return NULL;
		}
	}
	TRY(vector_push(&profile->rows, *row));
	return id_map_set(&index->row_by_hash, key, (uint32_t)profile->rows.count - 1);
}

struct error *profile_add(struct profile *profile, const struct item *item, uint32_t detail)
{
	struct profile_row row = {
		.event = item->event->index,
		.task = item->task->id,
		.location = item->location->id,
		.detail = detail,
		.cpu_mode = item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.weight = { 1, item->period },
	};

	TRY(index_open(profile));
	TRY(stack_intern(profile, item, &row.stack));
	return row_add(profile, &row);
}

/* `places` marks the nodes of `old` that are wanted, and then says what each has become. */
static struct error *stacks_copy(struct trie *stacks, const struct trie *old, uint32_t *places)
{
	for (uint32_t node = (uint32_t)old->nodes.count; node-- > TRIE_ROOT + 1;)
		places[trie_parent(old, node)] |= places[node];
	places[TRIE_ROOT] = TRIE_ROOT;
	for (uint32_t node = TRIE_ROOT + 1; node < old->nodes.count; node++) {
		if (places[node])
			TRY(trie_child(stacks, places[trie_parent(old, node)],
				       trie_value(old, node), &places[node]));
	}
	return NULL;
}

struct error *profile_add_decayed(struct profile *profile, const struct profile *old,
				  uint64_t round)
{
	AUTO_VECTOR VECTOR(struct profile_row) rows = { 0 };
	AUTO_FREE uint32_t *places = calloc(old->stacks.nodes.count + 1, sizeof(*places));
	uint64_t phase = hash_word(0, round);

	TRY_ALLOCATE(places);
	vector_each(row, &old->rows) {
		struct profile_row decayed = *row;

		decayed.weight = weight_decay(row->weight, phase % DECAY);
		phase += row->weight.samples * (DECAY - 1);
		if (decayed.weight.samples == 0)
			continue;
		places[row->stack] = true;
		TRY(vector_push(&rows, decayed));
	}
	TRY(index_open(profile));
	TRY(stacks_copy(&profile->stacks, &old->stacks, places));
	vector_each(row, &rows) {
		row->stack = places[row->stack];
		TRY(row_add(profile, row));
	}
	return NULL;
}

void profile_seal(struct profile *profile)
{
	if (!profile->index)
		return;
	for (size_t i = 0; i < RECENT_STACKS; i++)
		vector_free(&profile->index->recent[i].path);
	id_map_free(&profile->index->row_by_hash);
	free(TAKE(profile->index));
	trie_seal(&profile->stacks);
}

void profile_close_rows(struct profile *profile)
{
	if (profile->index)
		id_map_clear(&profile->index->row_by_hash);
}

void profile_free(struct profile *profile)
{
	profile_seal(profile);
	trie_free(&profile->stacks);
	vector_free(&profile->rows);
	vector_free(&profile->totals);
}
