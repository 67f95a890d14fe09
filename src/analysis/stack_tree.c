#include "analysis/stack_tree.h"

#include <float.h>

#include "analysis/frame_name.h"
#include "base/escape.h"
#include "symbols/demangle.h"

/* One frame of a location. */
struct step {
	uint32_t frame, place;
};

/* The steps of one location; none until a stack has gone through it. */
struct step_run {
	uint32_t first, end;
};

/* The tree's node for one of the profile's stacks, when that was last merged. */
struct merged_stack {
	uint32_t root, node; /* the node is TRIE_ROOT before the first time */
};

struct tree_merge {
	struct stack_tree *tree;
	struct session *session;
	const struct trie *stacks;
	VECTOR(struct step) steps; /* a run for each location, outermost first */
	VECTOR(struct step_run) runs; /* by location */
	VECTOR(uint32_t) frames_plus_one; /* by function */
	struct id_map text_by_pointer;
	VECTOR(struct merged_stack) merged_stacks; /* by stack */
	VECTOR(uint64_t) period_under; /* by stack */
	VECTOR(uint32_t) pending; /* stacks */
};

static struct error *scratch_intern(struct stack_tree *tree, uint32_t *id)
{
	struct output *scratch = &tree->scratch;
	const char *text = output_string(scratch);
	size_t size = scratch->size;

	TRY(output_flush(scratch));
	for (size_t i = 0; tree->folded && i < size; i++) {
		if (scratch->data[i] == ';')
			scratch->data[i] = ':';
	}
	scratch->size = 0;
	return interner_add(&tree->texts, text, size, id);
}

struct error *stack_tree_text(struct stack_tree *tree, const char *text, uint32_t *id)
{
	escape_terminal(&tree->scratch, text);
	return scratch_intern(tree, id);
}

/* The frame's name is what the scratch holds. Equal names stay apart if `file` differs. */
static struct error *frame_intern(struct stack_tree *tree, enum frame_kind kind, const char *file,
				  uint32_t *id)
{
	struct tree_frame frame = { .kind = tree->folded ? FRAME_USER : kind };

	if (tree->scratch.size == 0)
		output_text(&tree->scratch, "[no name]");
	TRY(scratch_intern(tree, &frame.name));
	uint32_t file_id = 0;
	if (file)
		TRY(interner_add_text(&tree->files, file, &file_id));
	uint64_t key = id_pair(file ? FRAME_KIND_COUNT + file_id : frame.kind, frame.name);
	return id_map_index(&tree->frame_by_key, key, &tree->frames, id, frame);
}

struct error *stack_tree_heading(struct stack_tree *tree, uint32_t parent, const char *name,
				 uint32_t *node)
{
	uint32_t frame;

	escape_terminal(&tree->scratch, name);
	TRY(frame_intern(tree, FRAME_HEADING, NULL, &frame));
	return trie_child(&tree->trie, parent, frame, node);
}

void stack_tree_free(struct stack_tree *tree)
{
	interner_free(&tree->texts);
	vector_free(&tree->frames);
	trie_free(&tree->trie);
	interner_free(&tree->files);
	interner_free(&tree->places);
	interner_free(&tree->overloads);
	vector_free(&tree->hottest);
	id_map_free(&tree->frame_by_key);
	output_free(&tree->scratch);
}

static enum frame_kind kind_of(const struct function *function)
{
	if (function->kind == FUNCTION_CUT)
		return FRAME_CUT;
	if (function->kind == FUNCTION_INLINED)
		return FRAME_INLINED;
	if (function->dso->in_kernel)
		return FRAME_KERNEL;
	if (function->kind == FUNCTION_UNNAMED)
		return FRAME_UNNAMED;
	if (function->dso->is_language)
		return FRAME_LANGUAGE;
	return function->dso->is_jit ? FRAME_JIT : FRAME_USER;
}

/* An overload that only one build has changes "scale" into "scale(int)", the same function. */
static void compared_name_write(struct stack_tree *tree, struct function function)
{
	AUTO_OUTPUT struct output signature = { 0 };

	if (tree->overloads.entries.count && function.linkage_name && !function.is_folded &&
	    demangle_has_parameters(function.linkage_name)) {
		demangle_signature(function.linkage_name, &signature);
		const char *text = output_string(&signature);
		if (interner_find(&tree->overloads, text, signature.size) != NO_ID)
			function.name = text;
	}
	frame_lasting_name_write(&function, tree->compared, &tree->scratch);
}

static struct error *frame_of(struct tree_merge *tree_merge, const struct function *function,
			      uint32_t *frame)
{
	TRY(vector_extend(&tree_merge->frames_plus_one, (size_t)function->id + 1));
	uint32_t *known = &tree_merge->frames_plus_one.items[function->id];
	if (*known == 0) {
		struct stack_tree *tree = tree_merge->tree;

		if (tree->compared[SIDE_BEFORE])
			compared_name_write(tree, *function);
		else
			frame_name_write(function, &tree->scratch);
		/* Folded text has only names, and two versions of a program have two paths. */
		bool by_name = tree->folded || tree->compared[SIDE_BEFORE];
		TRY(frame_intern(tree, kind_of(function), by_name ? NULL : function->file, frame));
		*known = *frame + 1;
	}
	*frame = *known - 1;
	return NULL;
}

/* For the session's strings, which never move. */
static struct error *text_of(struct tree_merge *tree_merge, const char *text, uint32_t *id)
{
	*id = id_map_get(&tree_merge->text_by_pointer, (uintptr_t)text);
	if (*id != NO_ID)
		return NULL;
	TRY(stack_tree_text(tree_merge->tree, text ? text : "", id));
	return id_map_set(&tree_merge->text_by_pointer, (uintptr_t)text, *id);
}

static struct error *step_add(struct tree_merge *tree_merge, const struct source_frame *source)
{
	const struct function *function = source->function;
	struct tree_place place = { .line = source->line };
	struct step step = { 0 };

	TRY(frame_of(tree_merge, function, &step.frame));
	if (tree_merge->tree->has_places) {
		TRY(text_of(tree_merge, function->kind == FUNCTION_CUT ? NULL : function->dso->name,
			    &place.object));
		TRY(text_of(tree_merge, source->file, &place.file));
		TRY(interner_add(&tree_merge->tree->places, &place, sizeof(place), &step.place));
	}
	return vector_push(&tree_merge->steps, step);
}

static bool tree_needs_source(const struct stack_tree *tree)
{
	return tree->inlines || tree->has_places;
}

struct error *stack_tree_compare(struct stack_tree *tree, enum side side, struct session *session)
{
	uint32_t id;

	tree->compared[side] = session;
	TRY(names_prepare(session, tree_needs_source(tree) ? NAMES_SOURCE : NAMES_FUNCTIONS));
	vector_each(function, &session->functions) {
		if (*(*function)->other_names)
			TRY(interner_add_text(&tree->overloads, (*function)->name, &id));
	}
	return NULL;
}

/* The tree is written out whole, so it takes no name until a merged stack needs that name. */
static struct error *steps_make(struct tree_merge *tree_merge, uint32_t location_id)
{
	const struct location *location = tree_merge->session->locations.items[location_id];
	struct step_run *run = &tree_merge->runs.items[location_id];
	struct source_frames source;

	TRY(names_frames(tree_merge->session, location, tree_needs_source(tree_merge->tree),
			 &source));
	uint32_t innermost = tree_merge->tree->inlines ? 0 : source.count - 1;
	run->first = (uint32_t)tree_merge->steps.count;
	while (source.count > innermost)
		TRY(step_add(tree_merge, &source.frames[--source.count]));
	run->end = (uint32_t)tree_merge->steps.count;
	return NULL;
}

static struct error *stacks_weigh(struct tree_merge *tree_merge, const struct profile *profile)
{
	TRY(vector_extend(&tree_merge->period_under, tree_merge->merged_stacks.count));
	uint64_t *periods = tree_merge->period_under.items;
	vector_each(row, &profile->rows)
		periods[row->stack] += MAX(row->weight.period, 1);
	for (uint32_t stack = (uint32_t)tree_merge->merged_stacks.count - 1; stack > TRIE_ROOT;
	     stack--)
		periods[trie_parent(tree_merge->stacks, stack)] += periods[stack];
	return NULL;
}

struct error *tree_merge_open(struct stack_tree *tree, const struct profile *profile,
			      struct tree_merge **result)
{
	AUTO(tree_merge_close) struct tree_merge *tree_merge = calloc(1, sizeof(*tree_merge));

	TRY_ALLOCATE(tree_merge);
	tree_merge->tree = tree;
	tree_merge->session = profile->session;
	tree_merge->stacks = &profile->stacks;
	/* The places that an earlier profile chose stay. */
	vector_each(hottest, &tree->hottest)
		hottest->weight = hottest->weight > 0 ? FLT_MAX : 0;
	TRY(names_prepare(tree_merge->session,
			  tree_needs_source(tree) ? NAMES_SOURCE : NAMES_FUNCTIONS));
	TRY(vector_extend(&tree_merge->runs, tree_merge->session->locations.count));
	TRY(vector_extend(&tree_merge->merged_stacks, MAX(profile->stacks.nodes.count, 1)));
	if (tree->has_places)
		TRY(stacks_weigh(tree_merge, profile));
	*result = TAKE(tree_merge);
	return NULL;
}

static struct error *place_offer(struct stack_tree *tree, uint32_t node, struct hottest_place offer)
{
	TRY(vector_extend(&tree->hottest, (size_t)node + 1));
	if (offer.weight > tree->hottest.items[node].weight)
		tree->hottest.items[node] = offer;
	return NULL;
}

/* Moves the node down by the frames of the stack's innermost location. */
static struct error *tree_merge_descend(struct tree_merge *tree_merge, uint32_t stack,
					uint32_t *node)
{
	uint32_t location = trie_value(tree_merge->stacks, stack);
	const struct step_run *run = &tree_merge->runs.items[location];

	if (run->end == 0)
		TRY(steps_make(tree_merge, location));
	for (uint32_t at = run->first; at < run->end; at++) {
		struct step step = tree_merge->steps.items[at];

		TRY(trie_child(&tree_merge->tree->trie, *node, step.frame, node));
		if (tree_merge->tree->has_places)
			TRY(place_offer(tree_merge->tree, *node,
					(struct hottest_place){
						step.place,
						(float)tree_merge->period_under.items[stack] }));
	}
	return NULL;
}

struct error *tree_merge_stack(struct tree_merge *tree_merge, uint32_t root, uint32_t stack,
			       uint32_t *node)
{
	struct merged_stack *merged_stacks = tree_merge->merged_stacks.items;

	for (tree_merge->pending.count = 0; stack != TRIE_ROOT;
	     stack = trie_parent(tree_merge->stacks, stack)) {
		if (merged_stacks[stack].node != TRIE_ROOT && merged_stacks[stack].root == root)
			break;
		TRY(vector_push(&tree_merge->pending, stack));
	}
	*node = stack == TRIE_ROOT ? root : merged_stacks[stack].node;
	while (tree_merge->pending.count > 0) {
		stack = tree_merge->pending.items[--tree_merge->pending.count];
		TRY(tree_merge_descend(tree_merge, stack, node));
		merged_stacks[stack] = (struct merged_stack){ root, *node };
	}
	return NULL;
}

void tree_merge_close(struct tree_merge *tree_merge)
{
	if (!tree_merge)
		return;
	vector_free(&tree_merge->steps);
	vector_free(&tree_merge->runs);
	vector_free(&tree_merge->frames_plus_one);
	id_map_free(&tree_merge->text_by_pointer);
	vector_free(&tree_merge->merged_stacks);
	vector_free(&tree_merge->period_under);
	vector_free(&tree_merge->pending);
	free(tree_merge);
}
