/* The code that ran: by function, and as the few paths that matter. */
#include "analysis/why/parts.h"
#include "analysis/why/paths.h"

/* Of the running time. */
enum { MIN_PATH_PERCENT = 1 };
/* Of the time of the function that ran. */
enum { MIN_BRANCH_PERCENT = 10 };

struct function_sum {
	uint64_t self, total;
	const struct tally_row *last_row; /* so that recursion counts once */
};

/* Boyer and Moore's majority vote: if a name has over half of the time, it ends in the lead. */
struct vote {
	uint32_t name;
	uint64_t lead;
};

struct hot_code {
	VECTOR(struct function_sum) by_name;
	struct path_tree upward; /* from the function that ran to its callers */
	/* From the program's outermost function. Only one path can have most of the time. */
	VECTOR(struct vote) votes; /* by depth */
	struct path_tree downward; /* as far as each stack follows the winners */
};

static void hot_code_free(struct hot_code *hot)
{
	vector_free(&hot->by_name);
	path_tree_free(&hot->upward);
	vector_free(&hot->votes);
	path_tree_free(&hot->downward);
}

static struct error *functions_add(struct hot_code *hot, const struct named_stacks *stacks,
				   const struct tally_row *row)
{
	vector_each(frame, &stacks->frames) {
		TRY(vector_extend(&hot->by_name, (size_t)frame->name + 1));
		struct function_sum *sum = &hot->by_name.items[frame->name];

		if (frame == stacks->frames.items)
			sum->self += row->time;
		else if (frame->origin == CODE_STARTUP || frame->origin == CODE_NONE)
			continue;
		sum->total += sum->last_row == row ? 0 : row->time;
		sum->last_row = row;
	}
	return NULL;
}

/* The kernel and libc each take one frame: what the program can change is its call of them. */
static struct error *upward_add(struct path_tree *tree, struct named_stacks *stacks, uint64_t time)
{
	const struct named_frame *frames = stacks->frames.items;
	uint32_t node = TRIE_ROOT, name = frames[0].name;
	size_t site = stacks->site;

	if (frames[0].origin == CODE_KERNEL && site > 0)
		TRY(interner_add_text(&stacks->names, "[kernel]", &name));
	else if (site > 0)
		name = frames[site - 1].name;
	TRY(path_tree_step(tree, &node, name, time));
	if (site > 0 && frames[0].origin == CODE_KERNEL && frames[site - 1].origin != CODE_KERNEL)
		TRY(path_tree_step(tree, &node, frames[site - 1].name, time));
	return path_tree_add_callers(tree, node, stacks, MAX(site, 1), time);
}

/* Moves `at` inward to the program's next function after `name`, and gives that, or NO_ID. */
static uint32_t callee_find(const struct named_stacks *stacks, size_t *at, uint32_t name)
{
	while (*at > 0) {
		const struct named_frame *frame = &stacks->frames.items[--*at];

		if (frame->origin == CODE_PROGRAM && !frame->is_unnamed && frame->name != name)
			return frame->name;
	}
	return NO_ID;
}

static struct error *votes_add(struct hot_code *hot, const struct named_stacks *stacks,
			       uint64_t time)
{
	size_t at = stacks->frames.count, depth = 0;

	for (uint32_t name = NO_ID; (name = callee_find(stacks, &at, name)) != NO_ID;) {
		TRY(vector_extend(&hot->votes, depth + 1));
		struct vote *vote = &hot->votes.items[depth++];

		if (vote->name == name)
			vote->lead += time;
		else if (vote->lead >= time)
			vote->lead -= time;
		else
			*vote = (struct vote){ name, time - vote->lead };
	}
	return NULL;
}

static struct error *downward_add(struct hot_code *hot, const struct named_stacks *stacks,
				  uint64_t time)
{
	uint32_t node = TRIE_ROOT, name = NO_ID;
	size_t at = stacks->frames.count;

	vector_each(vote, &hot->votes) {
		if ((name = callee_find(stacks, &at, name)) != vote->name)
			break;
		TRY(path_tree_step(&hot->downward, &node, name, time));
	}
	return NULL;
}

static int function_compare(const void *left, const void *right)
{
	const struct why_function *a = left, *b = right;

	return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static struct error *functions_list(struct why *why, const struct hot_code *hot)
{
	for (uint32_t name = 0; name < hot->by_name.count; name++) {
		const struct function_sum *sum = &hot->by_name.items[name];

		if (sum->total)
			TRY(vector_push(
				&why->answer.hot,
				(struct why_function){ interner_get(&why->stacks.names, name),
						       sum->self, sum->total }));
	}
	vector_sort(&why->answer.hot, function_compare);
	return NULL;
}

struct error *why_find_hot_code(struct why *why)
{
	CLEANUP(hot_code_free) struct hot_code hot = { 0 };
	struct named_stacks *stacks = &why->stacks;
	uint64_t running = why_running(&why->answer.times);

	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_RUNNING)
			continue;
		TRY(named_stacks_read(stacks, row->key.stack));
		TRY(functions_add(&hot, stacks, row));
		TRY(upward_add(&hot.upward, stacks, row->time));
		TRY(votes_add(&hot, stacks, row->time));
	}
	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_RUNNING)
			continue;
		TRY(named_stacks_read(stacks, row->key.stack));
		TRY(downward_add(&hot, stacks, row->time));
	}
	/* The nodes with over half of the time lie on one path, and the deepest is the last. */
	for (uint32_t node = (uint32_t)hot.downward.times.count; node-- > TRIE_ROOT + 1;) {
		if (hot.downward.times.items[node] > running / 2) {
			why->answer.main_path = path_tree_path(&hot.downward, &stacks->names, node);
			break;
		}
	}
	TRY(path_tree_choose(&hot.upward, &stacks->names, running / 100 * MIN_PATH_PERCENT,
			     MIN_BRANCH_PERCENT, &why->answer.hot_paths));
	return functions_list(why, &hot);
}
