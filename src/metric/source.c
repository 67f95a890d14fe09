#include "metric/source.h"

#include <ctype.h>

#include "base/text.h"
#include "event/parse.h"
#include "event/syntax.h"

/* Modifiers are the one part of a name whose letter case has a meaning. */
static char *name_lower(struct arena *arena, const char *name)
{
	char *lower = arena_text(arena, name);
	size_t end = strlen(name);

	while (end && strchr(MODIFIER_LETTERS, name[end - 1]))
		end--;
	if (!end || !strchr(":/", name[end - 1]))
		end = strlen(name);
	for (size_t i = 0; lower && i < end; i++)
		lower[i] = (char)tolower((unsigned char)lower[i]);
	return lower;
}

/* The `slots` that the parser puts before a top-down event is no part of its value. */
static struct error *events_take(struct event_list *resolved, size_t first,
				 struct metric_source *source)
{
	size_t count = resolved->events.count - first;
	const struct event *parsed = resolved->events.items + first;
	struct event *events = arena_allocate(&resolved->arena, count, sizeof(*events));

	TRY_ALLOCATE(source->events = events);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && parsed[i + 1].needs_leader &&
		    parsed[i + 1].leader == first + i)
			continue;
		source->with_slots |= parsed[i].needs_leader || event_is_slots(&parsed[i]);
		events[source->count++] = parsed[i];
	}
	return NULL;
}

static struct error *text_resolve(struct event_list *resolved, struct catalogue *catalogue,
				  const char *name, struct metric_source *source)
{
	struct arena *arena = &resolved->arena;
	size_t first = resolved->events.count;
	AUTO(error_free) struct error *error = event_list_parse(resolved, catalogue, name);

	*source =
		(struct metric_source){ error ? name_lower(arena, name) : arena_text(arena, name) };
	TRY_ALLOCATE(source->text);
	if (!error || (!text_equal(source->text, name) &&
		       !error_discard(event_list_parse(resolved, catalogue, source->text))))
		return events_take(resolved, first, source);
	if (error->kind == ERROR_NO_MEMORY || error->kind == ERROR_DAMAGED)
		return TAKE(error);
	const char *cause = arena_text_span(arena, error->message, strcspn(error->message, "\n"));
	TRY_ALLOCATE(cause);
	TRY_ALLOCATE(source->missing = strstr(cause, name) ?
					       cause :
					       arena_format(arena, "%s: %s", name, cause));
	return NULL;
}

static struct error *source_resolve(struct event_list *resolved, struct catalogue *catalogue,
				    const char *name, const char *pmu, struct metric_source *source)
{
	TRY(text_resolve(resolved, catalogue, name, source));
	if (!pmu || !source->count || source->events[0].pmu_kind != PMU_CORE ||
	    (source->count == 1 && (strchr(name, '/') || text_equal(source->events[0].pmu, pmu))))
		return NULL;
	for (size_t i = 0; i < source->count; i++) {
		if (text_equal(source->events[i].pmu, pmu))
			return text_resolve(resolved, catalogue, source->events[i].name, source);
	}
	*source = (struct metric_source){
		.missing = arena_format(&resolved->arena, "%s has no event '%s'", pmu, name)
	};
	return source->missing ? NULL : error_no_memory();
}

static bool sources_equal(const struct metric_source *a, const struct metric_source *b)
{
	if (!a->count || a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		if (!events_count_alike(&a->events[i], &b->events[i]))
			return false;
	}
	return true;
}

static struct metric_source *twin_find(const struct metric_sources *sources,
				       const struct metric_source *source)
{
	vector_each(other, &sources->by_name) {
		if (*other && sources_equal(*other, source))
			return *other;
	}
	return NULL;
}

struct error *metric_sources_find(struct metric_sources *sources, struct catalogue *catalogue,
				  const char *name, const char *pmu, struct metric_source **source)
{
	AUTO_FREE char *key = text_format("%s %s", pmu ?: "", name);
	struct metric_source made;
	uint32_t id;

	TRY_ALLOCATE(key);
	TRY(interner_add_text(&sources->names, key, &id));
	TRY(vector_extend(&sources->by_name, id + 1));
	if ((*source = sources->by_name.items[id]))
		return NULL;
	TRY(source_resolve(&sources->resolved, catalogue, name, pmu, &made));
	TRY_ALLOCATE(*source = twin_find(sources, &made) ?:
				       arena_copy(&sources->resolved.arena, &made, sizeof(made)));
	sources->by_name.items[id] = *source;
	return NULL;
}

void metric_sources_free(struct metric_sources *sources)
{
	interner_free(&sources->names);
	vector_free(&sources->by_name);
	event_list_free(&sources->resolved);
}
