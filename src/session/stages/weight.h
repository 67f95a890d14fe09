/* A stage that makes an integer field of each sample its period, and so the weight of every view.
 */
#pragma once

#include "session/session.h"

/*
 * `name` is a field, as for tracepoint_field_qualified(). Samples of
 * events that lack the field are dropped, with a note. It is an error if no event has it.
 */
MUST_CHECK struct error *weight_add_stage(struct session *session, const char *name);
