/* Names for locations. Each distinct location is looked up once, and only as deeply as is asked. */
#pragma once

#include "session/reasons.h"
#include "session/state.h"
#include "symbols/name_store.h"

/* The function whose machine code holds the location. Needs no debug information. */
MUST_CHECK struct error *names_function(struct session *session, const struct location *location,
					const struct function **function);
MUST_CHECK struct error *names_source(struct session *session, const struct location *location,
				      struct source_frames *source);
/* As names_source(), or without `inlines` the function alone, which lasts until the next call. */
MUST_CHECK struct error *names_frames(struct session *session, const struct location *location,
				      bool inlines, struct source_frames *source);

/* Looks up every location so far, one dso to a thread, so that the calls above are cheap. */
MUST_CHECK struct error *names_prepare(struct session *session, enum name_detail detail);

/* For a recorder: gives the store the names of every location so far. */
MUST_CHECK struct error *names_keep(struct session *session, struct name_store *store);
