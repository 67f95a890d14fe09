/* The events that the off-CPU stage takes and gives, and how it treats waits. */
#pragma once

#include "wire/recording.h"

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
