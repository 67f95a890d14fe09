#include "capture/sample/own_samples.h"

#include "base/text.h"
#include "wire/sample.h"

/* The common_flags field of every trace record, and its bits for hard, soft and NMI context. */
enum { COMMON_FLAGS_OFFSET = 2, IN_INTERRUPT = 0x08 | 0x10 | 0x40 };

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void own_samples_configure(const struct plan *plan, struct planned_event *planned)
{
	const struct event *event = planned->event;
	struct event_attr *attr = &planned->attr;
	/* The scheduler's records are about a second task too, and come once a wake, not a sample.
	 */
	bool is_trace = attr->type == PERF_TYPE_TRACEPOINT &&
			!text_equal(event->tracepoint_system ?: "", "sched");

	/* With :S, the counts of a sample that is left out would go to the next task's. */
	planned->skips_own_samples = !plan->options.in_library && !target_has_tasks(plan->target) &&
				     !(attr->sample_type & PERF_SAMPLE_READ) &&
				     (is_trace || is_page_fault(attr));
	if (planned->skips_own_samples && is_trace)
		attr->sample_type |= PERF_SAMPLE_RAW;
}

bool sample_is_from_interrupt(const struct record *record, const struct event_attr *attr)
{
	struct sample sample;

	return attr->type != PERF_TYPE_SOFTWARE && sample_decode(record, attr, &sample) &&
	       sample.raw.size > COMMON_FLAGS_OFFSET &&
	       sample.raw.data[COMMON_FLAGS_OFFSET] & IN_INTERRUPT;
}
