/* The page for a person: a form, the flame graph in a frame, and `why` for each stretch. */
#include <limits.h>
#include <unistd.h>

#include "analysis/history/replay.h"
#include "analysis/why/why.h"
#include "cli/serve/live_profile.h"
#include "cli/serve/routes.h"
#include "cli/serve/stretch.h"
#include "render/flame/history_page.h"
#include "render/why/why.h"

static struct error *summary_write(const struct history_snapshot *history, struct time_span span,
				   struct notes *notes, struct output *output)
{
	AUTO(replay_close) struct replay *replay = NULL;
	AUTO(why_close) struct why *why = NULL;
	AUTO_OUTPUT struct output title = { 0 };
	const struct why_answer *answer;

	TRY(replay_open(history, span, &replay));
	TRY(why_open(replay->session, span, &why));
	for (const struct item *item;;) {
		TRY(replay_next(replay, &item));
		if (!item)
			break;
		TRY(why_add(why, item));
	}
	TRY(why_finish(why, &answer));
	replay_describe(replay, notes);
	notes_sort(notes);
	stretch_write_times(history, span, &title);
	struct why_context context = { output_string(&title), .notes = notes, .is_served = true };
	TRY(why_write_text(answer, &context, output));
	return output_flush(output);
}

static struct error *page_answer(struct request *request)
{
	const struct history_snapshot *history = &request->history;
	AUTO_OUTPUT struct output kept = { 0 }, time = { 0 }, base = { 0 };
	AUTO_OUTPUT struct output summary = { 0 }, base_summary = { 0 };
	AUTO_NOTES struct notes notes = { 0 }, base_notes = { 0 };
	char host[HOST_NAME_MAX + 1] = "";
	struct stretches stretches;

	TRY(stretches_choose(request, &notes, &stretches));
	TRY(summary_write(history, stretches.of[SIDE_AFTER], &notes, &summary));
	stretch_write_exactly(stretches.of[SIDE_AFTER], &time);
	if (stretches.compares) {
		TRY(summary_write(history, stretches.of[SIDE_BEFORE], &base_notes, &base_summary));
		stretch_write_exactly(stretches.of[SIDE_BEFORE], &base);
	}
	stretch_write_times(history, history->span, &kept);
	gethostname(host, sizeof(host));
	/* A token that came in a header is a proxy's, which its users should not learn. */
	struct history_page page = {
		host,
		output_string(&kept),
		request->argument(request, "token"),
		request->argument(request, "time") ?: "",
		request->argument(request, "base") ?: "",
		output_string(&time),
		output_string(&base),
		output_string(&summary),
		output_string(&base_summary),
	};
	history_page_write(&page, &request->body);
	return error_first(output_flush(&time), output_flush(&base));
}

const struct route page_route = { "/", "text/html; charset=utf-8", NULL, live_profile_snapshot,
				  page_answer };
