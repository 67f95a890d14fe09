/*
 * Objects of the same name are counterparts. Of those that are left, the two with the same build id
 * or with the most samples in functions of the same names are paired, then the next two, and so on.
 * For the functions of Python and its kin, each source file is such an object, and those whose
 * paths end alike are paired first.
 */
#include "analysis/diff_match.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle.h"

/* By the id of an object's name. */
struct object_state {
	bool seen[SIDE_COUNT];
	struct build_id builds[SIDE_COUNT];
	uint32_t partner_plus_one;
	const char *source_file; /* or NULL for a binary */
};

struct pairing {
	uint32_t objects[SIDE_COUNT];
	uint64_t score;
};

struct matcher {
	struct diff_match *diff_match;
	struct interner object_names;
	VECTOR(struct object_state) objects;
	VECTOR(struct pairing) pairings;
	struct id_map pairing_by_objects, heaviest_by_name;
};

static void matcher_free(struct matcher *matcher)
{
	interner_free(&matcher->object_names);
	vector_free(&matcher->objects);
	vector_free(&matcher->pairings);
	id_map_free(&matcher->pairing_by_objects);
	id_map_free(&matcher->heaviest_by_name);
}

const char *dso_lasting_name(const struct dso *dso)
{
	return dso->is_jit ? "[JIT]" : dso->name;
}

struct build_id dso_build_id(const struct dso *dso)
{
	return dso->object ? object_build_id(dso->object) : (struct build_id){ 0 };
}

static bool is_clone_suffix(const char *text)
{
	static const char *const kinds[] = { "constprop", "isra",	 "part",
					     "cold",	  "lto_priv",	 "llvm",
					     "__uniq",	  "specialized", "localalias" };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const char *rest = text_after(text, kinds[i]);

		if (rest && (*rest == '\0' || (rest[0] == '.' && isdigit((unsigned char)rest[1]))))
			return true;
	}
	return false;
}

/* Compilers number the copies and parts that they make of a function anew in every build. */
size_t lasting_name_length(const char *name)
{
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
		if (dot > name && is_clone_suffix(dot + 1))
			return (size_t)(dot - name);
	}
	return strlen(name);
}

/* The text reads as the function's name alone, since the rest follows a NUL. */
static struct error *name_qualify(struct interner *texts, const struct function *function,
				  const char *file, uint32_t *name)
{
	AUTO_OUTPUT struct output text = { 0 };

	output_bytes(&text, function->name, strlen(function->name) + 1);
	output_text(&text, file);
	TRY(output_flush(&text));
	return interner_add(texts, text.data, text.size, name);
}

static struct error *function_describe(struct matcher *matcher, enum side side,
				       struct counterpart *counterpart)
{
	struct interner *texts = &matcher->diff_match->texts;
	const struct function *function = counterpart->function;
	const struct dso *dso = function->dso;

	/* Nearly every file has a "<module>", so that says nothing without the file's own name. */
	if (function->file && function->name[0] == '<')
		TRY(name_qualify(texts, function, text_base_name(function->file),
				 &counterpart->name));
	else
		TRY(interner_add(texts, function->name,
				 dso->is_language ? strlen(function->name) :
						    lasting_name_length(function->name),
				 &counterpart->name));
	TRY(interner_add_text(&matcher->object_names, function->file ?: dso_lasting_name(dso),
			      &counterpart->object));
	TRY(vector_extend(&matcher->objects, (size_t)counterpart->object + 1));
	struct object_state *object = &matcher->objects.items[counterpart->object];
	struct build_id build = dso_build_id(dso);
	if (!object->seen[side])
		object->builds[side] = build;
	else if (!build_id_equal(&object->builds[side], &build))
		object->builds[side] = (struct build_id){ 0 };
	object->seen[side] = true;
	object->source_file = function->file;
	return NULL;
}

static struct error *side_describe(struct matcher *matcher, enum side side,
				   const struct profile *profile)
{
	struct session *session = profile->session;
	struct diff_match *diff_match = matcher->diff_match;
	const struct function *function;

	TRY(names_prepare(session, NAMES_FUNCTIONS));
	TRY(vector_extend(&diff_match->by_function[side], session->functions.count));
	vector_each(row, &profile->rows) {
		TRY(names_function(session, session->locations.items[row->location], &function));
		struct counterpart *counterpart =
			&diff_match->by_function[side].items[function->id];
		counterpart->samples += row->weight.samples;
		if (counterpart->function)
			continue;
		counterpart->function = function;
		TRY(function_describe(matcher, side, counterpart));
	}
	return NULL;
}

/* An overload that only one build has changes "scale" into "scale(int)", which is the same
 * function. */
static void overloads_align(struct diff_match *diff_match, enum side side)
{
	AUTO_OUTPUT struct output signature = { 0 };

	vector_each(each, &diff_match->by_function[side]) {
		if (!each->function || !each->function->linkage_name || each->function->is_folded ||
		    !demangle_has_parameters(each->function->linkage_name))
			continue;
		signature.size = 0;
		demangle_signature(each->function->linkage_name, &signature);

		uint32_t name = interner_find(&diff_match->texts, output_string(&signature),
					      signature.size);

		each->name = name == NO_ID ? each->name : name;
	}
}

static bool object_is_alone(const struct matcher *matcher, uint32_t object, enum side side)
{
	const struct object_state *state = &matcher->objects.items[object];

	return state->seen[side] && !state->seen[SIDE_AFTER - side];
}

static bool function_is_clue(const struct matcher *matcher, const struct counterpart *counterpart,
			     enum side side)
{
	return counterpart->function && counterpart->function->kind == FUNCTION_NAMED &&
	       object_is_alone(matcher, counterpart->object, side);
}

static struct error *pairing_credit(struct matcher *matcher, uint32_t before, uint32_t after,
				    uint64_t score)
{
	uint32_t id;

	TRY(id_map_index(&matcher->pairing_by_objects, id_pair(before, after), &matcher->pairings,
			 &id, (struct pairing){ { before, after } }));
	matcher->pairings.items[id].score += score;
	return NULL;
}

static struct error *pairings_by_names(struct matcher *matcher)
{
	const struct counterpart *before = matcher->diff_match->by_function[SIDE_BEFORE].items;

	vector_each(each, &matcher->diff_match->by_function[SIDE_BEFORE]) {
		uint32_t rival = id_map_get(&matcher->heaviest_by_name, each->name);

		if (function_is_clue(matcher, each, SIDE_BEFORE) &&
		    (rival == NO_ID || before[rival].samples < each->samples))
			TRY(id_map_set(&matcher->heaviest_by_name, each->name, each->function->id));
	}
	vector_each(after, &matcher->diff_match->by_function[SIDE_AFTER]) {
		uint32_t id = id_map_get(&matcher->heaviest_by_name, after->name);

		if (function_is_clue(matcher, after, SIDE_AFTER) && id != NO_ID)
			TRY(pairing_credit(matcher, before[id].object, after->object,
					   before[id].samples + after->samples));
	}
	return NULL;
}

bool builds_agree(const struct build_id *before, const struct build_id *after)
{
	return !build_id_equal(before, &(struct build_id){ 0 }) && build_id_equal(before, after);
}

/* 0 unless the base names are equal. */
static size_t common_ending(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), length = 0;

	while (length < MIN(a_length, b_length) &&
	       a[a_length - length - 1] == b[b_length - length - 1])
		length++;
	return text_equal(text_base_name(a), text_base_name(b)) ? length : 0;
}

/* Far above any count of samples, or 0 if only their functions' names can pair the two. */
static uint64_t objects_likeness(const struct object_state *before,
				 const struct object_state *after)
{
	if (before->source_file && after->source_file)
		return (uint64_t)MIN(common_ending(before->source_file, after->source_file), 4096)
		       << 48;
	return builds_agree(&before->builds[SIDE_BEFORE], &after->builds[SIDE_AFTER]) ? INT64_MAX :
											0;
}

static struct error *pairings_by_likeness(struct matcher *matcher)
{
	const struct object_state *objects = matcher->objects.items;

	for (uint32_t before = 0; before < matcher->objects.count; before++) {
		if (!object_is_alone(matcher, before, SIDE_BEFORE))
			continue;
		for (uint32_t after = 0; after < matcher->objects.count; after++) {
			uint64_t score =
				object_is_alone(matcher, after, SIDE_AFTER) ?
					objects_likeness(&objects[before], &objects[after]) :
					0;

			if (score)
				TRY(pairing_credit(matcher, before, after, score));
		}
	}
	return NULL;
}

static int pairing_compare(const void *left, const void *right)
{
	const struct pairing *a = left, *b = right;

	if (a->score != b->score)
		return COMPARE(b->score, a->score);
	return COMPARE(id_pair(a->objects[0], a->objects[1]),
		       id_pair(b->objects[0], b->objects[1]));
}

/* A pair is known by the name that it had before. */
static void pairings_apply(struct matcher *matcher)
{
	struct object_state *objects = matcher->objects.items;

	vector_sort(&matcher->pairings, pairing_compare);
	vector_each(pairing, &matcher->pairings) {
		struct object_state *before = &objects[pairing->objects[SIDE_BEFORE]];
		struct object_state *after = &objects[pairing->objects[SIDE_AFTER]];

		if (before->partner_plus_one || after->partner_plus_one)
			continue;
		before->partner_plus_one = pairing->objects[SIDE_AFTER] + 1;
		after->partner_plus_one = pairing->objects[SIDE_BEFORE] + 1;
		before->builds[SIDE_AFTER] = after->builds[SIDE_AFTER];
	}
	vector_each(after, &matcher->diff_match->by_function[SIDE_AFTER]) {
		if (after->function && objects[after->object].partner_plus_one)
			after->object = objects[after->object].partner_plus_one - 1;
	}
}

/* An address means the same only in the same build; otherwise all that has no name is one row. */
static struct error *addresses_merge(struct matcher *matcher, enum side side)
{
	vector_each(each, &matcher->diff_match->by_function[side]) {
		if (!each->function || each->function->kind != FUNCTION_UNNAMED)
			continue;
		const struct build_id *builds = matcher->objects.items[each->object].builds;
		if (each->function->dso->in_kernel ||
		    !builds_agree(&builds[SIDE_BEFORE], &builds[SIDE_AFTER]))
			TRY(interner_add_text(&matcher->diff_match->texts, LASTING_UNNAMED,
					      &each->name));
	}
	return NULL;
}

/* Once the source files are paired, each becomes part of its functions' names. */
static struct error *files_settle(struct matcher *matcher, enum side side)
{
	vector_each(each, &matcher->diff_match->by_function[side]) {
		if (!each->function || !each->function->file)
			continue;
		TRY(name_qualify(&matcher->diff_match->texts, each->function,
				 interner_get(&matcher->object_names, each->object), &each->name));
		TRY(interner_add_text(&matcher->object_names, each->function->dso->name,
				      &each->object));
	}
	return NULL;
}

struct error *diff_match_find(struct diff_match *diff_match,
			      const struct profile profiles[SIDE_COUNT])
{
	CLEANUP(matcher_free) struct matcher matcher = { .diff_match = diff_match };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		TRY(side_describe(&matcher, side, &profiles[side]));
	if (!matcher.objects.items)
		return NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		overloads_align(diff_match, side);
	TRY(pairings_by_likeness(&matcher));
	TRY(pairings_by_names(&matcher));
	pairings_apply(&matcher);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		TRY(addresses_merge(&matcher, side));
		TRY(files_settle(&matcher, side));
	}
	return NULL;
}

void diff_match_free(struct diff_match *diff_match)
{
	interner_free(&diff_match->texts);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vector_free(&diff_match->by_function[side]);
}
