/* Tables and call trees of random stacks, against sums that are taken sample by sample. */
#include "analysis/call_tree.h"
#include "unit.h"

enum { FUNCTIONS = 6, LOCATIONS = 2 * FUNCTIONS, TASKS = 3, SAMPLES = 120, DEEPEST = 9 };

struct made_sample {
	uint32_t task, event, own; /* `own` is a function */
	uint32_t stack[DEEPEST], depth; /* functions, outermost first */
	uint64_t period;
};

/* Two locations are in each function, whose frame key has the function's own number. */
struct world {
	struct session session;
	struct task tasks[TASKS];
	struct dso dso;
	struct location locations[LOCATIONS];
	struct recorded_event events[2];
	struct frame_keys frame_keys;
	struct profile profile;
	struct made_sample samples[SAMPLES];
	struct histogram histogram;
	bool children;
};

static void code_make(struct world *world)
{
	for (uint32_t i = 0; i < LOCATIONS; i++) {
		uint32_t function = i % FUNCTIONS;

		world->locations[i] = (struct location){ i, .dso = &world->dso, .offset = i };
		if (i < FUNCTIONS)
			assert_ok(vector_push(&world->frame_keys.list,
					      (struct frame_key){ world->locations[i],
								  .entry_key = i, .label = i }));
		assert_ok(vector_push(&world->frame_keys.frames, function));
		assert_ok(vector_push(&world->frame_keys.by_location,
				      (struct location_frame_keys){ function, i, 1 }));
	}
	for (uint32_t i = 0; i < TASKS; i++) {
		world->tasks[i] = (struct task){ i, .tid = (int32_t)i };
		assert_ok(vector_push(&world->session.tasks, &world->tasks[i]));
	}
}

static void sample_make(struct world *world, struct made_sample *made, uint64_t *seed)
{
	struct frame frames[DEEPEST];

	made->task = (uint32_t)random_below(seed, TASKS);
	made->event = random_below(seed, 4) == 0;
	made->depth = 1 + (uint32_t)random_below(seed, DEEPEST);
	made->period = 1 + random_below(seed, 1000);
	for (uint32_t i = 0; i < made->depth; i++) {
		uint64_t location = random_below(seed, i < 3 ? 2 : LOCATIONS);

		frames[made->depth - 1 - i] = (struct frame){ &world->locations[location] };
		made->stack[i] = location % FUNCTIONS;
	}
	bool skids = random_below(seed, 8) == 0;
	const struct location *ip =
		skids ? &world->locations[random_below(seed, LOCATIONS)] : frames[0].location;
	made->own = ip->id % FUNCTIONS;
	assert_ok(profile_add(&world->profile,
			      &(struct item){ .event = &world->events[made->event],
					      .task = &world->tasks[made->task],
					      .sample = &(struct sample){ .ip = 0 },
					      .period = made->period,
					      .location = ip,
					      .frames = frames,
					      .frame_count = made->depth },
			      0));
}

static void world_make(struct world *world, uint64_t seed, bool children)
{
	*world = (struct world){ .events[1].index = 1, .children = children };
	world->profile.session = &world->session;
	code_make(world);
	for (size_t i = 0; i < SAMPLES; i++)
		sample_make(world, &world->samples[i], &seed);
	assert_ok(histogram_build(
		&world->histogram, &world->profile, &world->frame_keys,
		&(struct histogram_options){ .column_of_event = (uint32_t[]){ 0, 1 },
					     .event_count = 2,
					     .column_count = 2,
					     .task_group_keys = GROUP_KEY_THREAD,
					     .children = children,
					     .trees = true }));
}

static void world_free(struct world *world)
{
	histogram_free(&world->histogram);
	profile_free(&world->profile);
	frame_keys_free(&world->frame_keys);
	vector_free(&world->session.tasks);
}

/* What the sample adds to the entry's tree, in the tree's order. Gives its length. */
static uint32_t chain_of(const struct world *world, const struct made_sample *sample,
			 const struct hist_entry *entry, enum tree_direction direction,
			 uint32_t *chain)
{
	bool started = sample->own == entry->frame_key;
	uint32_t length = 0;

	for (uint32_t i = 0; i < sample->depth && sample->task == entry->task->id; i++) {
		uint32_t function =
			sample->stack[direction == TOWARD_CALLEES ? i : sample->depth - 1 - i];

		started |= world->children && function == entry->frame_key;
		if (started)
			chain[length++] = function;
	}
	return length;
}

static void tally_check(const struct world *world, uint32_t id, uint32_t column)
{
	const struct hist_entry *entry = &world->histogram.entries.items[id];
	struct hist_counts wanted = { 0 };
	uint32_t chain[DEEPEST];

	for (const struct made_sample *s = world->samples; s < world->samples + SAMPLES; s++) {
		if (s->event != column || chain_of(world, s, entry, TOWARD_CALLEES, chain) == 0)
			continue;
		weight_add(&wanted.total, (struct weight){ 1, s->period });
		if (s->own == entry->frame_key)
			weight_add(&wanted.self, (struct weight){ 1, s->period });
	}
	assert_memory_equal(histogram_counts(&world->histogram, id, column), &wanted,
			    sizeof(wanted));
}

TEST(every_sample_counts_once_for_each_function_on_its_stack)
{
	static struct world world;

	for (uint64_t seed = 0; seed < 40; seed++) {
		uint64_t samples = 0;

		world_make(&world, seed, seed % 4);
		assert_in_range(world.histogram.entries.count, 1, TASKS * FUNCTIONS);
		for (uint32_t id = 0; id < world.histogram.entries.count; id++) {
			for (uint32_t column = 0; column < 2; column++) {
				tally_check(&world, id, column);
				samples += histogram_counts(&world.histogram, id, column)
						   ->self.samples;
			}
		}
		assert_int_equal(samples, SAMPLES);
		world_free(&world);
	}
}

/* Of the samples whose chain begins with the path. */
static uint64_t period_along(const struct world *world, const struct hist_entry *entry,
			     enum tree_direction direction, const uint32_t *path, uint32_t length)
{
	uint32_t chain[DEEPEST];
	uint64_t period = 0;

	for (const struct made_sample *s = world->samples; s < world->samples + SAMPLES; s++) {
		if (s->event == 0 && chain_of(world, s, entry, direction, chain) >= length &&
		    memcmp(chain, path, length * sizeof(*path)) == 0)
			period += s->period;
	}
	return period;
}

static void children_check(const struct world *world, const struct hist_entry *entry,
			   const struct call_tree *tree, uint32_t id)
{
	const struct call_node *nodes = tree->nodes.items, *node = &nodes[id];
	uint64_t found[FUNCTIONS] = { 0 }, onward = 0;
	uint32_t path[DEEPEST + 1], depth = 0;

	for (uint32_t up = id; up != CALL_TREE_ROOT; up = nodes[up].parent)
		depth++;
	for (uint32_t up = id, at = depth; up != CALL_TREE_ROOT; up = nodes[up].parent)
		path[--at] = nodes[up].label;
	for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
	     child++) {
		found[nodes[child].label] = nodes[child].weight.period;
		assert_true(child == node->first_child ||
			    nodes[child].weight.period <= nodes[child - 1].weight.period);
	}
	for (path[depth] = 0; path[depth] < FUNCTIONS; path[depth]++) {
		uint64_t wanted =
			period_along(world, entry, tree->options.direction, path, depth + 1);

		assert_int_equal(found[path[depth]],
				 wanted >= tree->options.min_period ? wanted : 0);
		onward += wanted;
	}
	if (node->weight.period >= tree->options.min_period)
		assert_int_equal(node->onward.period, onward);
}

TEST(a_tree_has_exactly_the_branches_that_pass_the_threshold)
{
	static struct world world;

	for (uint64_t seed = 0; seed < 32; seed++) {
		struct call_tree tree = { &world.histogram,
					  { seed & 1 ? TOWARD_CALLERS : TOWARD_CALLEES,
					    .min_period = seed & 2 ? 1500 : 0 } };

		world_make(&world, seed, seed & 12);
		for (uint32_t id = 0; id < world.histogram.entries.count; id++) {
			assert_ok(call_tree_start(&tree, id));
			for (uint32_t node = 0; node < tree.nodes.count; node++) {
				assert_ok(call_tree_expand(&tree, node));
				children_check(&world, &world.histogram.entries.items[id], &tree,
					       node);
			}
		}
		call_tree_free(&tree);
		world_free(&world);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_sample_counts_once_for_each_function_on_its_stack),
		cmocka_unit_test(a_tree_has_exactly_the_branches_that_pass_the_threshold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
