#include "analysis/hot_addresses.h"

static int hit_compare(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	if (a->function != b->function)
		return COMPARE(a->function->id, b->function->id);
	return COMPARE(a->location->offset, b->location->offset);
}

static int hot_function_compare(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	if (a->weight.period != b->weight.period)
		return COMPARE(b->weight.period, a->weight.period);
	return COMPARE(a->function->id, b->function->id);
}

/* The innermost such frame of the stack, or NO_ID. */
static uint32_t language_location(const struct profile *profile, uint32_t stack)
{
	for (; stack != TRIE_ROOT; stack = trie_parent(&profile->stacks, stack)) {
		uint32_t location = trie_value(&profile->stacks, stack);

		if (profile->session->locations.items[location]->dso->is_language)
			return location;
	}
	return NO_ID;
}

static struct error *column_collect(struct hot_addresses *hot_addresses,
				    const struct profile *profile, uint32_t column)
{
	struct session *session = profile->session;
	AUTO_FREE struct weight *by_location =
		calloc(session->locations.count + 1, sizeof(*by_location));

	TRY_ALLOCATE(by_location);
	bool has_language = false;
	vector_each(dso, &session->dsos)
		has_language |= (*dso)->is_language;
	vector_each(row, &profile->rows) {
		if (row->event != hot_addresses->events[column])
			continue;
		weight_add(&by_location[row->location], row->weight);
		if (!has_language || session->locations.items[row->location]->dso->is_language)
			continue;
		uint32_t caller = language_location(profile, row->stack);
		if (caller != NO_ID)
			weight_add(&by_location[caller], row->weight);
	}
	for (size_t id = 0; id < session->locations.count; id++) {
		const struct location *location = session->locations.items[id];
		struct hit hit = { NULL, location, column, by_location[id] };

		if (hit.weight.samples == 0)
			continue;
		TRY(names_function(session, location, &hit.function));
		TRY(vector_push(&hot_addresses->hits, hit));
	}
	return NULL;
}

struct error *hot_addresses_build(struct hot_addresses *hot_addresses,
				  const struct profile *profile)
{
	for (uint32_t column = 0; column < hot_addresses->column_count; column++)
		TRY(column_collect(hot_addresses, profile, column));
	vector_sort(&hot_addresses->hits, hit_compare);
	vector_each(hit, &hot_addresses->hits) {
		if (hit == hot_addresses->hits.items || hit[-1].function != hit->function)
			TRY(vector_push(&hot_addresses->functions,
					(struct hot_function){ hit->function, hit }));
		struct hot_function *hot = vector_last(&hot_addresses->functions);
		hot->hit_count++;
		if (hit->column == 0)
			weight_add(&hot->weight, hit->weight);
	}
	vector_sort(&hot_addresses->functions, hot_function_compare);
	return NULL;
}

const struct hot_function *hot_addresses_find(const struct hot_addresses *hot_addresses,
					      const struct function *function)
{
	vector_each(hot, &hot_addresses->functions) {
		if (hot->function == function)
			return hot;
	}
	return NULL;
}

void hot_addresses_free(struct hot_addresses *hot_addresses)
{
	vector_free(&hot_addresses->hits);
	vector_free(&hot_addresses->functions);
}
