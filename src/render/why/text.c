/* Puts the parts together, with as many rows as fit. */
#include "render/why/parts.h"

enum { NOTE_LINES = 2 };

static void title_write(struct screen *screen)
{
	const struct why_answer *answer = screen->answer;

	screen_name(screen, screen->context->title);
	screen_add(screen, ": ");
	screen_time(screen, answer->duration, 0);
	/* Threads are counted by their time, of which a recording of other events knows nothing. */
	if (answer->threads.count) {
		screen_add(screen, ", ");
		screen_count(screen, answer->threads.count, "thread");
		screen_add(screen, " in ");
		screen_count(screen, answer->processes.count, "process");
	}
	screen_add(screen, answer->deadlocks.count ? ". It is in a deadlock." : "");
	screen_end_line(screen);
}

static void notes_write(struct screen *screen)
{
	const struct notes *notes = screen->context->notes;
	size_t shown = MIN(notes->list.count, MAX(screen->max_rows / 2, 1));

	if (shown)
		screen_end_line(screen);
	for (size_t i = 0; i < shown; i++) {
		const struct note *note = &notes->list.items[i];

		screen_add(screen, "Note: %s%s%s", note->message, note->hint ? "; " : "",
			   note->hint ?: "");
		screen_end_wrapped(screen, NOTE_LINES);
	}
	if (shown == notes->list.count)
		return;
	screen_add(screen,
		   screen->context->is_served ? "The flame graph has " : "'tacho report' has ");
	screen_count(screen, notes->list.count - shown, "more note");
	screen_end_line(screen);
}

struct error *why_write_text(const struct why_answer *answer, const struct why_context *context,
			     struct output *output)
{
	struct screen screen = { answer, context, MAX_ROWS + 1 };

	do {
		screen.max_rows--;
		screen.line_count = screen.text.size = 0;
		title_write(&screen);
		why_write_account(&screen);
		why_write_hot_code(&screen);
		why_write_waits(&screen);
		why_write_locks(&screen);
		notes_write(&screen);
	} while (screen.line_count > WHY_MAX_LINES && screen.max_rows > 1);
	output_bytes(output, screen.text.data, screen.text.size);

	struct error *error = error_first(output_flush(&screen.text), output_flush(&screen.line));
	output_free(&screen.text);
	output_free(&screen.line);
	return error;
}
