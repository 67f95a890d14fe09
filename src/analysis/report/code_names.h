/* How a report spells places in code. Each function appends text that is not escaped yet. */
#pragma once

#include "analysis/report/plan.h"

/* "[k] " for the kernel, "[.] " for a program, and so on. `cpu_mode` is 0 if it is not known. */
void name_write_mark(const struct location *location, uint16_t cpu_mode, struct output *output);
/* Deep template arguments are left out of a long name unless it is wanted `whole`. */
void name_write_function(const char *name, bool whole, struct output *output);
/* "NAME+0x1c", or the address if the function has no name. */
void name_write_offset(const struct frame_key *frame_key, bool whole, struct output *output);
void name_write_dso(const struct dso *dso, const struct report_options *options,
		    struct output *output);
void name_write_file(const char *file, const struct report_options *options, struct output *output);
/* "FILE:LINE"; without debug information "NAME+28", or else "OBJECT[ADDRESS]". */
void name_write_line(const struct frame_key *frame_key, const struct report_options *options,
		     bool whole, struct output *output);
/* A frame of a call graph, in as much detail as the graph's key has. */
void name_write_frame(const struct frame_key *frame_key, const struct report_options *options,
		      bool whole, struct output *output);

/* For a location that is not in the profile's stacks. `lines` also finds its file and line. */
MUST_CHECK struct error *frame_key_of_location(struct session *session,
					       const struct location *location, bool lines,
					       struct frame_key *frame_key);
