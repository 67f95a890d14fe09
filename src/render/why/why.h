/* The answer of `tacho why`, as one screen of text or as JSON. */
#pragma once

#include "analysis/why/answer.h"
#include "base/notes.h"
#include "base/output.h"

enum { WHY_MAX_LINES = 50, WHY_MAX_COLUMNS = 120 };

/* What the screen says besides the answer. The commands' words are quoted for a shell. */
struct why_context {
	const char *title;
	const char *input_options; /* that read the same recording again, or NULL if none can */
	const char *record_options; /* that make such a recording again, or NULL */
	const struct notes *notes;
	bool is_served; /* of a server's history, which no command can read */
};

MUST_CHECK struct error *why_write_text(const struct why_answer *answer,
					const struct why_context *context, struct output *output);
void why_write_json(const struct why_answer *answer, struct output *output);
