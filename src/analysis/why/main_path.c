/* The deepest call that most of the running time is under, however that time scatters below it. */
#include "analysis/why/parts.h"
#include "analysis/why/paths.h"

/* The path goes on outwards for as long as this much of the call's time came the same way. */
enum { SAME_WAY_PERCENT = 90 };

/* From one of the program's named functions to the outermost frame of the next. */
struct call {
	uint32_t caller, callee;
	uint64_t time;
	double depth_time; /* the sum of its depth times its time */
};

struct calls {
	struct id_map by_names;
	VECTOR(struct call) list;
	VECTOR(const struct tally_row *) last_rows; /* by name, so that recursion counts once */
};

static void calls_free(struct calls *calls)
{
	id_map_free(&calls->by_names);
	vector_free(&calls->list);
	vector_free(&calls->last_rows);
}

static bool frame_counts(const struct named_frame *frame)
{
	return frame->origin == CODE_PROGRAM && !frame->is_unnamed;
}

static struct error *call_add(struct calls *calls, struct call call)
{
	uint64_t names = id_pair(call.caller, call.callee);
	uint32_t id = id_map_get(&calls->by_names, names);

	if (id == NO_ID) {
		TRY(id_map_set(&calls->by_names, names, (uint32_t)calls->list.count));
		return vector_push(&calls->list, call);
	}
	calls->list.items[id].time += call.time;
	calls->list.items[id].depth_time += call.depth_time;
	return NULL;
}

static struct error *calls_add(struct calls *calls, const struct named_stacks *stacks,
			       const struct tally_row *row)
{
	uint32_t caller = NO_ID, depth = 0;

	TRY(vector_extend(&calls->last_rows, stacks->names.entries.count));
	for (size_t i = stacks->frames.count; i-- > 0;) {
		uint32_t name = stacks->frames.items[i].name;

		if (!frame_counts(&stacks->frames.items[i]))
			continue;
		if (caller != NO_ID && calls->last_rows.items[name] != row)
			TRY(call_add(calls, (struct call){ caller, name, row->time,
							   (double)row->time * ++depth }));
		calls->last_rows.items[name] = row;
		caller = name;
	}
	return NULL;
}

static const struct call *deepest_call(const struct calls *calls, uint64_t min_time)
{
	const struct call *deepest = NULL;

	vector_each(call, &calls->list) {
		if (call->time > min_time &&
		    (!deepest || call->depth_time / (double)call->time >
					 deepest->depth_time / (double)deepest->time))
			deepest = call;
	}
	return deepest;
}

static struct error *callers_add(struct path_tree *tree, struct named_stacks *stacks,
				 uint32_t callee, uint64_t time)
{
	for (size_t i = stacks->frames.count; i-- > 0;) {
		uint32_t node = TRIE_ROOT;

		if (stacks->frames.items[i].name != callee)
			continue;
		TRY(path_tree_step(tree, &node, callee, time));
		return path_tree_add_callers(tree, node, stacks, i + 1, time);
	}
	return NULL;
}

static struct error *path_find(struct why *why, const struct call *call)
{
	CLEANUP(path_tree_free) struct path_tree tree = { 0 };
	struct why_paths paths = { 0 };

	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_RUNNING)
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		TRY(callers_add(&tree, &why->stacks, call->callee, row->time));
	}
	struct error *error =
		path_tree_choose(&tree, &why->stacks.names, 0, SAME_WAY_PERCENT, &paths);

	if (paths.list.count)
		why->answer.main_path = paths.list.items[0];
	vector_free(&paths.list);
	return error;
}

struct error *why_find_main_path(struct why *why)
{
	CLEANUP(calls_free) struct calls calls = { 0 };
	const struct why_times *times = &why->answer.times;

	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_RUNNING)
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		TRY(calls_add(&calls, &why->stacks, row));
	}
	const struct call *call =
		deepest_call(&calls, (why_running(times) - times->of[WHY_UNSAMPLED]) / 2);

	return call ? path_find(why, call) : NULL;
}
