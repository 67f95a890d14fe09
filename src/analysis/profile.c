/* The count stage. */
#include "analysis/profile.h"

#include <string.h>

#include "session/names_ahead.h"

/* Tasks whose ids differ by this share their memory of the last stack. */
enum { RECENT_STACKS = 16 };
/* Enough to be worth a job, and little enough to stay in the cache. */
enum { ROWS_A_JOB = 2048, FRAMES_A_JOB = 32768 };

/* A thread's next stack mostly begins as an earlier one did, and that part needs no search. */
struct recent_stack {
	VECTOR(struct trie_step) steps;
};

/* Samples that wait to be counted. Until then, a row's `stack` is its number of frames. */
struct backlog {
	VECTOR(struct profile_row) rows;
	VECTOR(uint32_t) frames; /* the ids of their locations, innermost first */
};

struct profile_index {
	struct backlog filling;
	bool is_submitted;

	/* The rest, and the profile's stacks and rows, are the job's while it is submitted. */
	struct trie_path paths[TRIE_MAX_PATHS];
	struct job job;
	struct profile *profile;
	struct error *error;
	struct backlog counting;
	struct recent_stack recent[RECENT_STACKS];
	struct id_map row_by_hash; /* a row whose hash is taken has the next free key */
	uint64_t seed;
	/* Of `paths`, which get their places once these stop moving. */
	VECTOR(struct trie_step) steps;
};

void profile_begin(struct profile *profile, struct session *session, bool with_inlines)
{
	profile->session = session;
	profile->is_batched = true;
	names_ahead_expect(session, with_inlines ? NAMES_SOURCE : NAMES_FUNCTIONS);
}

static struct error *index_open(struct profile *profile)
{
	if (LIKELY(profile->index))
		return NULL;
	TRY_ALLOCATE(profile->index = calloc(1, sizeof(*profile->index)));
	profile->index->seed = hash_seed();
	return NULL;
}

static struct error *path_add(struct profile_index *index, const struct profile_row *row,
			      const uint32_t *frames, struct trie_path *path)
{
	const struct recent_stack *recent = &index->recent[row->task % RECENT_STACKS];
	uint32_t length = row->stack;
	size_t known = 0, shared = MIN(recent->steps.count, length);

	TRY(vector_reserve(&index->steps, index->steps.count + length));
	struct trie_step *steps = index->steps.items + index->steps.count;
	for (size_t depth = 0; depth < length; depth++)
		steps[depth].value = frames[length - 1 - depth];
	for (; known < shared && steps[known].value == recent->steps.items[known].value; known++)
		steps[known].node = recent->steps.items[known].node;
	index->steps.count += length;
	*path = (struct trie_path){ NULL, length, (uint32_t)known };
	return NULL;
}

static struct error *path_remember(struct recent_stack *recent, const struct trie_path *path)
{
	TRY(vector_reserve(&recent->steps, path->length));
	recent->steps.count = path->length;
	memcpy(recent->steps.items, path->steps, path->length * sizeof(*path->steps));
	return NULL;
}

/* New nodes are made in the order of the samples, whatever the size of a batch. */
static struct error *stacks_intern(struct profile *profile, struct profile_row *rows, size_t count)
{
	struct profile_index *index = profile->index;
	const struct trie_path *last[RECENT_STACKS] = { 0 };

	for (size_t i = 0, at = 0; i < count; at += index->paths[i++].length)
		index->paths[i].steps = index->steps.items + at;
	trie_follow(&profile->stacks, index->paths, count);
	for (size_t i = 0; i < count; i++) {
		struct trie_path *path = &index->paths[i];

		for (; path->known < path->length; path->known++)
			TRY(trie_child(&profile->stacks, trie_path_node(path),
				       path->steps[path->known].value,
				       &path->steps[path->known].node));
		rows[i].stack = trie_path_node(path);
		last[rows[i].task % RECENT_STACKS] = path;
	}
	for (size_t i = 0; i < RECENT_STACKS; i++) {
		if (last[i])
			TRY(path_remember(&index->recent[i], last[i]));
	}
	return NULL;
}

static bool row_matches(const struct profile_row *a, const struct profile_row *b)
{
	return a->stack == b->stack && a->task == b->task && a->event == b->event &&
	       a->location == b->location && a->detail == b->detail && a->cpu_mode == b->cpu_mode;
}

static uint64_t row_hash(const struct profile_index *index, const struct profile_row *row)
{
	uint64_t hash = hash_word(index->seed, id_pair(row->stack, row->task));

	return hash_word(hash, id_pair(row->location, row->detail)) + row->event;
}

static struct error *total_add(struct profile *profile, const struct profile_row *row)
{
	TRY(vector_extend(&profile->totals, (size_t)row->event + 1));
	weight_add(&profile->totals.items[row->event], row->weight);
	return NULL;
}

static struct error *row_add(struct profile *profile, const struct profile_row *row)
{
	struct profile_index *index = profile->index;
	uint64_t key = row_hash(index, row);

	for (uint32_t id; (id = id_map_get(&index->row_by_hash, key)) != NO_ID; key++) {
		if (row_matches(&profile->rows.items[id], row)) {
			weight_add(&profile->rows.items[id].weight, row->weight);
			return NULL;
		}
	}
	TRY(vector_push(&profile->rows, *row));
	return id_map_set(&index->row_by_hash, key, (uint32_t)profile->rows.count - 1);
}

static void rows_prefetch(const struct profile *profile, const struct profile_row *rows,
			  size_t count)
{
	const struct profile_index *index = profile->index;
	const struct id_map *map = &index->row_by_hash;
	const struct id_slot *slots[TRIE_MAX_PATHS];

	if (!map->slots)
		return;
	for (size_t i = 0; i < count; i++) {
		slots[i] = &map->slots[hash_word(map->seed, row_hash(index, &rows[i])) & map->mask];
		__builtin_prefetch(slots[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (slots[i]->id_plus_one)
			__builtin_prefetch(&profile->rows.items[slots[i]->id_plus_one - 1].detail);
	}
}

static struct error *backlog_count(struct profile *profile, struct backlog *backlog)
{
	struct profile_index *index = profile->index;
	const uint32_t *frames = backlog->frames.items;
	size_t left = backlog->rows.count, count;

	backlog->rows.count = backlog->frames.count = 0;
	for (struct profile_row *rows = backlog->rows.items; left; rows += count, left -= count) {
		count = MIN(left, TRIE_MAX_PATHS);
		index->steps.count = 0;
		for (size_t i = 0; i < count; frames += rows[i++].stack)
			TRY(path_add(index, &rows[i], frames, &index->paths[i]));
		TRY(stacks_intern(profile, rows, count));
		rows_prefetch(profile, rows, count);
		for (size_t i = 0; i < count; i++)
			TRY(row_add(profile, &rows[i]));
	}
	return NULL;
}

/* It works on a copy, since the owner keeps reading the profile's cache line. */
static void job_run(struct job *job, UNUSED unsigned worker)
{
	struct profile_index *index = CONTAINER_OF(job, struct profile_index, job);
	struct profile own = { .stacks = index->profile->stacks, .index = index };

	own.rows = index->profile->rows;
	index->error = backlog_count(&own, &index->counting);
	index->profile->stacks = own.stacks;
	index->profile->rows = own.rows;
}

static struct error *job_await(struct profile *profile)
{
	struct profile_index *index = profile->index;

	if (index->is_submitted)
		pool_wait(profile->session->pool, &index->job);
	index->is_submitted = false;
	return TAKE(index->error);
}

static struct error *job_submit(struct profile *profile)
{
	struct profile_index *index = profile->index;
	struct backlog full = index->filling;

	TRY(job_await(profile));
	index->filling = index->counting;
	index->counting = full;
	index->job.run = job_run;
	index->profile = profile;
	index->is_submitted = true;
	pool_submit(profile->session->pool, &index->job);
	return NULL;
}

struct error *profile_flush(struct profile *profile)
{
	if (!profile->index)
		return NULL;
	TRY(job_await(profile));
	return backlog_count(profile, &profile->index->filling);
}

struct error *profile_add(struct profile *profile, const struct item *item, uint32_t detail)
{
	struct profile_row row = {
		.event = item->event->index,
		.task = item->task->id,
		.location = item->location->id,
		.stack = item->frame_count,
		.detail = detail,
		.cpu_mode = item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.weight = { 1, item->period },
	};

	TRY(index_open(profile));
	struct backlog *backlog = &profile->index->filling;

	TRY(vector_reserve(&backlog->frames, backlog->frames.count + item->frame_count));
	TRY(vector_push(&backlog->rows, row));
	uint32_t *frames = backlog->frames.items + backlog->frames.count;
	for (uint32_t i = 0; i < item->frame_count; i++)
		frames[i] = item->frames[i].location->id;
	backlog->frames.count += item->frame_count;
	TRY(total_add(profile, &row));
	if (!profile->is_batched)
		return profile_flush(profile);
	return backlog->rows.count < ROWS_A_JOB && backlog->frames.count < FRAMES_A_JOB ?
		       NULL :
		       job_submit(profile);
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
		TRY(total_add(profile, row));
		TRY(row_add(profile, row));
	}
	return NULL;
}

static void backlog_free(struct backlog *backlog)
{
	vector_free(&backlog->rows);
	vector_free(&backlog->frames);
}

void profile_seal(struct profile *profile)
{
	if (!profile->index)
		return;
	error_free(job_await(profile));
	backlog_free(&profile->index->filling);
	backlog_free(&profile->index->counting);
	for (size_t i = 0; i < RECENT_STACKS; i++)
		vector_free(&profile->index->recent[i].steps);
	vector_free(&profile->index->steps);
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
