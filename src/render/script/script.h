/* Writes a session's items as lines of text, in the layout of perf 6.1's `script`. */
#pragma once

#include "render/script/options.h"
#include "session/session.h"

struct script;

/* The options and the session must outlast it. */
MUST_CHECK struct error *script_open(const struct script_options *options, struct session *session,
				     struct script **script);
/* For the session's current item, a sample or any other record. */
MUST_CHECK struct error *script_write(struct script *script, const struct item *item,
				      struct output *output);
void script_close(struct script *script);
DEFINE_CLEANUP(struct script, script_close)

/* Whether any event's stacks would be printed; if not, a session can skip them. */
bool script_needs_stacks(const struct script_options *options, const struct recording *recording);
