#include "session/code_view.h"

static const struct unwind_rule *rule_at(struct walk_code *code, uint64_t address, bool is_return)
{
	struct code_view *view = CONTAINER_OF(code, struct code_view, code);
	const struct location_state *state =
		address_cache_find(view->cache, view->space, address, is_return, &view->failed);

	return state && state->location.dso->object ? &state->rule : NULL;
}

static struct bytes bytes_at(struct walk_code *code, uint64_t address, size_t size)
{
	const struct mapping *mapping =
		address_space_find(CONTAINER_OF(code, struct code_view, code)->space, address);
	const struct dso *dso = mapping ? &mapping->dso->dso : NULL;

	if (!dso || !dso->object || dso->is_jit)
		return (struct bytes){ 0 };
	return object_code(dso->object, address - mapping->bias, size);
}

struct code_view code_view_of(struct address_cache *cache, const struct address_space *space)
{
	return (struct code_view){ { rule_at, bytes_at }, cache, space };
}
