#include "api/request.h"

#include <poll.h>

#include "kernel/permissions.h"
#include "probe/define.h"

static struct error *target_make(struct target *target, enum tacho_scope scope, int32_t pid,
				 const char *cpus)
{
	if (scope == TACHO_PROCESS ? pid <= 0 : pid != 0)
		return error_new(
			ERROR_USAGE,
			"a pid goes with the scope TACHO_PROCESS, and that scope needs one");
	TRY(number_set_parse(&target->cpus, cpus ? cpus : ""));
	switch (scope) {
	case TACHO_THIS_THREAD:
		target->kind = TARGET_THREADS;
		target->no_inherit = true;
		return number_set_add(&target->ids, gettid());
	case TACHO_THIS_PROCESS:
	case TACHO_PROCESS:
		target->kind = TARGET_PROCESSES;
		return number_set_add(&target->ids, pid ? pid : getpid());
	case TACHO_CPUS:
		target->kind = TARGET_CPUS;
		return NULL;
	default:
		return error_new(ERROR_USAGE, "there is no scope %d", (int)scope);
	}
}

struct error *request_begin(struct request *request, const char *events, enum tacho_scope scope,
			    int32_t pid, const char *cpus)
{
	struct catalogue_options names = { .add_probe = probe_add_transient,
					   .notes = &request->notes };

	if (events && !*events)
		return error_hint(
			error_new(ERROR_USAGE, "no event is named"),
			"name some, as in \"task-clock,page-faults\"; 'tacho list' shows them");
	/* Resolving the events needs fds, to read sysfs and the tables. */
	fds_make_room(0);
	TRY(target_make(&request->target, scope, pid, cpus));
	TRY(target_check(&request->target));
	TRY(catalogue_new(&names, &request->catalogue));
	return events ? event_list_parse(&request->events, request->catalogue, events) : NULL;
}

struct error *request_plan(struct request *request)
{
	struct plan_options options = { .in_library = true,
					.start_disabled = true,
					.notes = &request->notes };

	catalogue_free(TAKE(request->catalogue));
	if (request->target.kind == TARGET_CPUS)
		TRY(cpu_watch_open(&request->cpus));
	return plan_make(&request->plan, &request->events, &request->target, &options);
}

struct error *request_next_cpu_change(struct request *request, struct cpu_change *change)
{
	struct pollfd uevents = { .fd = request->cpus.uevents, .events = POLLIN };

	change->cpu = -1;
	if (request->target.kind != TARGET_CPUS || (uevents.fd >= 0 && poll(&uevents, 1, 0) <= 0))
		return NULL;
	return cpu_watch_next(&request->cpus, change);
}

void request_free(struct request *request)
{
	cpu_watch_close(&request->cpus);
	plan_free(&request->plan);
	target_free(&request->target);
	event_list_free(&request->events);
	catalogue_free(request->catalogue);
	notes_free(&request->notes);
}
