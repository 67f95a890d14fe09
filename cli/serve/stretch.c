#include "cli/serve/stretch.h"

#include <inttypes.h>

#include "analysis/clock_times.h"
#include "base/clock.h"
#include "base/text.h"

static struct wall_clock clock_of(const struct history_snapshot *history)
{
	const struct recorded_clock *clock = &history->recording.clock;

	return (struct wall_clock){ clock->wall_time - clock->time, history->span };
}

void stretch_write_times(const struct history_snapshot *history, struct time_span span,
			 struct output *output)
{
	struct wall_clock clock = clock_of(history);

	clock_span_write(span, &clock, output);
}

void stretch_write_exactly(struct time_span span, struct output *output)
{
	output_format(output, "%" PRIu64 ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64,
		      span.first / SECOND, span.first % SECOND, span.last / SECOND,
		      span.last % SECOND);
}

/* "5m" is the last five minutes, and "10m,5m" the five before those. */
static bool ages_parse(const char *text, uint64_t now, struct time_span *span)
{
	AUTO_FREE char *copy = strdup(text);
	char *end = copy, *start = strsep(&end, ",");
	uint64_t start_age, end_age = 0;

	if (!start || !text_to_duration(start, &start_age) ||
	    (end && !text_to_duration(end, &end_age)))
		return false;
	*span = (struct time_span){ now - MIN(start_age, now), now - MIN(end_age, now) };
	return true;
}

static bool times_parse(const char *text, const struct history_snapshot *history,
			struct time_span *span)
{
	CLEANUP(time_spans_free) struct time_spans spans = { 0 };
	AUTO_OUTPUT struct output seconds = { 0 };
	struct wall_clock clock = clock_of(history);

	if (time_text_has_clock(text)) {
		if (error_discard(clock_spans_write(text, &clock, &seconds)))
			return false;
		text = output_string(&seconds);
	}
	if (error_discard(time_spans_parse(&spans, text, history->span)) || spans.list.count != 1)
		return false;
	*span = spans.list.items[0];
	return true;
}

static struct error *stretch_parse(const char *text, const struct history_snapshot *history,
				   struct time_span *span)
{
	if ((ages_parse(text, history->span.last, span) || times_parse(text, history, span)) &&
	    span->first < span->last)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "'%s' is not a stretch of time", text),
			  "write 5m for the last five minutes, 10m,5m for the five before those, "
			  "or 23:05,23:06");
}

static struct error *stretch_clip(const char *text, const struct history_snapshot *history,
				  struct notes *notes, struct time_span *span)
{
	AUTO_OUTPUT struct output kept = { 0 };

	stretch_write_times(history, history->span, &kept);
	if (span->last <= history->span.first || span->first >= history->span.last)
		return error_hint(
			error_new(ERROR_UNSUPPORTED, "the history has nothing of '%s'", text),
			"it is from %s", output_string(&kept));
	if (span->first && span->first < history->span.first)
		notes_add(notes, NULL, "a part of '%s' is not in the history, which is from %s",
			  text, output_string(&kept));
	span->first = MAX(span->first, history->span.first);
	span->last = MIN(span->last, history->span.last);
	return NULL;
}

static void lengths_compare(const struct stretches *stretches, struct notes *notes)
{
	const struct time_span *of = stretches->of;
	double before = (double)(of[SIDE_BEFORE].last - of[SIDE_BEFORE].first) / SECOND;
	double after = (double)(of[SIDE_AFTER].last - of[SIDE_AFTER].first) / SECOND;

	if (MIN(before, after) < 0.99 * MAX(before, after))
		notes_add(notes, "choose two of one length",
			  "amounts are compared, and the stretches last %.1f s and %.1f s", before,
			  after);
}

struct error *stretches_choose(const struct request *request, struct notes *notes,
			       struct stretches *stretches)
{
	const struct history_snapshot *history = &request->history;
	const char *time = request->argument(request, "time") ?: "";
	const char *base = request->argument(request, "base") ?: "";
	struct time_span *before = &stretches->of[SIDE_BEFORE], *after = &stretches->of[SIDE_AFTER];

	*after = history->span;
	if (*time) {
		TRY(stretch_parse(time, history, after));
		TRY(stretch_clip(time, history, notes, after));
	}
	stretches->compares = *base != '\0';
	if (!stretches->compares)
		return NULL;
	*before = (struct time_span){ after->first - MIN(after->last - after->first, after->first),
				      after->first };
	if (!text_equal(base, "before"))
		TRY(stretch_parse(base, history, before));
	TRY(stretch_clip(base, history, notes, before));
	lengths_compare(stretches, notes);
	return NULL;
}
