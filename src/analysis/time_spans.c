#include "analysis/time_spans.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

/* Shares are read like seconds, so one percent is SECOND. */
#define WHOLE (100 * SECOND)

/* Reads a decimal number exactly, in units of 1e-9. */
static bool scan_decimal(const char **text, uint64_t *value)
{
	const char *at = *text;
	uint64_t whole = 0, fraction = 0;
	bool has_digits = false;

	for (; isdigit((unsigned char)*at); at++, has_digits = true) {
		/* Scripts write a very large time for "until the end". */
		whole = MIN(whole * 10 + (uint64_t)(*at - '0'), UINT64_MAX / SECOND - 1);
	}
	at += *at == '.';
	for (uint64_t unit = SECOND / 10; unit && isdigit((unsigned char)*at); unit /= 10) {
		fraction += unit * (uint64_t)(*at++ - '0');
		has_digits = true;
	}
	*text = at;
	*value = whole * SECOND + fraction;
	return has_digits;
}

static bool scan_character(const char **text, char wanted)
{
	bool found = **text == wanted;

	*text += found;
	return found;
}

static bool is_span_end(char character)
{
	return character == '\0' || character == ' ';
}

static bool scan_seconds(const char **text, struct time_span *span)
{
	*span = (struct time_span){ 0 };
	if (**text != ',' && !scan_decimal(text, &span->first))
		return false;
	if (scan_character(text, ',') && !is_span_end(**text) && !scan_decimal(text, &span->last))
		return false;
	if (span->last == 0)
		span->last = UINT64_MAX;
	return span->first <= span->last && is_span_end(**text);
}

static bool scan_percent(const char **text, uint64_t *share)
{
	return scan_decimal(text, share) && *share <= WHOLE && scan_character(text, '%');
}

static bool scan_shares(const char **text, uint64_t *from, uint64_t *to)
{
	uint64_t size, position = SECOND;

	if (!scan_percent(text, &size))
		return false;
	*from = size;
	if (scan_character(text, '-'))
		return scan_percent(text, to) && *from < *to;
	if (scan_character(text, '/') && !scan_decimal(text, &position))
		return false;
	if (size == 0 || position == 0 || position % SECOND || position / SECOND > WHOLE / size)
		return false;
	*to = size * (position / SECOND);
	*from = *to - size;
	return true;
}

static uint64_t time_at_share(struct time_span extent, uint64_t share)
{
	__uint128_t length = extent.last - extent.first;

	return extent.first + (uint64_t)((length * share + WHOLE / 2) / WHOLE);
}

/* Slices that touch share no sample, so that all of them add up to the recording. */
static bool scan_slice(const char **text, struct time_span extent, struct time_span *span)
{
	uint64_t from, to;

	if (!scan_shares(text, &from, &to))
		return false;
	*span = (struct time_span){ time_at_share(extent, from), time_at_share(extent, to) };
	span->last -= to < WHOLE && span->last > 0;
	return scan_character(text, ',') || is_span_end(**text);
}

bool time_spans_are_relative(const char *text)
{
	return text && strchr(text, '%');
}

static int span_compare(const void *left, const void *right)
{
	const struct time_span *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

struct error *time_spans_parse(struct time_spans *spans, const char *text, struct time_span extent)
{
	bool relative = time_spans_are_relative(text);

	for (const char *at = text; *(at += strspn(at, " "));) {
		struct time_span span;

		if (!(relative ? scan_slice(&at, extent, &span) : scan_seconds(&at, &span)))
			return error_hint(
				error_new(ERROR_USAGE, "'%s' is not a span of time", text),
				"write START,STOP in seconds, or shares such as 10%%/2 or "
				"30%%-40%%");
		TRY(vector_push(&spans->list, span));
	}
	spans->are_slices = relative;
	vector_sort(&spans->list, span_compare);
	return NULL;
}

bool time_spans_have(const struct time_spans *spans, uint64_t time)
{
	vector_each(span, &spans->list) {
		if (time >= span->first && time <= span->last)
			return true;
	}
	return spans->list.count == 0;
}

bool time_spans_clip(const struct time_spans *spans, uint64_t *start, uint64_t *end)
{
	uint64_t from = 0, to = 0;

	if (spans->list.count == 0)
		return *start < *end;
	vector_each(span, &spans->list) {
		uint64_t first = MAX(span->first, *start);
		uint64_t last = span->last < *end ? span->last + spans->are_slices : *end;

		if (first >= last)
			continue;
		if (to == 0)
			from = first;
		else if (first > to)
			break;
		to = MAX(to, last);
	}
	if (to == 0)
		return false;
	*start = from;
	*end = to;
	return true;
}

void time_spans_free(struct time_spans *spans)
{
	vector_free(&spans->list);
}
