/*
 * The stage that turns context switches into samples of the time that threads spend blocked. A
 * sample of the context-switch event gives the stack, and the two switch records around a wait give
 * its length: from leaving the CPU without being preempted until running again.
 *
 * A wait that is still going on is given up to each SOURCE_RECORD_FLUSH and SOURCE_RECORD_PAUSE.
 */
#pragma once

#include "session/session.h"

struct off_cpu_options {
	const struct recorded_event *event; /* the event of both the switch samples and the waits */
	uint64_t threshold; /* shorter waits are summed by thread and stack; may be 0 */
	bool keeps_switches; /* pass the switch records on */
};

MUST_CHECK struct error *off_cpu_add_stage(struct session *session,
					   const struct off_cpu_options *options);
