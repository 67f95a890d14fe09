/* A thread reads its own hardware counter with one instruction, where the kernel allows that. */
#pragma once

#include "wire/attr.h"

struct own_count {
	uint64_t value, enabled, running;
};

/* On arm64, an event must ask for this before it is opened. */
void own_counter_request(struct event_attr *attr);
/* NULL if the event can never be read in this way. */
const struct perf_event_mmap_page *own_counter_map(int fd);
/*
 * Gives false if the counter is not readable now, as when the event is stopped or multiplexed out.
 */
bool own_counter_read(const struct perf_event_mmap_page *page, struct own_count *count);
void own_counter_unmap(const struct perf_event_mmap_page *page);
