/*
 * Events are on from the start of an attach, and /proc is read at its end. A process that exits in
 * between can get no name and no mappings, so it counts as gone before the recording: this stage
 * drops its samples.
 */
#pragma once

#include "session/session.h"

/* `described_at` is when /proc had been read, by the events' clock. It outlasts the session. */
MUST_CHECK struct error *vanished_add_stage(struct session *session, const uint64_t *described_at);
