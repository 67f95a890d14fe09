/*
 * Made-up Intel PT and Arm SPE, linked in at kernel/perf.h. Every other event is the real kernel's,
 * so the sideband is real. It refuses what the kernel refuses, with the same errno, and aborts on
 * what the kernel would take but give no usable trace for.
 *
 * If $AUX_STAND_IN is set, programs send requests to TRACE_SOCKET in the current folder.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "../cases/trace_request.h"

enum { STAND_IN_INTEL_PT = 100, STAND_IN_ARM_SPE /* and all above */ };

/* Of the made-up events' rings and areas together, in bytes. */
extern size_t stand_in_lockable, stand_in_locked;

/* Whether it was written. */
bool stand_in_trace(const struct trace_request *request);
