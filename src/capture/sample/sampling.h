/*
 * What to sample, as plain data, and the attrs that follow from it. Nothing here opens an event.
 *
 *	event_list_parse() for the user's events, then sampling_add_events()
 *	plan_make(), then sampling_configure()
 */
#pragma once

#include "capture/open/plan.h"
#include "capture/sample/sampling_parse.h"
#include "event/parse.h"
#include "wire/wait.h"

/* All zeros samples the instruction pointer 4,000 times a second. */
struct sampling_options {
	uint64_t frequency, period; /* at most one of them */
	bool strict_frequency; /* one above the kernel's limit is an error */
	bool no_samples;

	struct call_graph call_graph;
	bool user_callchains, kernel_callchains; /* only that half of a stack */
	bool off_cpu; /* implies CALL_GRAPH_UNWIND unless another mode is set */

	/* What a sample holds besides its ip, task and time. */
	bool address, physical_address, data_source, data_page_size, code_page_size;
	bool weight, transaction, cpu, raw, cgroup, with_period;
	uint64_t branches; /* PERF_SAMPLE_BRANCH_* */
	uint64_t user_registers, interrupt_registers;
	struct sampling_clock clock;

	/* Records other than samples. */
	bool switch_events, namespaces, thread_counts, data_mappings, no_build_ids;
	bool no_build_ids_at_all, no_bpf; /* -B and --no-bpf-event */
	int64_t off_cpu_threshold_ms;

	bool overwrite; /* the rings keep only the newest samples, until a snapshot */
	struct aux_plan aux; /* for capture/sample/sampling_aux.h */
};

/*
 * Appends the default event if the list is empty, and then the events for the other roles.
 */
MUST_CHECK struct error *sampling_add_events(const struct sampling_options *options,
					     struct catalogue *catalogue,
					     struct event_list *events);

/* What the kernel allows this process. */
struct sampling_limits {
	uint64_t frequency;
	bool user_space_only;
};

struct sampling_limits sampling_limits_read(void);
MUST_CHECK struct error *sampling_configure(const struct sampling_options *options,
					    struct sampling_limits limits, struct plan *plan);
/* For each of that many rings: room for what comes while the drain waits for a CPU. */
size_t sampling_ring_size(const struct plan *plan, size_t rings);
/* Shortens the stack copies that are unwound, with a note, if a ring holds too few of them. */
bool sampling_fit_stacks(struct plan *plan, size_t ring_size);

/*
 * CALL_GRAPH_DWARF copies the stack too, but does without the kernel's walk of the user's frames.
 */
static inline bool sampling_unwinds(const struct event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER && !attr->exclude_callchain_user;
}
