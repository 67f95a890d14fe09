#include "metric/file.h"

#include <strings.h>

#include "base/text.h"
#include "metric/expression.h"

#define FORM_HINT "the file is a JSON array of objects, each with a MetricName and a MetricExpr"

#define AT(member) offsetof(struct metric_definition, member)

static const struct key {
	const char *name;
	size_t offset;
} keys[] = {
	{ "MetricName", AT(name) },
	{ "MetricExpr", AT(expression) },
	{ "ScaleUnit", AT(scale_unit) },
	{ "MetricThreshold", AT(threshold) },
	{ "MetricGroup", AT(groups) },
	{ "BriefDescription", AT(brief) },
	{ "PublicDescription", AT(description) },
	{ "MetricConstraint", AT(constraint) },
	{ "Unit", AT(pmu) },
};

/* A blank value is as good as none. */
static void field_set(struct metric_definition *definition, const struct key *key, const char *text)
{
	if (text && text[strspn(text, WHITE_SPACE)])
		*(const char **)((char *)definition + key->offset) = text;
}

struct metric_definition metric_definition_from(const struct table_entry *entry)
{
	struct metric_definition definition = { .path = entry->path, .origin = METRIC_FROM_TABLES };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		field_set(&definition, &keys[i], table_entry_text(entry, keys[i].name));
	definition.name = entry->name;
	definition.pmu = entry->pmu;
	return definition;
}

static struct error *as_damage(struct error *error)
{
	if (error->kind == ERROR_USAGE)
		error->kind = ERROR_DAMAGED;
	return error;
}

static const char *trimmed(struct arena *arena, const char *text)
{
	text += strspn(text, WHITE_SPACE);
	size_t length = strlen(text);
	while (length && strchr(WHITE_SPACE, text[length - 1]))
		length--;
	return arena_text_span(arena, text, length);
}

/* Vendors have keys of their own, so only one that is nearly ours is taken for a mistake. */
static struct error *member_read(const char *name, const json_t *member, struct arena *arena,
				 struct metric_definition *definition)
{
	struct nearest nearest = { .typed = trimmed(arena, name) };

	TRY_ALLOCATE(nearest.typed);
	for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
		nearest_offer(&nearest, key->name);
		if (strcasecmp(nearest.typed, key->name) != 0)
			continue;
		if (!json_is_string(member) && !json_is_null(member))
			return error_new(ERROR_DAMAGED, "%s must be a string", key->name);
		const char *text =
			arena_text(arena, json_is_null(member) ? "" : json_string_value(member));
		TRY_ALLOCATE(text);
		field_set(definition, key, text);
		return NULL;
	}
	if (!nearest.best || nearest.distance > 2)
		return NULL;
	return error_hint(error_new(ERROR_DAMAGED, "unknown key '%s'", name), "did you mean '%s'?",
			  nearest.best);
}

static struct error *values_check(const struct metric_definition *definition)
{
	enum metric_constraint constraint;
	const char *unit;
	double scale;

	if (!metric_scale_parse(definition->scale_unit, &scale, &unit))
		return error_hint(error_new(ERROR_DAMAGED,
					    "the ScaleUnit '%s' does not begin with a number",
					    definition->scale_unit),
				  "write a factor and then a unit, as in \"100%%\" or \"0.001ms\"");
	if (!metric_constraint_parse(definition->constraint, &constraint))
		return error_hint(
			error_new(ERROR_DAMAGED, "unknown MetricConstraint '%s'",
				  definition->constraint),
			"use NO_GROUP_EVENTS, NO_GROUP_EVENTS_SMT, NO_GROUP_EVENTS_NMI or "
			"NO_THRESHOLD_AND_NMI");
	return NULL;
}

static struct error *object_read(json_t *object, struct arena *arena,
				 struct metric_definition *definition)
{
	const char *name;
	json_t *member;

	if (!json_is_object(object))
		return error_hint(error_new(ERROR_DAMAGED, "it is not an object"), FORM_HINT);
	json_object_foreach(object, name, member) TRY(member_read(name, member, arena, definition));
	if (!definition->name || !definition->expression)
		return error_hint(error_new(ERROR_DAMAGED, "it has no %s",
					    definition->name ? "MetricExpr" : "MetricName"),
				  FORM_HINT);
	TRY_ALLOCATE(definition->name = trimmed(arena, definition->name));
	if (definition->scale_unit)
		TRY_ALLOCATE(definition->scale_unit = trimmed(arena, definition->scale_unit));
	return values_check(definition);
}

/* How many bytes the character at `source` takes in a JSON string. */
static size_t escaped_length(const char *source)
{
	if (*source != '\\')
		return 1;
	return source[1] == 'u' ? strlen("\\u0000") : 2;
}

/* If the JSON string at `source` spells `text`, where in it that offset is; otherwise NULL. */
static const char *string_match(const char *source, const char *text, size_t offset)
{
	const char *found = NULL, *next = text;

	for (; *source != '"'; source += escaped_length(source)) {
		if (!*next || (*source != '\\' && *source != *next))
			return NULL;
		if (next <= text + offset)
			found = source;
		next++;
		while (*source == '\\' && (*next & 0xc0) == 0x80)
			next++;
	}
	if (*next)
		return NULL;
	return text[offset] ? found : source;
}

/*
 * The JSON parser keeps no positions, so the key and its text are looked for again in the source.
 */
static struct error *error_locate_in_file(struct error *error, const char *source, const char *key,
					  const char *text, size_t offset)
{
	bool after_key = false;

	for (const char *next = source; (next = strchr(next, '"')); next++) {
		const char *found = string_match(++next, text, offset);

		if (found && after_key)
			return error_locate(error, source, (size_t)(found - source));
		after_key = strncasecmp(next + strspn(next, " "), key, strlen(key)) == 0;
		while (*next != '"')
			next += escaped_length(next);
	}
	return error_prefix(error_locate(error, text, offset), "in a %s", key);
}

static struct error *syntax_check(const char *source, const char *metric, const char *key,
				  const char *text)
{
	AUTO_EXPRESSION struct expression expression = { 0 };
	CLEANUP(arena_free) struct arena names = { 0 };
	size_t fault;
	struct error *error = text ? expression_parse(&expression, text, &names, &fault) : NULL;

	if (!error)
		return NULL;
	return error_locate_in_file(error_prefix(as_damage(error), "metric '%s'", metric), source,
				    key, text, fault);
}

static struct error *entry_read(json_t *object, size_t index, const char *source,
				struct arena *arena, struct metric_definition *definition)
{
	struct error *error = object_read(object, arena, definition);

	if (error && definition->name)
		return error_prefix(error, "metric '%s'", definition->name);
	if (error)
		return error_prefix(error, "entry %zu", index + 1);
	TRY(syntax_check(source, definition->name, "MetricExpr", definition->expression));
	return syntax_check(source, definition->name, "MetricThreshold", definition->threshold);
}

struct error *metric_file_read(const char *path, struct arena *arena,
			       struct metric_definition **definitions, size_t *count)
{
	AUTO_OUTPUT struct output source = { 0 };
	json_auto_t *root = NULL;

	TRY(json_file_decode(path, &source));
	TRY(json_file_parse(path, &source, JSON_REJECT_DUPLICATES, &root));
	*count = json_is_array(root) ? json_array_size(root) : 1;
	if (!*count)
		return error_hint(error_new(ERROR_DAMAGED, "%s defines no metric", path),
				  FORM_HINT);
	TRY_ALLOCATE(*definitions = arena_allocate(arena, *count, sizeof(**definitions)));
	for (size_t i = 0; i < *count; i++) {
		struct metric_definition *definition = &(*definitions)[i];
		struct error *error =
			entry_read(json_is_array(root) ? json_array_get(root, i) : root, i,
				   output_string(&source), arena, definition);

		if (error)
			return error_prefix(error, "%s", path);
		definition->path = path;
	}
	return NULL;
}
