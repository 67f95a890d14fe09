/*
 * The clock of an event that names none. Only its times can be matched with those in a hardware
 * trace, and clock_gettime() cannot read it.
 */
#pragma once

#include "wire/auxtrace.h"

/* What to add to CLOCK_MONOTONIC_RAW, modulo 2^64, to get that clock's time. */
MUST_CHECK struct error *perf_clock_offset(uint64_t *offset);
/* From the first page of the ring of such an event. All zeros if the kernel gives none. */
struct time_conversion perf_clock_conversion(struct perf_event_mmap_page *page);
