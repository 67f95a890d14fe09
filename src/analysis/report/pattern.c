#include "analysis/report/pattern.h"

enum { UNTRIED, MATCHES, DIFFERS };

struct error *frame_pattern_compile(struct frame_pattern *pattern, const char *text)
{
	char reason[128];

	if (!text)
		return NULL;
	int code = regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB);
	pattern->compiled = code == 0;
	if (code == 0)
		return NULL;
	regerror(code, &pattern->expression, reason, sizeof(reason));
	return error_new(ERROR_USAGE, "'%s' is not a regular expression: %s", text, reason);
}

static struct error *location_try(struct frame_pattern *pattern, struct session *session,
				  const struct location *location, bool *matches)
{
	const struct function *function;

	TRY(vector_extend(&pattern->verdicts, (size_t)location->id + 1));
	uint8_t *verdict = &pattern->verdicts.items[location->id];
	if (*verdict == UNTRIED) {
		TRY(names_function(session, location, &function));
		bool found = function->kind == FUNCTION_NAMED &&
			     regexec(&pattern->expression, function->name, 0, NULL, 0) == 0;
		*verdict = found ? MATCHES : DIFFERS;
	}
	*matches = *verdict == MATCHES;
	return NULL;
}

struct error *frame_pattern_find(struct frame_pattern *pattern, struct session *session,
				 const struct item *item, bool outermost, uint32_t *index)
{
	bool matches = false;

	for (uint32_t i = 0; pattern->compiled && i < item->frame_count && !matches; i++) {
		*index = outermost ? item->frame_count - 1 - i : i;
		TRY(location_try(pattern, session, item->frames[*index].location, &matches));
	}
	if (!matches)
		*index = NO_ID;
	return NULL;
}

void frame_pattern_free(struct frame_pattern *pattern)
{
	if (pattern->compiled)
		regfree(&pattern->expression);
	vector_free(&pattern->verdicts);
}
