/* What the files of the public library share. They include its header only through this one. */
#pragma once

#pragma GCC visibility push(default)
#include "tacho/tacho.h"
#pragma GCC visibility pop

#include "base/notes.h"
#include "capture/count/counters.h"

/* The public error is the private one under another name. */
static inline struct tacho_error *error_publish(struct error *error)
{
	return (struct tacho_error *)error;
}

static inline struct error *error_of(struct tacho_error *error)
{
	return (struct error *)error;
}

/* Copies options of any version's size into a zeroed struct of this version's. Accepts NULL. */
MUST_CHECK struct error *options_take(void *ours, size_t our_size, const void *theirs);
MUST_CHECK struct error *flags_check(uint64_t flags, uint64_t allowed);
const char *note_publish(const struct notes *notes, size_t index, const char **hint);

/*
 * Sets `counted` and `reason` from the times. `reason` is why the event can never count, or NULL.
 */
static inline void reading_judge(struct tacho_reading *reading, const char *reason)
{
	reading->counted = reading->time_running > 0;
	if (LIKELY(reading->counted))
		reading->reason = NULL;
	else if (reason)
		reading->reason = reason;
	else if (reading->time_enabled)
		reading->reason =
			"it never got a counter: its group is too large, or others hold them all";
	else
		reading->reason = "it has not been on while its target ran";
}

static inline void reading_set(struct tacho_reading *reading, struct count count,
			       const char *reason)
{
	reading->value = count_scaled(count);
	reading->raw = count.value;
	reading->time_enabled = count.enabled;
	reading->time_running = count.running;
	reading_judge(reading, reason);
}
