#include "event/parse.h"

#include "base/escape.h"
#include "event/generic.h"
#include "event/resolver.h"

#define EXCERPT_REACH 60

static void resolver_free(struct resolver *resolver)
{
	vector_each(draft, &resolver->drafts)
		event_release(&draft->event);
	vector_free(&resolver->drafts);
	arena_free(&resolver->scratch);
}

/* The last resort for a name. It is no error if libpfm4 is absent or does not know the name. */
static struct error *pfm_try(struct resolver *resolver, const struct spec *spec, const char *name)
{
	size_t first = resolver->drafts.count;

	TRY_ALLOCATE(name);

	struct error *error = resolve_pfm(resolver, name, spec->whole.text);

	if (!error)
		return terms_apply(resolver, &resolver->drafts.items[first], spec->terms, NULL,
				   false);
	if (error->kind == ERROR_NO_MEMORY || resolver->drafts.count > first)
		return error;
	error_free(error);
	return NULL;
}

static struct error *name_try(struct resolver *resolver, const struct spec *spec)
{
	size_t first = resolver->drafts.count;

	TRY(resolve_name(resolver, spec));
	return resolver->drafts.count > first ? NULL : pfm_try(resolver, spec, spec->name.text);
}

/* "a:b" is an event with modifiers, a tracepoint, or libpfm4's event with a unit mask. */
static struct error *pair_resolve(struct resolver *resolver, struct spec *spec)
{
	const char *second = spec->second.text;
	size_t first = resolver->drafts.count;
	struct generic_event generic;
	struct spec modified = *spec;
	bool is_last = !spec->modifiers.text && !spec->term_text.text;
	bool like_modifiers = is_last && !second[strspn(second, MODIFIER_LETTERS)];

	modified.modifiers = spec->second;
	if (like_modifiers || (is_last && generic_find(spec->name.text, &generic) &&
			       generic.type != PERF_TYPE_HW_CACHE))
		TRY(name_try(resolver, &modified));
	if (resolver->drafts.count > first) {
		*spec = modified;
		return NULL;
	}

	AUTO(error_free) struct error *error = resolve_tracepoints(resolver, spec);

	if (resolver->drafts.count > first)
		return TAKE(error);
	TRY(pfm_try(resolver, spec,
		    arena_format(&resolver->scratch, "%s:%s", spec->name.text, second)));
	if (resolver->drafts.count > first)
		return NULL;
	if (like_modifiers)
		return suggest_event(resolver, spec);
	/* If the name is an event, the modifiers are wrong, and applying them gives the error. */
	if (is_last && !error_discard(resolve_name(resolver, &modified)) &&
	    resolver->drafts.count > first) {
		*spec = modified;
		return NULL;
	}
	return error ? TAKE(error) : suggest_tracepoint(resolver, spec);
}

static struct error *spec_resolve(struct resolver *resolver, struct spec *spec)
{
	size_t first = resolver->drafts.count;

	resolver->blame = spec->whole.at;
	switch (spec->kind) {
	case SPEC_NAME:
		TRY(name_try(resolver, spec));
		return resolver->drafts.count > first ? NULL : suggest_event(resolver, spec);
	case SPEC_PAIR:
		return pair_resolve(resolver, spec);
	case SPEC_BREAKPOINT:
		return resolve_breakpoint(resolver, spec);
	case SPEC_SDT:
		/* One that 'tacho probe' has made comes first. */
		if (!spec->fetches.text)
			TRY(resolve_tracepoints(resolver, spec));
		return resolver->drafts.count > first ? NULL : resolve_probe(resolver, spec);
	default:
		return resolve_probe(resolver, spec);
	}
}

/* `group_start` is the index of the first draft of the spec's group. */
static struct error *spec_add(struct resolver *resolver, struct spec *spec, uint32_t group_start)
{
	const struct spec_group *group = spec->group ? spec->group : &(struct spec_group){ 0 };
	size_t first = resolver->drafts.count;

	TRY(spec_resolve(resolver, spec));
	for (size_t i = first; i < resolver->drafts.count; i++) {
		struct draft *draft = &resolver->drafts.items[i];

		TRY(modifiers_apply(resolver, &draft->event, spec->modifiers, group->modifiers));
		if (spec->group)
			draft->group = group_start;
		if (group->name.text)
			TRY_ALLOCATE(draft->event.group_name =
					     arena_text(resolver->arena, group->name.text));
	}
	return NULL;
}

static struct error *text_resolve(struct resolver *resolver, const char *text)
{
	const struct spec_group *group = NULL;
	uint32_t group_start = 0;
	struct spec *specs;

	TRY(syntax_parse(text, &resolver->scratch, &specs, &resolver->blame));
	for (struct spec *spec = specs; spec; spec = spec->next) {
		if (spec->group != group)
			group_start = (uint32_t)resolver->drafts.count;
		group = spec->group;
		TRY(spec_add(resolver, spec, group_start));
	}
	return NULL;
}

/* Names are separated by commas and grouped by braces; libpfm4 parses the rest. */
static struct error *pfm_text_resolve(struct resolver *resolver, const char *text)
{
	uint32_t group = NO_ID;

	for (const char *next = text;; next++) {
		if (*next == '{' && group == NO_ID) {
			group = (uint32_t)resolver->drafts.count;
			next++;
		}

		size_t length = strcspn(next, ",{}");
		const char *name = arena_text_span(&resolver->scratch, next, length);

		TRY_ALLOCATE(name);
		resolver->blame = (size_t)(next - text);
		TRY(resolve_pfm(resolver, name, name));
		next += length;
		if (group != NO_ID) {
			vector_last(&resolver->drafts)->group = group;
			group = *next == '}' ? NO_ID : group;
			next += *next == '}';
		}
		resolver->blame = (size_t)(next - text);
		if (*next != ',')
			return *next || group != NO_ID ?
				       error_new(ERROR_USAGE, "the braces do not match") :
				       NULL;
	}
}

static void event_finish(struct event *event)
{
	if (event_is_clock(event) && event->scale == 1 && !*event->unit) {
		event->scale = 1e-6;
		event->unit = "msec";
	}
	if (!event->merged_name)
		event->merged_name = event->name;
	if (!event->unmerged_name)
		event->unmerged_name = event->name;
}

/* Moves the arranged drafts to the list. */
static struct error *drafts_commit(struct resolver *resolver, struct event_list *list)
{
	size_t count = resolver->drafts.count;
	uint32_t *places = arena_allocate(&resolver->scratch, count, sizeof(*places));
	uint32_t leader = 0, group = NO_ID;

	TRY_ALLOCATE(places);
	TRY(vector_reserve(&list->events, list->events.count + count));
	memset(places, 0xff, count * sizeof(*places));
	vector_each(draft, &resolver->drafts) {
		uint32_t index = (uint32_t)list->events.count++;
		struct event *event = &list->events.items[index];

		if (draft->group != group)
			leader = index;
		group = draft->group;
		if (places[draft->alike] == NO_ID)
			places[draft->alike] = index;
		*event = draft->event;
		event->leader = leader;
		event->first_alike = places[draft->alike];
		event->source = list->source_count;
		list->events.items[leader].group_size++;
		event_finish(event);
	}
	resolver->drafts.count = 0;
	list->source_count++;
	return NULL;
}

/* Adds two lines to the message: the text around the place, and a caret under it. */
static struct error *error_point_at(struct error *error, const char *text, size_t place)
{
	size_t start = place > EXCERPT_REACH ? place - EXCERPT_REACH : 0;
	AUTO_FREE char *before =
		text_format("%s%.*s", start ? "..." : "", (int)(place - start), text + start);

	if (!before)
		return error;
	for (char *next = before; (next = strchr(next, '\n'));)
		*next = ' ';

	int after = (int)MIN(strcspn(text + place, "\n"), EXCERPT_REACH);

	return error_append(error, "\n%s%.*s%s\n%*s^", before, after, text + place,
			    text[place + (size_t)after] ? "..." : "", escape_width(before), "");
}

static struct error *list_extend(struct event_list *list, struct catalogue *catalogue,
				 const char *text,
				 struct error *(*resolve)(struct resolver *, const char *),
				 bool was_typed)
{
	CLEANUP(resolver_free)
	struct resolver resolver = { .catalogue = catalogue, .arena = &list->arena };
	struct error *error = resolve(&resolver, text);

	if (error)
		return was_typed ? error_point_at(error, text, resolver.blame) : error;
	TRY(drafts_arrange(&resolver));
	return drafts_commit(&resolver, list);
}

struct error *event_list_parse(struct event_list *list, struct catalogue *catalogue,
			       const char *text)
{
	return list_extend(list, catalogue, text, text_resolve, true);
}

struct error *event_list_parse_derived(struct event_list *list, struct catalogue *catalogue,
				       const char *text)
{
	return list_extend(list, catalogue, text, text_resolve, false);
}

struct error *event_list_parse_pfm(struct event_list *list, struct catalogue *catalogue,
				   const char *text)
{
	return list_extend(list, catalogue, text, pfm_text_resolve, true);
}

struct error *event_list_add_group(struct event_list *list, struct catalogue *catalogue,
				   const char *const *names, size_t count)
{
	CLEANUP(resolver_free)
	struct resolver resolver = { .catalogue = catalogue, .arena = &list->arena };
	struct spec_group weak = { .modifiers.text = "W" };

	for (uint32_t i = 0; i < count; i++) {
		size_t first = resolver.drafts.count;
		struct spec *spec;

		TRY(syntax_parse(names[i], &resolver.scratch, &spec, &resolver.blame));
		spec->group = count > 1 ? &weak : NULL;
		TRY(spec_add(&resolver, spec, 0));
		while (first < resolver.drafts.count)
			resolver.drafts.items[first++].event.group_member = i + 1;
	}
	TRY(drafts_arrange(&resolver));
	return drafts_commit(&resolver, list);
}

bool event_exists(struct catalogue *catalogue, const char *text)
{
	AUTO_EVENT_LIST struct event_list list = { 0 };
	CLEANUP(resolver_free)
	struct resolver resolver = { .catalogue = catalogue, .arena = &list.arena };

	return !error_discard(text_resolve(&resolver, text));
}
