/*
 * The stage that turns context switches into the samples of wire/wait.h. The two switch records
 * around a wait give its length. Its stack and its facts come from a sample of the context-switch
 * event, or from a look at the blocked thread (wire/wait_records.h). A wake-up, or else the
 * thread's schedstat, divides it into time blocked and time waiting for a CPU.
 *
 * A wait that is still going on is given up to each SOURCE_RECORD_FLUSH and SOURCE_RECORD_PAUSE.
 */
#pragma once

#include "session/session.h"
#include "session/stages/off_cpu_options.h"

MUST_CHECK struct error *off_cpu_add_stage(struct session *session,
					   const struct off_cpu_options *options);
