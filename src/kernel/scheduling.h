/* How soon the calling thread runs when it wakes, and where. Each asks for as much as it may. */
#pragma once

#include "base/common.h"

/* Ahead of ordinary threads that have been running for a while. */
void thread_raise_priority(void);
/* At once, and for `slice` ns if possible. Gives whether that is certain, as with real-time
 * priority. */
bool thread_preempt_at_wake(uint64_t slice);
/* Of any thread: whether it runs ahead of one that has called thread_preempt_at_wake(). */
bool thread_is_realtime(int tid);
/* False if it may not run on that CPU. */
bool thread_bind(int cpu);
