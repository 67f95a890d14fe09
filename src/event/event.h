/*
 * Events as the user named them, resolved to plain data: no perf fd is open. A name that stands
 * for several PMUs or tracepoints becomes one event for each. event/parse.h fills a list.
 */
#pragma once

#include "base/arena.h"
#include "base/number_set.h"
#include "wire/attr.h"

/* The attr.type of the values that tacho supplies itself. It never reaches the kernel. */
#define EVENT_TYPE_TOOL 0xfffffffeu

/* Each is its event's attr.config, as in perf. */
enum event_tool {
	TOOL_NONE,
	TOOL_DURATION_TIME, /* the three times are in nanoseconds */
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_HAS_PMEM, /* from here to TOOL_SYSTEM_TSC_FREQ, event.tool_constant holds the value */
	TOOL_NUM_CORES,
	TOOL_NUM_CPUS,
	TOOL_NUM_CPUS_ONLINE,
	TOOL_NUM_DIES,
	TOOL_NUM_PACKAGES,
	TOOL_SLOTS,
	TOOL_SMT_ON,
	TOOL_SYSTEM_TSC_FREQ,
	TOOL_CORE_WIDE, /* this and the next depend on the target: they are literals of metrics */
	TOOL_TARGET_CPU,
};

enum pmu_kind {
	PMU_OTHER, /* software, tracepoints, breakpoints, probes, msr: any task on any CPU */
	PMU_CORE, /* a CPU's own counters: any task, on `cpus` if the set is not empty */
	PMU_UNCORE, /* counts for no task: opened system-wide, on `cpus` only */
};

/* What an event's hardware writes to an AUX area, in place of samples. */
enum trace_kind { TRACE_NONE, TRACE_INTEL_PT, TRACE_ARM_SPE, TRACE_OTHER };

/* The modifiers that the user gave, on the event or its group, beyond what the attr shows. */
struct event_modifiers {
	bool privilege; /* u, k or h: no fallback or option may change the attr's exclusions */
	bool guest_or_host; /* G or H */
	bool precise_max; /* P: the opener tries precise_ip from 3 downwards */
	bool sample_read; /* S */
	bool weak; /* W: set on every event of the group */
	bool retire_latency; /* R: set on no group's leader unless all its events have it */
	bool no_regroup; /* X */
};

enum event_switch { SWITCH_UNSET, SWITCH_ON, SWITCH_OFF };

/* The terms between slashes that override a command's options for one event. 0 if not given. */
struct event_terms {
	uint64_t period; /* at most one of these two is set */
	uint64_t frequency;
	uint64_t default_period; /* the vendor's, for when neither a term nor an option sets one */
	const char *call_graph; /* "fp", "dwarf", "lbr" or "no" */
	uint64_t stack_size;
	uint64_t max_stack;
	uint64_t max_events; /* nr= */
	const char *branch_type; /* as for --branch-filter, or "no" */
	enum event_switch time;
	enum event_switch inherit;
	enum event_switch overwrite;
	bool percore; /* sum over the threads of a core */
	const char *metric_id;
	const char *for_sampling; /* the name of a given term that only sampling uses */
};

/* A vendor's figures in cycles, for when none was measured. */
struct retire_latency {
	bool known;
	double minimum, mean, maximum;
};

/* Why an event is in a list. */
enum event_role {
	ROLE_CHOSEN, /* the user named it, or it is the default */
	ROLE_OFF_CPU, /* its samples give the stacks of waits */
	ROLE_RUNNABLE, /* its samples, if it has any, are wake-ups */
	ROLE_LOCK_HELD, /* its samples give the stacks of threads that release a lock */
	ROLE_SWITCHES, /* a dummy whose switch records tell whose trace a CPU writes */
	ROLE_SIDEBAND, /* a dummy that carries the mmap, comm and task records */
};

struct event {
	const char *name; /* as perf prints it, with its modifiers: "cpu_core/cycles/u" */
	/*
	 * What the name settles: size, type, the configs, bp_type, exclude_*, precise_ip, pinned
	 * and exclusive. The rest is zero.
	 */
	struct event_attr attr;
	/* The generic hardware or cache event that was named, though sysfs gave a code for it. */
	bool is_generic;
	uint32_t generic_type;
	uint64_t generic_config;

	enum event_role role;

	/* A group's events are adjacent, leader first. */
	uint32_t leader; /* its index in the list; an event outside any group leads itself */
	uint32_t group_size; /* with the leader, on the leader; 0 on the other members */
	const char *group_name; /* from NAME{...}, or NULL */
	bool needs_leader; /* a top-down event: it stays with `slots` when a weak group breaks up */

	struct event_modifiers modifiers;
	struct event_terms terms;

	const char *pmu; /* "software", "tracepoint", "cpu", "uncore_imc_0", "tool"... */
	enum pmu_kind pmu_kind;
	enum trace_kind trace;
	struct number_set cpus; /* from the PMU's cpumask or cpus, or cpu=; empty for any CPU */
	double scale; /* count times scale is in `unit`: 1e-6 and "msec" for the clocks */
	const char *unit; /* "" if it has none */
	bool per_package; /* count it once for each die */
	bool snapshot; /* a level: the previous reading is not subtracted */

	/*
	 * The events that one name gave on several PMUs share `first_alike`, the index of the first
	 * of them, and `merged_name`. Uncore ones are summed into one row unless --no-merge is
	 * given; core ones only with --hybrid-merge. Any other event has its own index and name
	 * here.
	 */
	uint32_t first_alike;
	const char *merged_name;
	const char *unmerged_name; /* for --no-merge: it names the PMU */
	uint32_t
		group_member; /* of event_list_add_group(): its name's position from 1, or else 0 */
	uint32_t source; /* which call of event_list_parse() added it, counting from 0 */

	enum event_tool tool;
	uint64_t tool_constant;
	struct retire_latency retire_latency;

	const char *tracepoint_system; /* both NULL unless it is a tracepoint */
	const char *tracepoint_name;
	const char *filter; /* for PERF_EVENT_IOC_SET_FILTER, or NULL */
	int excluded_pid; /* or 0; the filter has its main thread, and a sampler drops the rest */
	struct transient_event *probe; /* the tracepoint that was defined for it, or NULL */
};

/* All zeros is an empty list. It owns all that its events point at, and outlives the catalogue. */
struct event_list {
	VECTOR(struct event) events;
	uint32_t source_count;
	struct arena arena;
};

#define AUTO_EVENT_LIST CLEANUP(event_list_free)

/*
 * --filter: for the events of the latest event_list_parse(), joined to an earlier one by &&. An
 * error if none of them takes a filter.
 */
MUST_CHECK struct error *event_list_add_filter(struct event_list *list, const char *filter);
/* --exclude-perf: a filter, on the same events, that drops what this process causes. */
MUST_CHECK struct error *event_list_exclude_process(struct event_list *list, int pid);
/* stat's --group: makes one group of all the events that the kernel counts. */
MUST_CHECK struct error *event_list_group_all(struct event_list *list);
/* For commands that count: an error if an event has a term that only sampling uses. */
MUST_CHECK struct error *event_list_check_countable(const struct event_list *list);
/* Frees what an event holds outside its list's arena. */
void event_release(struct event *event);
void event_list_free(struct event_list *list);

/* Whether both ask the same of the same PMU, however they were spelled or grouped. */
bool events_count_alike(const struct event *a, const struct event *b);

/* The code of Intel's `slots`, on a CPU that has it. */
#define SLOTS_CONFIG 0x400

static inline bool event_is_slots(const struct event *event)
{
	return event->attr.type == PERF_TYPE_RAW && event->attr.config == SLOTS_CONFIG;
}

static inline bool event_is_software(const struct event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static inline bool event_is_clock(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

/* Whether it can never happen in user mode, so that leaving out the kernel would give a false 0. */
bool event_is_kernel_only(const struct event *event);

/* Whether stat gives its retire latency in place of a count. */
static inline bool event_is_latency(const struct event *event)
{
	return !event->tool && event->modifiers.retire_latency;
}

static inline bool event_needs_counter(const struct event *event)
{
	return !event->tool && !event->modifiers.retire_latency;
}
