#include "profile/profile.h"

/* Each location's functions, outermost first, laid end to end. */
struct expansions {
	VECTOR(uint32_t) functions;
	VECTOR(uint32_t) starts; /* by location id, with one more at the end */
	struct id_map first_of_name; /* by module and name */
};

static void expansions_free(struct expansions *expansions)
{
	vector_free(&expansions->functions);
	vector_free(&expansions->starts);
	id_map_free(&expansions->first_of_name);
}

static struct error *expansion_add(struct expansions *expansions, const struct function *function,
				   bool by_name)
{
	uint64_t key = id_pair(function->module->id << 1 | (function->kind == FUNCTION_INLINED),
			       function->name_id);
	uint32_t id = by_name ? id_map_get(&expansions->first_of_name, key) : function->id;

	if (id == NO_ID) {
		id = function->id;
		TRY(id_map_set(&expansions->first_of_name, key, id));
	}
	return vector_push(&expansions->functions, id);
}

static struct error *expansions_make(struct expansions *expansions, struct session *session,
				     struct path_options options)
{
	TRY(names_prepare(session, options.inlines ? NAMES_SOURCE : NAMES_FUNCTIONS));
	TRY(vector_push(&expansions->starts, 0));
	vector_each(location, &session->locations) {
		struct source_frame only = { 0 };
		struct source_frames source = { &only, 1 };

		TRY(options.inlines ? names_source(session, *location, &source) :
				      names_function(session, *location, &only.function));
		while (source.count > 0)
			TRY(expansion_add(expansions, source.frames[--source.count].function,
					  options.by_name));
		TRY(vector_push(&expansions->starts, (uint32_t)expansions->functions.count));
	}
	return NULL;
}

struct error *paths_resolve(struct paths *paths, const struct profile *profile,
			    struct path_options options)
{
	CLEANUP(expansions_free) struct expansions expansions = { 0 };
	const struct trie *stacks = &profile->stacks;

	TRY(expansions_make(&expansions, profile->session, options));
	TRY(vector_extend(&paths->of_stack, 1));
	TRY(vector_reserve(&paths->of_stack, stacks->nodes.count));
	for (uint32_t stack = (uint32_t)paths->of_stack.count; stack < stacks->nodes.count;
	     stack++) {
		const uint32_t *start = &expansions.starts.items[trie_value(stacks, stack)];
		uint32_t path = paths->of_stack.items[trie_parent(stacks, stack)];

		for (uint32_t at = start[0]; at < start[1]; at++)
			TRY(trie_child(&paths->trie, path, expansions.functions.items[at], &path));
		paths->of_stack.items[paths->of_stack.count++] = path;
	}
	return NULL;
}

void paths_free(struct paths *paths)
{
	trie_free(&paths->trie);
	vector_free(&paths->of_stack);
}
