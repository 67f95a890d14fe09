/* Samples as JSON: a line for each, or one document in the layout of `perf data convert`. */
#pragma once

#include "session/session.h"

struct sample_json;

/* The session and the output must outlast it. */
MUST_CHECK struct error *sample_json_open(struct session *session, bool inlines,
					  struct output *output, struct sample_json **writer);
/* Without these two, each sample is a line of its own. */
void sample_json_begin_document(struct sample_json *writer);
void sample_json_end_document(struct sample_json *writer);
MUST_CHECK struct error *sample_json_add(struct sample_json *writer, const struct item *sample);
void sample_json_close(struct sample_json *writer);
DEFINE_CLEANUP(struct sample_json, sample_json_close)
