/*
 * A page's stacks as columns of LEB128 numbers, each after its size in bytes. The numbers are made
 * small and alike, for deflate: nodes stand in depth-first order, and rows in that of their nodes.
 */
#include "render/flame/page_stacks.h"

enum { MAX_COLUMNS = 7 };

struct columns {
	struct output list[MAX_COLUMNS];
};

static void columns_free(struct columns *columns)
{
	for (int i = 0; i < MAX_COLUMNS; i++)
		output_free(&columns->list[i]);
}

static struct error *columns_write(struct columns *columns, int count, size_t row_count,
				   struct output *output)
{
	output_uleb(output, row_count);
	for (int i = 0; i < count; i++) {
		TRY(output_flush(&columns->list[i]));
		output_uleb(output, columns->list[i].size);
		output_bytes(output, columns->list[i].data, columns->list[i].size);
	}
	return NULL;
}

/* Gives each node its place in depth-first order. */
static struct error *nodes_number(const struct page_stacks *stacks, uint32_t *numbers)
{
	const struct page_node *nodes = stacks->nodes.items;
	/* The count of a node's descendants, and once it has a number, that of its next child. */
	AUTO_FREE uint32_t *next = calloc(stacks->nodes.count, sizeof(*next));

	TRY_ALLOCATE(next);
	for (size_t node = stacks->nodes.count - 1; node > TRIE_ROOT; node--)
		next[nodes[node].parent] += next[node] + 1;
	next[TRIE_ROOT] = 1;
	for (size_t node = 1; node < stacks->nodes.count; node++) {
		numbers[node] = next[nodes[node].parent];
		next[nodes[node].parent] += next[node] + 1;
		next[node] = numbers[node] + 1;
	}
	return NULL;
}

/* A function has few callees, so a node is a small index in a list for its caller's frame. */
struct callees {
	struct id_map id_by_frame_and_place, index_by_caller_and_id;
	VECTOR(uint32_t) counts; /* by the caller's frame plus one */
};

static void callees_free(struct callees *callees)
{
	id_map_free(&callees->id_by_frame_and_place);
	id_map_free(&callees->index_by_caller_and_id);
	vector_free(&callees->counts);
}

/* Gives the callee's index plus one, or 0 if it has just been added. */
static struct error *callees_find(struct callees *callees, uint32_t caller,
				  const struct page_node *node, uint32_t *index_plus_one)
{
	uint64_t key = id_pair(node->frame, node->place_plus_one);
	uint32_t id = id_map_get(&callees->id_by_frame_and_place, key);

	if (id == NO_ID) {
		id = (uint32_t)callees->id_by_frame_and_place.count;
		TRY(id_map_set(&callees->id_by_frame_and_place, key, id));
	}
	key = id_pair(caller, id);
	*index_plus_one = id_map_get(&callees->index_by_caller_and_id, key) + 1;
	if (*index_plus_one)
		return NULL;
	TRY(vector_extend(&callees->counts, (size_t)caller + 1));
	return id_map_set(&callees->index_by_caller_and_id, key, callees->counts.items[caller]++);
}

static struct error *nodes_pack(const struct page_stacks *stacks, const uint32_t *numbers,
				struct output *output)
{
	enum { RETURNS, CALLEE, NEW_FRAME, NEW_PLACE, COUNT };
	CLEANUP(columns_free) struct columns columns = { 0 };
	CLEANUP(callees_free) struct callees callees = { 0 };
	AUTO_FREE struct page_node *nodes = calloc(stacks->nodes.count, sizeof(*nodes));

	TRY_ALLOCATE(nodes);
	for (size_t i = 0; i < stacks->nodes.count; i++) {
		nodes[numbers[i]] = stacks->nodes.items[i];
		nodes[numbers[i]].parent = numbers[stacks->nodes.items[i].parent];
	}
	for (uint32_t i = 1; i < stacks->nodes.count; i++) {
		uint32_t returns = 0, index_plus_one;

		for (uint32_t at = i - 1; at != nodes[i].parent; at = nodes[at].parent)
			returns++;
		TRY(callees_find(&callees, nodes[nodes[i].parent].frame + 1, &nodes[i],
				 &index_plus_one));
		output_uleb(&columns.list[RETURNS], returns);
		output_uleb(&columns.list[CALLEE], index_plus_one);
		if (index_plus_one)
			continue;
		output_uleb(&columns.list[NEW_FRAME], nodes[i].frame);
		output_uleb(&columns.list[NEW_PLACE], nodes[i].place_plus_one);
	}
	return columns_write(&columns, COUNT, stacks->nodes.count, output);
}

/* A stable counting sort by node, whose numbers are below `limit`. With no `numbers`, by frame. */
static struct error *rows_sort(const struct page_table *table, const uint32_t *numbers,
			       size_t limit, struct page_row *sorted)
{
	AUTO_FREE size_t *starts = calloc(limit + 1, sizeof(*starts));

	TRY_ALLOCATE(starts);
	vector_each(each, &table->rows)
		starts[(numbers ? numbers[each->row.node] : each->row.node) + 1]++;
	for (size_t i = 1; i < limit; i++)
		starts[i] += starts[i - 1];
	vector_each(each, &table->rows) {
		uint32_t node = numbers ? numbers[each->row.node] : each->row.node;

		sorted[starts[node]] = *each;
		sorted[starts[node]++].row.node = node;
	}
	return NULL;
}

static struct error *table_pack(const struct page_stacks *stacks, const struct page_table *table,
				const uint32_t *numbers, struct output *output)
{
	enum { NODE_STEP, EVENT, THREAD, SLICE_STEP, SAMPLES, PERIOD, VARIANCE, COUNT };
	const struct flame *flame = stacks->flame;
	uint32_t slices = page_stacks_slice_count(stacks);
	CLEANUP(columns_free) struct columns columns = { 0 };
	AUTO_FREE struct page_row *rows = calloc(table->rows.count + 1, sizeof(*rows));
	/* By event: the period of each sample in its latest row. */
	AUTO_FREE uint64_t *units = calloc(flame->event_is_wait.count + 1, sizeof(*units));

	TRY_ALLOCATE(rows && units);
	TRY(rows_sort(table, numbers, numbers ? stacks->nodes.count : flame->tree.frames.count,
		      rows + 1));
	for (size_t i = 1; i <= table->rows.count; i++) {
		const struct flame_row *row = &rows[i].row, *before = &rows[i - 1].row;
		uint32_t from = row->node == before->node ? before->slice : 0;
		struct weight weight = row->weight;
		bool repeats = weight.period == weight.samples * units[row->event];

		output_uleb(&columns.list[NODE_STEP], row->node - before->node);
		output_uleb(&columns.list[EVENT], row->event);
		output_uleb(&columns.list[THREAD], row->thread);
		output_uleb(&columns.list[SLICE_STEP], (row->slice + slices - from) % slices);
		output_uleb(&columns.list[SAMPLES], 2 * weight.samples + repeats);
		if (!repeats) {
			output_uleb(&columns.list[PERIOD], weight.period);
			units[row->event] = weight.period / MAX(weight.samples, 1);
		}
		if (flame->compares)
			output_bytes(&columns.list[VARIANCE], &rows[i].variance, sizeof(double));
	}
	return columns_write(&columns, COUNT, table->rows.count, output);
}

static void waits_pack(const struct page_stacks *stacks, const struct flame_side *side,
		       const uint32_t *numbers, struct output *output)
{
	output_uleb(output, side->waits.count);
	vector_each(wait, &side->waits) {
		output_uleb(output, numbers[stacks->node_of[wait->node]]);
		output_uleb(output, wait->event);
		output_uleb(output, wait->thread);
		output_uleb(output, wait->from);
		output_uleb(output, wait->period);
	}
}

static struct error *side_pack(const struct page_stacks *stacks, enum side side,
			       const uint32_t *numbers, struct output *output)
{
	for (int kind = 0; kind < PAGE_TABLE_COUNT; kind++)
		TRY(table_pack(stacks, &stacks->tables[side][kind],
			       kind == PAGE_STACKS ? numbers : NULL, output));
	waits_pack(stacks, flame_side(stacks->flame, side), numbers, output);
	return NULL;
}

struct error *page_stacks_pack(const struct page_stacks *stacks, struct output *output)
{
	AUTO_FREE uint32_t *numbers = calloc(stacks->nodes.count, sizeof(*numbers));

	TRY_ALLOCATE(numbers);
	TRY(nodes_number(stacks, numbers));
	TRY(nodes_pack(stacks, numbers, output));
	TRY(side_pack(stacks, SIDE_AFTER, numbers, output));
	if (stacks->flame->compares)
		TRY(side_pack(stacks, SIDE_BEFORE, numbers, output));
	return output_flush(output);
}
