/* The scheduler's events, from which Perfetto draws each CPU's schedule and each thread's states.
 */
#pragma once

#include "analysis/runs.h"
#include "render/perfetto/packet.h"

/* Names the kernel, whose version says what the bits of a thread's state mean. */
void schedule_begin(struct packets *packets, const struct recording *recording);
/* The `context` of a struct run_visitor for these two is the packets. */
void schedule_write_run(void *context, const struct run *run);
void schedule_write_wakeup(void *context, const struct wakeup *wakeup);
