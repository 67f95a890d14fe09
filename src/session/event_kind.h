/* What a recorded event's samples stand for. */
#pragma once

#include "base/text.h"
#include "wire/recording.h"
#include "wire/wait.h"

/* These are asked of each sample, so the first letter spares most of them a call. */
static inline const char *recorded_name_after(const struct recorded_event *event, const char *start)
{
	return event->name[0] == start[0] ? text_after(event->name, start) : NULL;
}

static inline bool recorded_is_named(const struct recorded_event *event, const char *name)
{
	const char *rest = recorded_name_after(event, name);

	return rest && !*rest;
}

/* Whether the event's periods are nanoseconds that a thread spent blocked. */
static inline bool recorded_is_off_cpu(const struct recorded_event *event)
{
	return recorded_name_after(event, OFF_CPU_EVENT_NAME) != NULL;
}

/* Whether the event's periods are nanoseconds that a thread waited for a CPU. */
static inline bool recorded_is_runnable(const struct recorded_event *event)
{
	return recorded_is_named(event, RUNNABLE_EVENT_NAME);
}

/* Whether the event's periods are a thread's wall time off the CPUs, blocked or runnable. */
static inline bool recorded_is_wait(const struct recorded_event *event)
{
	return recorded_is_off_cpu(event) || recorded_is_runnable(event);
}

/* Whether the event's periods are nanoseconds for which a lock's holder kept others blocked. */
static inline bool recorded_is_lock_held(const struct recorded_event *event)
{
	return recorded_is_named(event, LOCK_HELD_EVENT_NAME);
}

/* Whether the event's samples are made by the off-CPU stage: see wire/wait.h. */
static inline bool recorded_has_wait_facts(const struct recorded_event *event)
{
	return recorded_is_wait(event) || recorded_is_lock_held(event);
}

/* Whether the event's periods are nanoseconds on a CPU. */
static inline bool recorded_is_clock(const struct recorded_event *event)
{
	return attr_is_clock(&event->attr) && !recorded_has_wait_facts(event);
}

/* Whether the event has no samples, and only carries sideband records. */
static inline bool recorded_is_dummy(const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* Without the registers, a copy of the stack cannot be unwound. */
static inline bool recorded_has_stack_copies(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
	       event->attr.sample_type & PERF_SAMPLE_REGS_USER;
}

static inline bool recorded_has_stacks(const struct recorded_event *event)
{
	const struct event_attr *attr = &event->attr;

	return attr->sample_type & PERF_SAMPLE_CALLCHAIN || recorded_has_stack_copies(event) ||
	       (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
		attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}
