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
	const char *rest; /* what follows the leading identifiers */
	uint32_t earlier; /* in the same group, or NO_ID */
};

struct overload_group {
	uint32_t last;
	VECTOR(struct overload_name) sorted;
};

/* Hashes the leading identifiers, and gives what follows them. */
static const char *stem_read(const char *name, uint64_t *hash)
{
	/* An extern "C" function may have overloads that are mangled. */
	if (!text_after(name, "_Z")) {
		*hash = hash_bytes(hash_seed(), name, strcspn(name, "@."));
		return "";
	}

	const char *at = name + strlen("_Z"), *end = at + strlen(at);
	bool is_nested = *at == 'N';

	*hash = hash_seed();
	if (is_nested)
		at += 1 + strspn(at + 1, "rVKRO");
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
	uint64_t stem;
	const char *rest = stem_read(name, &stem);
	uint32_t id = id_map_get(&overloads->group_by_stem, stem);

	if (id == NO_ID) {
		id = (uint32_t)overloads->groups.count;
		TRY(vector_push(&overloads->groups, (struct overload_group){ NO_ID }));
		TRY(id_map_set(&overloads->group_by_stem, stem, id));
	}
	TRY(vector_push(&overloads->names,
			(struct overload_name){ name, rest, overloads->groups.items[id].last }));
	overloads->groups.items[id].last = (uint32_t)overloads->names.count - 1;
	return NULL;
}

static int name_compare(const void *left, const void *right)
{
	const struct overload_name *a = left, *b = right;

	return strcmp(a->rest, b->rest);
}

static struct error *group_sort(const struct overloads *overloads, struct overload_group *group)
{
	if (group->last == NO_ID)
		return NULL;
	for (; group->last != NO_ID; group->last = overloads->names.items[group->last].earlier)
		TRY(vector_push(&group->sorted, overloads->names.items[group->last]));
	vector_sort(&group->sorted, name_compare);
	return NULL;
}

struct query {
	struct output name, signature, other;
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

/* Gives whether the search should go on beyond this neighbour. */
static bool query_offer(struct query *query, const char *neighbour)
{
	const char *rest =
		text_after(shown(demangle, neighbour, &query->other), output_string(&query->name));

	/* Templates and ABI tags of the same name sort among its overloads. */
	if (!rest || *rest)
		return rest && (*rest == '<' || *rest == '[');
	if (text_equal(shown(demangle_signature, neighbour, &query->other),
		       output_string(&query->signature)))
		query->found.has_same = true;
	else
		query->found.has_other = true;
	return !query->found.has_other || !query->found.has_same;
}

struct namesakes overloads_find(struct overloads *overloads, const char *name)
{
	CLEANUP(query_free) struct query query = { 0 };
	uint64_t stem;
	const char *rest = text_after(name, "_Z") ? stem_read(name, &stem) : NULL;
	uint32_t id = rest ? id_map_get(&overloads->group_by_stem, stem) : NO_ID;

	if (id == NO_ID || error_discard(group_sort(overloads, &overloads->groups.items[id])))
		return query.found;

	const struct overload_name *sorted = overloads->groups.items[id].sorted.items;
	size_t count = overloads->groups.items[id].sorted.count, place = 0;

	if (count == 1 && text_equal(sorted[0].whole, name))
		return (struct namesakes){ .has_same = true };
	for (size_t high = count; place < high;) {
		size_t middle = place + (high - place) / 2;

		if (strcmp(sorted[middle].rest, rest) < 0)
			place = middle + 1;
		else
			high = middle;
	}
	shown(demangle, name, &query.name);
	shown(demangle_signature, name, &query.signature);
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
	id_map_free(&overloads->group_by_stem);
}
