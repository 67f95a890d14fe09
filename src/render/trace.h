/* A tracepoint's fields as its format says to print them, through libtraceevent. */
#pragma once

#include "session/session.h"
#include "wire/tracepoint.h"

struct trace_printer;

/*
 * Appends the text of the session's current sample, not yet escaped; nothing if it is not a
 * tracepoint's. *printer starts as NULL, and is made on first use, which loads the library.
 */
MUST_CHECK struct error *trace_write(struct trace_printer **printer, struct session *session,
				     const struct item *item, struct output *output);
/* The same for one field of a tracepoint's sample, if it has one of that name. */
MUST_CHECK struct error *trace_write_field(struct trace_printer **printer, struct session *session,
					   const struct item *item, const char *name,
					   struct output *output, bool *found);
void trace_printer_close(struct trace_printer *printer);
