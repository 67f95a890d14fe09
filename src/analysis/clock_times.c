#include "analysis/clock_times.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* Nanoseconds since 1970 fit in 63 bits until the year after the last. */
enum { FIRST_YEAR = 1970 - 1900, LAST_YEAR = 2261 - 1900 };

struct clock_time {
	struct tm parts;
	uint64_t fraction;
	bool has_date, has_zone;
	long zone; /* seconds east of Greenwich */
};

bool time_text_has_clock(const char *text)
{
	return text && !time_spans_are_relative(text) && strpbrk(text, ":-");
}

/* Unlike strptime() alone, it skips no space, and changes nothing if the text does not fit. */
static bool scan(const char **text, const char *format, struct tm *parts)
{
	struct tm read = *parts;
	const char *end = isspace((unsigned char)**text) ? NULL : strptime(*text, format, &read);

	if (end) {
		*text = end;
		*parts = read;
	}
	return end;
}

static bool date_exists(const struct tm *parts)
{
	struct tm normal = *parts;

	timegm(&normal);
	return normal.tm_mday == parts->tm_mday && parts->tm_year >= FIRST_YEAR &&
	       parts->tm_year <= LAST_YEAR;
}

static bool scan_time(const char **text, struct clock_time *time)
{
	const char *at = *text;

	*time = (struct clock_time){ 0 };
	time->has_date = scan(&at, "%Y-%m-%d", &time->parts);
	if (time->has_date && !date_exists(&time->parts))
		return false;
	*text = at;
	at += time->has_date && (*at == 'T' || *at == ' ');
	if (!scan(&at, "%H:%M", &time->parts))
		return time->has_date;
	if (scan(&at, ":%S", &time->parts) && *at == '.') {
		uint64_t unit = SECOND;

		while (isdigit((unsigned char)*++at))
			time->fraction += (unit /= 10) * (uint64_t)(*at - '0');
	}
	time->has_zone = scan(&at, "%z", &time->parts);
	time->zone = time->parts.tm_gmtoff;
	*text = at;
	return true;
}

/* A time with no date is taken `days` after the day of `near`. */
static uint64_t wall_time_of(const struct clock_time *time, uint64_t near, int days)
{
	time_t seconds = (time_t)(near / SECOND) + time->zone;
	struct tm parts = time->parts, day = { 0 };

	if (!time->has_date) {
		(time->has_zone ? gmtime_r : localtime_r)(&seconds, &day);
		parts.tm_year = day.tm_year;
		parts.tm_mon = day.tm_mon;
		parts.tm_mday = day.tm_mday + days;
	}
	parts.tm_isdst = -1;
	seconds = time->has_zone ? timegm(&parts) - time->zone : mktime(&parts);
	return seconds < 0 ? 0 : (uint64_t)seconds * SECOND + time->fraction;
}

static uint64_t last_before(const struct clock_time *time, uint64_t limit)
{
	uint64_t wall = wall_time_of(time, limit, 0);

	return wall <= limit ? wall : wall_time_of(time, limit, -1);
}

static uint64_t first_after(const struct clock_time *time, uint64_t limit)
{
	uint64_t wall = wall_time_of(time, limit, 0);

	return wall >= limit ? wall : wall_time_of(time, limit, 1);
}

/* Never 0, which as a stop would mean the end. */
static void seconds_write(uint64_t wall, const struct wall_clock *clock, struct output *output)
{
	uint64_t time = wall > clock->offset ? wall - clock->offset : 1;

	output_format(output, "%" PRIu64 ".%09" PRIu64, time / SECOND, time % SECOND);
}

static bool is_span_end(char character)
{
	return character == '\0' || character == ' ';
}

static bool span_write(const char **text, const struct wall_clock *clock, struct output *seconds)
{
	uint64_t first = clock->offset + clock->extent.first;
	uint64_t last = clock->offset + clock->extent.last;
	bool has_start = **text != ',';
	struct clock_time time;

	if (has_start) {
		if (!scan_time(text, &time))
			return false;
		first = last_before(&time, last);
		seconds_write(first, clock, seconds);
	}
	output_char(seconds, ',');
	if (**text == ',' && !is_span_end(*++*text)) {
		if (!scan_time(text, &time))
			return false;
		uint64_t stop = last_before(&time, last);

		if (has_start || stop < first)
			stop = first_after(&time, first);
		if (has_start && stop < first)
			return false;
		seconds_write(stop, clock, seconds);
	}
	return is_span_end(**text);
}

struct error *clock_spans_write(const char *text, const struct wall_clock *clock,
				struct output *seconds)
{
	for (const char *at = text; *(at += strspn(at, " "));) {
		output_text(seconds, seconds->size ? " " : "");
		if (!span_write(&at, clock, seconds))
			return error_hint(
				error_new(ERROR_USAGE, "'%s' is not a span of time", text),
				"write START,STOP in seconds, or as 23:05,23:06 or "
				"'2026-03-01 23:05:30,23:06'");
	}
	return output_flush(seconds);
}

struct error *clock_since_write(const char *text, const struct wall_clock *clock,
				struct output *seconds)
{
	uint64_t now = clock_read(CLOCK_REALTIME), length;
	struct clock_time time;
	const char *rest = text;

	if (text_to_duration(text, &length))
		seconds_write(now - MIN(length, now), clock, seconds);
	else if (scan_time(&rest, &time) && !*rest)
		seconds_write(last_before(&time, now), clock, seconds);
	else
		return error_new(ERROR_USAGE,
				 "--since needs a length of time such as 30s, 10m, 2h or 1d, or a "
				 "time such as 23:05, not '%s'",
				 text);
	output_char(seconds, ',');
	return output_flush(seconds);
}

void clock_time_write(uint64_t time, const struct wall_clock *clock, struct output *output)
{
	time_t seconds = (time_t)((clock->offset + time) / SECOND);
	char text[64] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%F %T", &parts);
	output_text(output, text);
}

void clock_span_write(struct time_span span, const struct wall_clock *clock, struct output *output)
{
	clock_time_write(span.first, clock, output);
	output_text(output, " to ");
	clock_time_write(span.last, clock, output);
}
