#include "capture/open/diagnosis.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "capture/open/dummy.h"
#include "kernel/permissions.h"
#include "kernel/sysfs.h"

#define HINT_DOCTOR "'tacho doctor' shows what works here"

static struct error *refusal(enum error_kind kind, const char *message, const char *hint)
{
	return error_hint(error_new(kind, "%s", message), "%s", hint);
}

static struct error *paranoid_refusal(const struct permissions *permissions, const char *what,
				      int level_needed)
{
	return error_hint(
		error_new(ERROR_PERMISSION,
			  "kernel.perf_event_paranoid is %d, which keeps %s from %s",
			  permissions->paranoid, what,
			  permissions->user_namespace ? "a user namespace" : "ordinary users"),
		"run as root%s, or: sudo sysctl kernel.perf_event_paranoid=%d",
		permissions->user_namespace ? " outside the namespace" : "", level_needed);
}

struct error *diagnosis_of_access(void)
{
	struct event_attr attr = dummy_attr();
	int number = attr_try(&attr, 0, -1);

	if (!number)
		return NULL;
	struct permissions permissions = permissions_read();
	/* Levels above 2 are Debian's and Ubuntu's, and yield to CAP_SYS_ADMIN only. */
	if (number == EACCES && permissions.paranoid > 2 && !permissions.admin)
		return paranoid_refusal(&permissions, "all perf events", 2);
	if (number != EACCES && number != EPERM && number != ENOSYS)
		return error_system(number, "the kernel opens no perf event");
	if (permissions.seccomp && (number != ENOSYS || permissions.paranoid != PARANOID_UNKNOWN))
		return refusal(ERROR_PERMISSION, "a seccomp filter refuses perf_event_open",
			       HINT_CONTAINER);
	if (number == ENOSYS)
		return refusal(
			ERROR_UNSUPPORTED, "this kernel has no perf events",
			"use one built with CONFIG_PERF_EVENTS; gVisor and emulators have none");
	return refusal(ERROR_PERMISSION, "a security module refuses perf events",
		       "look for SELinux or AppArmor denials in the kernel's log");
}

static bool has_core_pmu(void)
{
	AUTO_FOLDER_NAMES struct folder_names pmus = { 0 };

	if (error_discard(sysfs_list(&pmus, SYSFS_PMUS)))
		return true;
	vector_each(name, &pmus.names) {
		if (text_equal(*name, "cpu") || sysfs_exists(SYSFS_PMUS "/%s/cpus", *name))
			return true;
	}
	return false;
}

const char *diagnosis_missing_pmu(void)
{
	return has_core_pmu() ?
		       NULL :
		       "this machine has no hardware PMU, as is usual in a virtual machine";
}

static bool is_foreign_task(int pid, const struct permissions *permissions)
{
	struct event_attr attr = dummy_attr();

	return pid > 0 && !permissions->admin && attr_try(&attr, pid, -1) == EACCES;
}

static struct error *explain_denial(const struct failed_open *open)
{
	struct permissions permissions = permissions_read();
	const struct event_attr *attr = open->attr;
	int level = permissions.perfmon ? -1 : permissions.paranoid;

	TRY(diagnosis_of_access());
	if (is_foreign_task(open->pid, &permissions))
		return error_hint(error_new(ERROR_PERMISSION,
					    "task %d is another user's, or holds privileges",
					    open->pid),
				  "run as root, or with the capability CAP_PERFMON");
	if (open->pid < 0 && level > 0)
		return paranoid_refusal(&permissions, "whole CPUs", 0);
	if (attr->type == PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW) &&
	    level > -1)
		return paranoid_refusal(&permissions, "the fields of tracepoints", -1);
	if (level > 1 && (!attr->exclude_kernel || (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)))
		return paranoid_refusal(&permissions, "what happens in the kernel", 1);
	return error_hint(
		error_system(open->number, "the kernel refuses it"),
		"run as root; if that is refused too, look for lockdown in the kernel's log");
}

static bool is_hardware(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* Whether the event opens once a suspected part of it has been taken out. */
static bool opens_as(const struct failed_open *open, const struct event_attr *changed)
{
	return memcmp((const char *)changed, (const char *)open->attr, sizeof(*changed)) != 0 &&
	       attr_try(changed, open->pid, open->cpu) == 0;
}

static struct error *explain_options(const struct failed_open *open)
{
	struct event_attr attr = *open->attr;

	attr.precise_ip = 0;
	if (opens_as(open, &attr))
		return refusal(ERROR_UNSUPPORTED, "the PMU is not that precise",
			       "use fewer p modifiers, or :P for the most that it offers");
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = 0;
	if (opens_as(open, &attr))
		return refusal(
			ERROR_UNSUPPORTED, "it cannot sample branch stacks on this machine",
			"-b, -j and --call-graph lbr need a hardware event and branch records");
	attr.sample_period = attr.freq = 0;
	if (opens_as(open, &attr))
		return refusal(ERROR_UNSUPPORTED, "it can be counted, but not sampled at that rate",
			       "use 'tacho stat', or sample another event");
	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = attr.exclude_idle = false;
	attr.exclude_host = attr.exclude_guest = false;
	if (opens_as(open, &attr))
		return refusal(ERROR_UNSUPPORTED, "its PMU cannot tell one mode from another",
			       "leave out the modifiers u, k, h, I, G and H");
	return NULL;
}

static struct error *explain_rejection(const struct failed_open *open)
{
	const char *missing = is_hardware(open->attr) ? diagnosis_missing_pmu() : NULL;

	if (missing)
		return refusal(
			ERROR_UNSUPPORTED, missing,
			"software events such as 'task-clock' work; 'tacho list' shows them");
	TRY(explain_options(open));
	if (open->attr->type == PERF_TYPE_BREAKPOINT)
		return refusal(
			ERROR_UNSUPPORTED, "the processor has no such breakpoint",
			"align the address to a length of 1, 2, 4 or 8; x86 has no read-only one");
	if (open->event && open->event->probe)
		return error_hint(
			error_system(open->number, "the kernel cannot put the probe there"),
			"some instructions cannot be probed: try another offset");
	if (open->event && open->event->pmu_kind == PMU_UNCORE && open->pid >= 0)
		return refusal(ERROR_UNSUPPORTED, "it counts for whole CPUs only", "add -a");
	return refusal(ERROR_UNSUPPORTED, "this machine does not support it",
		       "'tacho list' shows the events that it has");
}

/* Sapphire Rapids and later give a load's data source only while mem-loads-aux counts beside it. */
static struct error *explain_missing_aux(const struct event *event)
{
	return error_hint(error_new(ERROR_UNSUPPORTED, "this processor gives a load's data source "
						       "only in a group that mem-loads-aux leads"),
			  "use -e '{%s/mem-loads-aux/,%s}'", event->pmu, event->name);
}

struct error *diagnosis_of_open(const struct failed_open *open)
{
	if (open->number == ENODATA && open->event && open->event->pmu_kind == PMU_CORE)
		return explain_missing_aux(open->event);
	switch (open->number) {
	case EACCES:
	case EPERM:
		return explain_denial(open);
	case ENOSYS:
		TRY(diagnosis_of_access());
		return explain_rejection(open);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EINVAL:
	case EOPNOTSUPP:
		return explain_rejection(open);
	case ENOSPC:
		return refusal(ERROR_FAILED, "every breakpoint register is taken",
			       "most processors have four: watch fewer addresses");
	case EBUSY:
		return refusal(ERROR_FAILED, "another program has the PMU to itself",
			       "end the other profiler");
	case E2BIG:
		return refusal(ERROR_UNSUPPORTED,
			       "its group is too large, or it has a term that this kernel lacks",
			       "split the group, or leave out config3 and config4");
	case EOVERFLOW:
		return error_hint(error_new(ERROR_FAILED,
					    "the kernel walks at most %" PRId64 " frames",
					    kernel_setting("perf_event_max_stack", 0)),
				  "run: sudo sysctl kernel.perf_event_max_stack=%u",
				  open->attr->sample_max_stack);
	default:
		return error_hint(error_system(open->number, "perf_event_open failed"),
				  HINT_DOCTOR);
	}
}

struct error *diagnosis_of_starving(const struct event *event, bool grouped)
{
	const char *watchdog = kernel_setting("nmi_watchdog", 0) ?
				       "; 'sudo sysctl kernel.nmi_watchdog=0' frees one more" :
				       "";

	if (event->attr.pinned)
		return error_hint(error_new(ERROR_FAILED, "it is pinned, but no counter was free"),
				  "pin fewer events%s", watchdog);
	if (grouped)
		return error_hint(error_new(ERROR_FAILED,
					    "its group needs more counters than were ever free"),
				  "make the group smaller, or weak with :W, and pin fewer events%s",
				  watchdog);
	return error_hint(error_new(ERROR_FAILED, "its turn on a counter never came"),
			  "count fewer events, pin fewer, or run for longer%s", watchdog);
}
