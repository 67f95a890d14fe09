/*
 * The mangled names of overloads agree up to their parameters, but for a method's qualifiers and
 * the mark of a static function. So names are grouped by their leading identifiers, and a group is
 * sorted by what follows them when it is first searched. Overloads are then neighbours.
 */
#include "symbols/overloads.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle.h"

struct overload_name {
	const char *whole;
	uint64_t stem; /* the hash of the leading identifiers */
	uint32_t rest; /* where they end */
	uint32_t earlier_plus_one; /* in the same bucket */
};

struct overload_group {
	VECTOR(struct overload_name) sorted;
};

/* Hashes the leading identifiers, and gives what follows them. */
static const char *stem_read(const char *name, uint64_t seed, uint64_t *hash)
{
	/* An extern "C" function may have overloads that are mangled. */
	if (!text_after(name, "_Z")) {
		*hash = hash_bytes(seed, name, strcspn(name, "@."));
		return name + strlen(name);
	}

	const char *at = name + strlen("_Z"), *end = at + strlen(at);
	bool is_nested = *at == 'N';

	*hash = seed;
	at += is_nested;
	while (is_nested && (*at == 'K' || *at == 'V' || *at == 'r' || *at == 'R' || *at == 'O'))
		at++;
	if (at[0] == 'S' && islower((uint8_t)at[1])) {
		*hash = hash_word(*hash, (uint8_t)at[1]);
		at += 2;
	}
	do {
		const char *identifier = at + (*at == 'L');
		size_t length = 0;

		while (isdigit((uint8_t)*identifier) && length <= (size_t)(end - identifier))
			length = length * 10 + (size_t)(*identifier++ - '0');
		if (length == 0 || length > (size_t)(end - identifier))
			break;
		*hash = hash_bytes(*hash, identifier, length);
		at = identifier + length;
	} while (is_nested);
	return at;
}

struct error *overloads_add(struct overloads *overloads, const char *name)
{
	struct overload_name added = { name };

	if (overloads->names.count == 0)
		overloads->seed = hash_seed();
	added.rest = (uint32_t)(stem_read(name, overloads->seed, &added.stem) - name);
	return vector_push(&overloads->names, added);
}

static uint32_t *bucket_of(const struct overloads *overloads, uint64_t stem)
{
	return &overloads->buckets.items[stem & (overloads->buckets.count - 1)];
}

/* All at once, so that the table never grows, and its cache misses overlap. */
static struct error *buckets_fill(struct overloads *overloads)
{
	size_t count = 1;

	while (count < overloads->names.count)
		count *= 2;
	TRY(vector_extend(&overloads->buckets, count));
	for (uint32_t i = 0; i < overloads->names.count; i++) {
		uint32_t *bucket = bucket_of(overloads, overloads->names.items[i].stem);

		overloads->names.items[i].earlier_plus_one = *bucket;
		*bucket = i + 1;
	}
	return NULL;
}

static int name_compare(const void *left, const void *right)
{
	const struct overload_name *a = left, *b = right;

	return strcmp(a->whole + a->rest, b->whole + b->rest);
}

static struct error *group_find(struct overloads *overloads, uint64_t stem,
				const struct overload_group **found)
{
	uint32_t id = id_map_get(&overloads->group_by_stem, stem);

	if (id != NO_ID) {
		*found = &overloads->groups.items[id];
		return NULL;
	}
	if (overloads->buckets.count == 0)
		TRY(buckets_fill(overloads));
	TRY(vector_push(&overloads->groups, (struct overload_group){ 0 }));

	struct overload_group *group = vector_last(&overloads->groups);

	for (uint32_t at = *bucket_of(overloads, stem); at;) {
		const struct overload_name *name = &overloads->names.items[at - 1];

		if (name->stem == stem)
			TRY(vector_push(&group->sorted, *name));
		at = name->earlier_plus_one;
	}
	vector_sort(&group->sorted, name_compare);
	*found = group;
	return id_map_set(&overloads->group_by_stem, stem, (uint32_t)overloads->groups.count - 1);
}

struct query {
	const char *mangled;
	struct output name, signature, other; /* the first two are made when they are needed */
	struct namesakes found;
};

static void query_free(struct query *query)
{
	output_free(&query->name);
	output_free(&query->signature);
	output_free(&query->other);
}

/* Without a version or "@plt". */
static const char *shown(void (*write)(const char *, struct output *), const char *name,
			 struct output *output)
{
	output->size = 0;
	write(name, output);
	output->size = strcspn(output_string(output), "@");
	return output_string(output);
}

static const char *shown_once(void (*write)(const char *, struct output *), const char *name,
			      struct output *output)
{
	return output->size ? output_string(output) : shown(write, name, output);
}

/* Gives whether the search should go on beyond this neighbour. */
static bool query_offer(struct query *query, const char *neighbour)
{
	if (text_equal(neighbour, query->mangled)) {
		query->found.has_same = true;
		return !query->found.has_other;
	}

	const char *rest = text_after(shown(demangle, neighbour, &query->other),
				      shown_once(demangle, query->mangled, &query->name));

	/* Templates and ABI tags of the same name sort among its overloads. */
	if (!rest || *rest)
		return rest && (*rest == '<' || *rest == '[');
	if (text_equal(shown(demangle_signature, neighbour, &query->other),
		       shown_once(demangle_signature, query->mangled, &query->signature)))
		query->found.has_same = true;
	else
		query->found.has_other = true;
	return !query->found.has_other || !query->found.has_same;
}

struct namesakes overloads_find(struct overloads *overloads, const char *name)
{
	CLEANUP(query_free) struct query query = { name };
	const struct overload_group *group;
	uint64_t stem;
	const char *rest = text_after(name, "_Z") ? stem_read(name, overloads->seed, &stem) : NULL;

	if (!rest || overloads->names.count == 0 ||
	    error_discard(group_find(overloads, stem, &group)))
		return query.found;

	const struct overload_name *sorted = group->sorted.items;
	size_t count = group->sorted.count, place = 0;

	for (size_t high = count; place < high;) {
		size_t middle = place + (high - place) / 2;

		if (strcmp(sorted[middle].whole + sorted[middle].rest, rest) < 0)
			place = middle + 1;
		else
			high = middle;
	}
	for (size_t i = place; i < count && query_offer(&query, sorted[i].whole);)
		i++;
	while (place > 0 && query_offer(&query, sorted[place - 1].whole))
		place--;
	return query.found;
}

void overloads_free(struct overloads *overloads)
{
	vector_each(group, &overloads->groups)
		vector_free(&group->sorted);
	vector_free(&overloads->groups);
	vector_free(&overloads->names);
	vector_free(&overloads->buckets);
	id_map_free(&overloads->group_by_stem);
}
