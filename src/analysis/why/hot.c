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

struct hot_code {
	VECTOR(struct function_sum) by_name;
	struct path_tree upward; /* from the function that ran to its callers */
};

static void hot_code_free(struct hot_code *hot)
{
	vector_free(&hot->by_name);
	path_tree_free(&hot->upward);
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
	}
	TRY(path_tree_choose(&hot.upward, &stacks->names, running / 100 * MIN_PATH_PERCENT,
			     MIN_BRANCH_PERCENT, &why->answer.hot_paths));
	return functions_list(why, &hot);
}
