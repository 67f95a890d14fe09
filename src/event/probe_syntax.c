#include "event/probe_syntax.h"

#include <ctype.h>

#include "base/text.h"

#define SPACES " \t\r\n"

static const char *const types[] = { "u8",  "u16", "u32", "u64", "s8",	"s16",	  "s32",
				     "s64", "x8",  "x16", "x32", "x64", "string", "ustring" };

static const struct {
	const char *word;
	enum fetch_source source;
	bool is_numbered;
} variables[] = {
	{ "$arg", FETCH_ARGUMENT, true },  { "$stack", FETCH_STACK, true },
	{ "$retval", FETCH_RETURN_VALUE }, { "$comm", FETCH_COMM },
	{ "$params", FETCH_PARAMETERS },   { "$call", FETCH_CALL },
};

bool probe_is_identifier(const char *text)
{
	for (const char *next = text; *next; next++) {
		if (*next != '_' && !(isascii(*next) && isalnum(*next)))
			return false;
	}
	return *text && !isdigit(*text);
}

/* Ends the text at `at`, and gives what follows. */
static char *cut(char *at)
{
	*at = '\0';
	return at + 1;
}

static struct error *sdt_parse(char *text, struct probe_spec *spec)
{
	spec->kind = PLACE_SDT;
	spec->provider = text + strlen("sdt_");
	spec->name = cut(strchr(text, ':'));
	if (!*spec->provider || !*spec->name)
		return error_new(ERROR_USAGE, "the form of a USDT probe is sdt_PROVIDER:NAME");
	if (spec->in_kernel)
		return error_hint(error_new(ERROR_USAGE, "the kernel has no USDT probes"),
				  "name the program or library that has it");
	return NULL;
}

struct error *probe_parse_place(const char *text, struct arena *arena, struct probe_spec *spec)
{
	char *place = arena_text(arena, text + (text_after(text, "%sdt_") != NULL));

	TRY_ALLOCATE(place);
	if (text_ends_with(place, "%return")) {
		spec->on_return = true;
		cut(strrchr(place, '%'));
	}
	char *colon = strrchr(place, ':'), *plus = strrchr(place, '+');

	spec->name = place;
	if (colon && text_after(place, "sdt_") && !isdigit((unsigned char)colon[1])) {
		TRY(sdt_parse(place, spec));
	} else if (colon && text_to_u64(colon + 1, &spec->number)) {
		spec->kind = PLACE_LINE;
		cut(colon);
	} else if (text_to_u64(place, &spec->number)) {
		spec->kind = PLACE_ADDRESS;
	} else if (plus && text_to_u64(plus + 1, &spec->number)) {
		cut(plus);
	} else {
		spec->number = 0;
	}
	if (!*spec->name)
		return error_new(ERROR_USAGE, "expected a function or a file in '%s'", text);
	if (spec->on_return && spec->kind != PLACE_ADDRESS &&
	    (spec->kind != PLACE_FUNCTION || spec->number))
		return error_new(ERROR_USAGE,
				 "a return probe must be at the start of its function");
	return NULL;
}

/* Takes "+8(" and ")" off the value, as often as they are there. */
static struct error *loads_parse(char **value, struct fetch *fetch)
{
	while (**value == '+' || **value == '-') {
		char *open = strchr(*value, '(');
		uint64_t distance;

		if (!open || !text_ends_with(open, ")"))
			return error_new(ERROR_USAGE, "the form of a load is +OFFSET(VALUE)");
		cut(strrchr(open, ')'));
		cut(open);
		if (!text_to_u64(*value + 1, &distance) || distance > INT32_MAX)
			return error_new(ERROR_USAGE, "'%s' is not an offset", *value);
		if (fetch->load_count == FETCH_MAX_LOADS)
			return error_new(ERROR_USAGE, "at most %d loads can be nested",
					 FETCH_MAX_LOADS);
		fetch->loads[fetch->load_count++] =
			**value == '-' ? -(int64_t)distance : (int64_t)distance;
		*value = open + 1;
	}
	return NULL;
}

static struct error *source_parse(const char *value, struct fetch *fetch)
{
	fetch->word = value + (*value == '%' || *value == '$');
	fetch->source = *value == '%' ? FETCH_REGISTER : FETCH_PARAMETER;
	if (*value != '$' && probe_is_identifier(fetch->word))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *rest = text_after(value, variables[i].word);

		fetch->source = variables[i].source;
		if (rest && !variables[i].is_numbered && !*rest)
			return NULL;
		if (rest && variables[i].is_numbered && text_to_u64(rest, &fetch->number) &&
		    fetch->number < 256 && (fetch->number || fetch->source == FETCH_STACK))
			return NULL;
	}
	return error_hint(
		error_new(ERROR_USAGE, "'%s' is not a value that a probe can fetch", value),
		"there are $arg1..., $retval, %%REGISTER, $stack0..., $comm, $params, "
		"a parameter's name and +OFFSET(VALUE)");
}

static struct error *type_check(const char *type)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (text_equal(type, types[i]))
			return NULL;
	}
	return error_hint(error_new(ERROR_USAGE, "'%s' is not a type", type),
			  "there are u8 to u64, s8 to s64, x8 to x64, string and ustring");
}

static struct error *fetch_parse(char *text, const struct probe_spec *spec, struct fetch *fetch)
{
	char *equals = strchr(text, '='), *value = equals ? cut(equals) : text;
	char *colon = strchr(value, ':');

	if (colon)
		TRY(type_check(fetch->type = cut(colon)));
	TRY(loads_parse(&value, fetch));
	TRY(source_parse(value, fetch));
	fetch->name = equals ? text : fetch->word;

	enum fetch_source source = fetch->source;
	bool is_several = source == FETCH_PARAMETERS || source == FETCH_CALL;

	if (!probe_is_identifier(fetch->name) || strlen(fetch->name) > FETCH_MAX_NAME ||
	    text_after(fetch->name, "common_") || text_after(fetch->name, "__probe"))
		return error_new(ERROR_USAGE, "'%s' cannot name a field", fetch->name);
	if ((is_several && equals) ||
	    ((is_several || source == FETCH_COMM) && (colon || fetch->load_count)))
		return error_new(ERROR_USAGE, "'%s' stands by itself", value);
	if (source == FETCH_RETURN_VALUE && !spec->on_return)
		return error_hint(error_new(ERROR_USAGE, "only a return probe has $retval"),
				  "use uretprobe:, kretprobe: or FUNCTION%%return");
	if (spec->on_return &&
	    (source == FETCH_ARGUMENT || source == FETCH_PARAMETER || source == FETCH_PARAMETERS))
		return error_hint(
			error_new(ERROR_USAGE, "'%s' is gone when the function returns", value),
			"fetch it with a second probe, at the entry");
	for (const struct fetch *other = spec->fetches; other < fetch; other++) {
		if (text_equal(other->name, fetch->name))
			return error_hint(
				error_new(ERROR_USAGE, "two fields are called '%s'", fetch->name),
				"name them, as in NAME=VALUE");
	}
	return NULL;
}

struct error *probe_parse_fetches(const char *text, struct arena *arena, struct probe_spec *spec)
{
	char *rest = arena_text(arena, text);

	TRY_ALLOCATE(rest);
	for (char *word; (word = strsep(&rest, SPACES));) {
		if (!*word)
			continue;
		if (spec->fetch_count == PROBE_MAX_FETCHES)
			return error_new(ERROR_USAGE, "a probe fetches at most %d values",
					 PROBE_MAX_FETCHES);
		TRY(fetch_parse(word, spec, &spec->fetches[spec->fetch_count]));
		spec->fetch_count++;
	}
	return NULL;
}

struct error *probe_parse(const char *text, struct arena *arena, struct probe_spec *spec)
{
	char *fetches = arena_text(arena, text + strspn(text, SPACES));

	TRY_ALLOCATE(fetches);
	char *place = strsep(&fetches, SPACES), *equals = strchr(place, '=');

	if (equals) {
		char *event = place;

		place = cut(equals);
		spec->group = strchr(event, ':') ? strsep(&event, ":") : NULL;
		spec->event = event;
		if (!probe_is_identifier(event) || !probe_is_identifier(spec->group ?: event))
			return error_hint(error_new(ERROR_USAGE, "the event's name is not valid"),
					  "use letters, digits and '_', as in [GROUP:]EVENT=PLACE");
	}
	TRY(probe_parse_place(place, arena, spec));
	return probe_parse_fetches(fetches ?: "", arena, spec);
}
