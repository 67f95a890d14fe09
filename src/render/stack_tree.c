#include "render/stack_tree.h"

#include <float.h>

#include "base/escape.h"
#include "render/frame_name.h"

/* One frame of a location. */
struct step {
	uint32_t frame, place;
};

/* The steps of one location; none until a stack has gone through it. */
struct step_run {
	uint32_t first, end;
};

/* Where one of the profile's stacks went when it was last grafted. */
struct landing {
	uint32_t root, node; /* the node is TRIE_ROOT before the first time */
};

struct graft {
	struct stack_tree *tree;
	struct session *session;
	const struct trie *stacks;
	VECTOR(struct step) steps; /* a run for each location, outermost first */
	VECTOR(struct step_run) runs; /* by location */
	VECTOR(uint32_t) frames_plus_one; /* by function */
	struct id_map text_by_pointer;
	VECTOR(struct landing) landings; /* by stack */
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

/* The frame's name is what the scratch holds. */
static struct error *frame_intern(struct stack_tree *tree, enum frame_kind kind, uint32_t *id)
{
	struct tree_frame frame = { .kind = tree->folded ? FRAME_USER : kind };

	if (tree->scratch.size == 0)
		output_text(&tree->scratch, "[no name]");
	TRY(scratch_intern(tree, &frame.name));
	uint64_t key = id_pair(frame.kind, frame.name);
	*id = id_map_get(&tree->frame_by_key, key);
	if (*id != NO_ID)
		return NULL;
	*id = (uint32_t)tree->frames.count;
	TRY(vector_push(&tree->frames, frame));
	return id_map_set(&tree->frame_by_key, key, *id);
}

struct error *stack_tree_heading(struct stack_tree *tree, uint32_t parent, const char *name,
				 uint32_t *node)
{
	uint32_t frame;

	escape_terminal(&tree->scratch, name);
	TRY(frame_intern(tree, FRAME_HEADING, &frame));
	return trie_child(&tree->trie, parent, frame, node);
}

void stack_tree_free(struct stack_tree *tree)
{
	interner_free(&tree->texts);
	vector_free(&tree->frames);
	trie_free(&tree->trie);
	interner_free(&tree->places);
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
	if (function->module->in_kernel)
		return FRAME_KERNEL;
	if (function->kind == FUNCTION_UNNAMED)
		return FRAME_UNNAMED;
	return function->module->is_jit ? FRAME_JIT : FRAME_USER;
}

static struct error *frame_of(struct graft *graft, const struct function *function, uint32_t *frame)
{
	TRY(vector_extend(&graft->frames_plus_one, (size_t)function->id + 1));
	uint32_t *known = &graft->frames_plus_one.items[function->id];
	if (*known == 0) {
		struct stack_tree *tree = graft->tree;

		if (tree->compared[SIDE_BEFORE])
			frame_lasting_name_write(function, tree->compared, &tree->scratch);
		else
			frame_name_write(function, &tree->scratch);
		TRY(frame_intern(tree, kind_of(function), frame));
		*known = *frame + 1;
	}
	*frame = *known - 1;
	return NULL;
}

/* For the session's strings, which never move. */
static struct error *text_of(struct graft *graft, const char *text, uint32_t *id)
{
	*id = id_map_get(&graft->text_by_pointer, (uintptr_t)text);
	if (*id != NO_ID)
		return NULL;
	TRY(stack_tree_text(graft->tree, text ? text : "", id));
	return id_map_set(&graft->text_by_pointer, (uintptr_t)text, *id);
}

static struct error *step_add(struct graft *graft, const struct source_frame *source)
{
	const struct function *function = source->function;
	struct tree_place place = { .line = source->line };
	struct step step = { 0 };

	TRY(frame_of(graft, function, &step.frame));
	if (graft->tree->has_places) {
		TRY(text_of(graft, function->kind == FUNCTION_CUT ? NULL : function->module->name,
			    &place.object));
		TRY(text_of(graft, source->file, &place.file));
		TRY(interner_add(&graft->tree->places, &place, sizeof(place), &step.place));
	}
	return vector_push(&graft->steps, step);
}

static bool tree_needs_source(const struct stack_tree *tree)
{
	return tree->inlines || tree->has_places;
}

/* The tree is written out whole, so it takes no name until a grafted stack needs that name. */
static struct error *steps_make(struct graft *graft, uint32_t location_id)
{
	const struct location *location = graft->session->locations.items[location_id];
	struct step_run *run = &graft->runs.items[location_id];
	struct source_frame only = { 0 };
	struct source_frames source = { &only, 1 };

	TRY(tree_needs_source(graft->tree) ?
		    names_source(graft->session, location, &source) :
		    names_function(graft->session, location, &only.function));
	uint32_t innermost = graft->tree->inlines ? 0 : source.count - 1;
	run->first = (uint32_t)graft->steps.count;
	while (source.count > innermost)
		TRY(step_add(graft, &source.frames[--source.count]));
	run->end = (uint32_t)graft->steps.count;
	return NULL;
}

static struct error *stacks_weigh(struct graft *graft, const struct profile *profile)
{
	TRY(vector_extend(&graft->period_under, graft->landings.count));
	uint64_t *periods = graft->period_under.items;
	vector_each(row, &profile->rows)
		periods[row->stack] += MAXIMUM(row->weight.period, 1);
	for (uint32_t stack = (uint32_t)graft->landings.count - 1; stack > TRIE_ROOT; stack--)
		periods[trie_parent(graft->stacks, stack)] += periods[stack];
	return NULL;
}

struct error *graft_open(struct stack_tree *tree, const struct profile *profile,
			 struct graft **result)
{
	AUTO(graft_close) struct graft *graft = calloc(1, sizeof(*graft));

	TRY_ALLOCATE(graft);
	graft->tree = tree;
	graft->session = profile->session;
	graft->stacks = &profile->stacks;
	/* The places that an earlier profile chose stay. */
	vector_each(hottest, &tree->hottest)
		hottest->weight = hottest->weight > 0 ? FLT_MAX : 0;
	TRY(names_prepare(graft->session,
			  tree_needs_source(tree) ? NAMES_SOURCE : NAMES_FUNCTIONS));
	TRY(vector_extend(&graft->runs, graft->session->locations.count));
	TRY(vector_extend(&graft->landings, MAXIMUM(profile->stacks.nodes.count, 1)));
	if (tree->has_places)
		TRY(stacks_weigh(graft, profile));
	*result = TAKE(graft);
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
static struct error *graft_descend(struct graft *graft, uint32_t stack, uint32_t *node)
{
	uint32_t location = trie_value(graft->stacks, stack);
	const struct step_run *run = &graft->runs.items[location];

	if (run->end == 0)
		TRY(steps_make(graft, location));
	for (uint32_t at = run->first; at < run->end; at++) {
		struct step step = graft->steps.items[at];

		TRY(trie_child(&graft->tree->trie, *node, step.frame, node));
		if (graft->tree->has_places)
			TRY(place_offer(
				graft->tree, *node,
				(struct hottest_place){ step.place,
							(float)graft->period_under.items[stack] }));
	}
	return NULL;
}

struct error *graft_stack(struct graft *graft, uint32_t root, uint32_t stack, uint32_t *node)
{
	struct landing *landings = graft->landings.items;

	for (graft->pending.count = 0; stack != TRIE_ROOT;
	     stack = trie_parent(graft->stacks, stack)) {
		if (landings[stack].node != TRIE_ROOT && landings[stack].root == root)
			break;
		TRY(vector_push(&graft->pending, stack));
	}
	*node = stack == TRIE_ROOT ? root : landings[stack].node;
	while (graft->pending.count > 0) {
		stack = graft->pending.items[--graft->pending.count];
		TRY(graft_descend(graft, stack, node));
		landings[stack] = (struct landing){ root, *node };
	}
	return NULL;
}

void graft_close(struct graft *graft)
{
	if (!graft)
		return;
	vector_free(&graft->steps);
	vector_free(&graft->runs);
	vector_free(&graft->frames_plus_one);
	id_map_free(&graft->text_by_pointer);
	vector_free(&graft->landings);
	vector_free(&graft->period_under);
	vector_free(&graft->pending);
	free(graft);
}
