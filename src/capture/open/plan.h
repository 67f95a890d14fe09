/*
 * What will be asked of the kernel, as plain data. plan_make() gives each event an attr for the
 * target; the caller may then edit the attrs; opening edits them again where it has to fall back,
 * and leaves each event's fate beside it. The events and the target outlive the plan, and the plan
 * outlives what is opened from it. A plan is open in one place at a time.
 */
#pragma once

#include "base/notes.h"
#include "capture/open/target.h"
#include "event/event.h"

enum event_fate {
	FATE_PLANNED,
	FATE_OPEN,
	FATE_NOT_KERNEL, /* a tool event, or a retire latency among counters: never opened */
	FATE_NOT_SUPPORTED, /* the kernel or the hardware has no such event */
	FATE_NOT_COUNTED, /* it exists, but this user or this group cannot have it */
};

struct planned_event {
	const struct event *event;
	uint32_t event_index; /* in the event list; --for-each-cgroup repeats the whole list */
	const char *name; /* as opened: a fallback adds ":u", or names the substitute */
	struct event_attr attr;
	uint32_t leader; /* its index in the plan; a weak group's members may come to lead */
	const char *cgroup; /* as it is shown, or NULL */
	const char *cgroup_path;
	/* If the machine lacks the event, the CPU clock takes its place, with a note. */
	bool clock_may_stand_in;
	/* It has the default frequency, which the recorder may vary. */
	bool rate_is_free;
	/* Its samples and switch records account for the CPU time of the target's threads. */
	bool covers_cpu_time;
	bool skips_own_samples; /* see capture/sample/own_samples.h */
	bool keeps_switches; /* the user asked for those records too */
	uint64_t threshold; /* for ROLE_OFF_CPU: shorter waits are summed */
	enum event_fate fate;
	struct error *cause; /* of the last two fates; the plan's */
};

struct plan_options {
	/*
	 * Otherwise a command is measured from its exec, and any other target from the start call.
	 */
	bool start_disabled;
	/* For the events that have no u, k or h of their own. */
	bool all_user, all_kernel;
	bool in_library; /* this process has work of its own, besides measuring */
	struct notes *notes; /* for fallbacks and for CPUs that come and go; may be NULL */
	/*
	 * For -vv, or NULL. Called before each open with no `result`, then with its fd or -errno.
	 */
	void (*trace)(const struct event_attr *attr, int pid, int cpu, int group,
		      unsigned long flags, const int *result);
};

/* How a hardware trace is kept. The user chooses the first four. */
struct aux_plan {
	size_t size; /* of each AUX area, in bytes; 0 for the usual */
	bool snapshots; /* the areas are overwritten, and read only on request */
	bool snapshot_at_end;
	uint64_t snapshot_size; /* 0 for the whole area */
	size_t size_enough; /* no note is added unless the areas end up smaller than this */
	const struct event *event; /* the first that traces, or NULL */
};

struct plan {
	VECTOR(struct planned_event) events;
	const struct target *target;
	struct plan_options options;
	/* In a plan for sampling. */
	uint64_t max_frequency; /* that the kernel allows */
	int32_t clock; /* of every record's time */
	uint64_t clock_offset; /* to add to it, where it stands in for the kernel's own */
	struct aux_plan aux;
	bool overwrites; /* the rings keep only the newest samples */
	struct arena arena;
};

#define AUTO_PLAN CLEANUP(plan_free)

/*
 * Sets inherit and the exclusions. `disabled` and `enable_on_exec` are the opener's
 * to set. The plan must be freed even after an error.
 */
MUST_CHECK struct error *plan_make(struct plan *plan, const struct event_list *events,
				   const struct target *target, const struct plan_options *options);
/* Whether the event goes by that name, as typed or as opened. NULL names every event. */
bool planned_event_is_named(const struct planned_event *planned, const char *name);
/* Whether it is a dummy that is there for its mmap, comm and task records. */
bool planned_event_is_sideband(const struct planned_event *planned);
/* Whether it is left on while the others are switched. */
bool planned_event_stays_on(const struct planned_event *planned);
/* The index of the first event with that role, or NO_ID. */
uint32_t plan_find(const struct plan *plan, enum event_role role);
/* The time now, as the records of a plan for sampling give it. */
uint64_t plan_now(const struct plan *plan);
bool plan_has_event(const struct plan *plan, const char *name);
void plan_free(struct plan *plan);
