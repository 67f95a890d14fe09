#include "render/why/screen.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"

#define ARROW " <- "
#define ELLIPSIS "..."
#define LENGTH(literal) ((int)sizeof(literal) - 1)

enum { MAX_NAME_WIDTH = 56 };

static void clipped_write(struct output *output, const char *text, int width)
{
	bool fits = escape_width(text) <= width;

	escape_clipped(output, text, fits ? width : width - LENGTH(ELLIPSIS));
	output_text(output, fits ? "" : ELLIPSIS);
}

static int screen_column(struct screen *screen)
{
	return escape_width(output_string(&screen->line));
}

void screen_name(struct screen *screen, const char *name)
{
	clipped_write(&screen->line, name, MAX_NAME_WIDTH);
}

void screen_time(struct screen *screen, uint64_t time, int width)
{
	static const struct {
		uint64_t length;
		const char *name;
	} units[] = { { MICROSECOND, "us" }, { MILLISECOND, "ms" }, { SECOND, "s" } };
	size_t unit = 0;
	char text[32] = "0";

	while (unit + 1 < COUNT_OF(units) &&
	       time + units[unit].length / 2 >= units[unit + 1].length)
		unit++;

	double number = (double)time / (double)units[unit].length;
	if (time)
		snprintf(text, sizeof(text), "%.*f %s", (number < 9.995) + (number < 99.95), number,
			 units[unit].name);
	screen_add(screen, "%s%*s", width ? " " : "", MAX(width - 1, 0), text);
}

void screen_percent(struct screen *screen, uint64_t part, uint64_t whole)
{
	screen_add(screen, " %3.0f%%", whole ? 100 * (double)part / (double)whole : 0);
}

void screen_pad(struct screen *screen, int column)
{
	output_repeat(&screen->line, ' ', column - screen_column(screen));
}

static int step_width(const char *name)
{
	return LENGTH(ARROW) + MIN(escape_width(name), MAX_NAME_WIDTH);
}

static size_t names_that_fit(const char *const *names, size_t count, int column, bool begins)
{
	size_t i = 0;

	column -= begins ? LENGTH(ARROW) : 0;
	for (; i < count; i++) {
		int next_width = 0;

		column += step_width(names[i]);
		/* Callers with no name are worth their room only before one that has a name. */
		if (text_equal(names[i], WHY_UNNAMED))
			next_width = i + 1 < count ? step_width(names[i + 1]) : WHY_MAX_COLUMNS;
		if ((i || !begins) && column + next_width > WHY_MAX_COLUMNS)
			break;
	}
	return i;
}

size_t screen_path(struct screen *screen, const char *const *names, size_t count, bool begins)
{
	count = names_that_fit(names, count, screen_column(screen), begins);
	for (size_t i = 0; i < count; i++) {
		output_text(&screen->line, i || !begins ? ARROW : "");
		screen_name(screen, names[i]);
	}
	return count;
}

static bool paths_are_equal(const struct why_path *a, const struct why_path *b)
{
	return a->length == b->length &&
	       memcmp(a->names, b->names, a->length * sizeof(*a->names)) == 0;
}

size_t screen_fit_paths(const struct why_paths *paths, int column, bool begins,
			struct why_path *fitted, size_t max)
{
	size_t count = 0;

	vector_each(whole, &paths->list) {
		struct why_path path = *whole;
		size_t i = 0;

		path.length = names_that_fit(path.names, path.length, column, begins);
		while (i < count && !paths_are_equal(&fitted[i], &path))
			i++;
		if (i == max)
			continue;
		if (i < count)
			path.time += fitted[i].time;
		else
			count++;
		for (; i > 0 && fitted[i - 1].time < path.time; i--)
			fitted[i] = fitted[i - 1];
		fitted[i] = path;
	}
	return count;
}

void screen_count(struct screen *screen, uint64_t count, const char *noun)
{
	const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";

	screen_add(screen, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : ending);
}

void screen_end_line(struct screen *screen)
{
	clipped_write(&screen->text, output_string(&screen->line), WHY_MAX_COLUMNS);
	output_char(&screen->text, '\n');
	screen->line.size = 0;
	screen->line_count++;
}

void screen_end_wrapped(struct screen *screen, size_t max_lines)
{
	AUTO_OUTPUT struct output whole = { 0 };

	escape_terminal(&whole, output_string(&screen->line));
	screen->line.size = 0;

	const char *rest = output_string(&whole);
	for (; max_lines > 1; max_lines--) {
		/* No character takes more columns than bytes. */
		size_t room = WHY_MAX_COLUMNS - screen->line.size;
		const char *blank = strlen(rest) > room ? memrchr(rest, ' ', room + 1) : NULL;

		if (!blank)
			break;
		output_bytes(&screen->line, rest, (size_t)(blank - rest));
		screen_end_line(screen);
		screen_add(screen, "  ");
		rest = blank + 1;
	}
	output_text(&screen->line, rest);
	screen_end_line(screen);
	screen->line.failure = screen->line.failure ?: whole.failure;
}

void screen_heading(struct screen *screen, const char *heading)
{
	screen_end_line(screen);
	output_text(&screen->line, heading);
}

/* A command that is cut would not work, so a long one goes on after a backslash. */
static bool command_write(struct screen *screen, const char *start, const char *first,
			  const char *second)
{
	screen_add(screen, "  More: tacho %s%s", start, first);
	if (screen_column(screen) + LENGTH(" \\") > WHY_MAX_COLUMNS ||
	    escape_width(second) + LENGTH("    ") > WHY_MAX_COLUMNS) {
		screen->line.size = 0;
		return false;
	}
	if (screen_column(screen) + 1 + escape_width(second) > WHY_MAX_COLUMNS) {
		screen_add(screen, " \\");
		screen_end_line(screen);
		screen_add(screen, "   ");
	}
	screen_add(screen, " %s", second);
	screen_end_line(screen);
	return true;
}

void screen_command(struct screen *screen, const char *command)
{
	const struct why_context *context = screen->context;
	char piped[WHY_MAX_COLUMNS * 2];

	if (context->is_served)
		return;
	snprintf(piped, sizeof(piped), "| tacho %s", command);
	if (context->input_options && command_write(screen, "", command, context->input_options))
		return;
	if (context->record_options &&
	    command_write(screen, "record --off-cpu -o - ", context->record_options, piped))
		return;
	screen_add(screen, "  More, with the recording as perf.data%s: tacho %s",
		   context->input_options ? "" : " (--keep)", command);
	screen_end_line(screen);
}
