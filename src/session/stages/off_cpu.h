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

struct off_cpu_options {
	const struct recorded_event
		*blocked; /* the event of both the switch samples and the waits */
	const struct recorded_event *runnable;
	const struct recorded_event *lock_held; /* also that of the futex wake-ups; may be NULL */
	const struct recorded_event *look;
	uint64_t threshold; /* shorter waits are summed by thread and stack; may be 0 */
	bool keeps_switches; /* pass the switch records on */
	bool reads_delays; /* run delay records come */
};

MUST_CHECK struct error *off_cpu_add_stage(struct session *session,
					   const struct off_cpu_options *options);
