#include "cli/trace/argument_events.h"

#include <netinet/tcp.h>
#include <sys/resource.h>

#include "analysis/syscall/calls.h"
#include "base/text.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"
#include "kernel/tracefs.h"

#define KERNEL_TERMS "/name=" ARGUMENT_EVENT_NAME ",call-graph=no/"
#define MEMORY_TERMS "/name=" CALL_MEMORY_EVENT ",call-graph=no/"
#define STACK_TERMS "/name=" CALL_STACK_EVENT ",call-graph=no/"

/* The kernel's copy has a dot for each byte that it finds unprintable, which is another path. */
#define HAS_UNPRINTABLE "%s.ustring ~ \"*[! -~\xa0-\xff]*\""

/* The kernel's default for how much of a string it copies. */
enum { KERNEL_STRING_SIZE = 63 };

struct error *filtered_event_add(struct capture_options *capture, const char *names,
				 const char *filter)
{
	TRY_ALLOCATE(names);
	TRY(vector_push(&capture->events.list, (struct event_option){ EVENT_OPTION_NAMES, names }));
	if (!filter)
		return NULL;
	return vector_push(&capture->events.list,
			   (struct event_option){ EVENT_OPTION_FILTER, filter });
}

/* An empty filter adds no event. */
static struct error *event_add(struct argument_events *events, const char *names,
			       struct output *filter)
{
	TRY(output_flush(filter));
	const char *text = arena_text(events->arena, output_string(filter));
	TRY_ALLOCATE(text);
	return *text ? filtered_event_add(events->capture, names, text) : NULL;
}

/* Unlike those of system calls, this tracepoint is closed to a task's mere owner. */
static bool peers_are_visible(void)
{
	struct permissions permissions = permissions_read();
	AUTO_CLOSE int root = -1;
	uint64_t id;
	struct error *absent =
		tracefs_open(&root) ?:
				      tracefs_tracepoint_id(root, "sock", "inet_sock_set_state", &id);
	bool exists = !absent;

	error_free(absent);
	return exists && (permissions.perfmon || permissions.paranoid < 0);
}

/* How many events fit in half of the fds: each takes one for every thread and CPU. */
static struct error *event_room(struct capture_options *capture, size_t *room)
{
	CLEANUP(target_free) struct target target = { 0 };
	AUTO_NUMBER_SET struct number_set threads = { 0 };
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	struct rlimit limit = { 0 };

	if (capture->pids || capture->tids) {
		TRY(capture_options_target(capture, false, &target));
		TRY(target_threads(&target, &threads));
	}
	TRY(topology_online_cpus(&cpus));
	getrlimit(RLIMIT_NOFILE, &limit);
	*room = limit.rlim_max / 2 / (MAX(threads.numbers.count, 1) * MAX(cpus.numbers.count, 1));
	return NULL;
}

/* Where not every call's strings fit, those of the calls that open files come first. */
static struct error *strings_fit(struct argument_events *events, struct notes *notes)
{
	size_t room, dropped = 0;

	TRY(event_room(events->capture, &room));
	room /= events->pointees ? 2 : 1;
	for (int opens = 1; opens >= 0; opens--) {
		/* The newer calls, which programs use, have the higher numbers. */
		for (size_t i = SYSCALL_LIMIT; i-- > 0;) {
			struct syscall *call = &events->table->calls[i];

			if (!call->has_strings || !call_is_traced(call, events->follows_fds) ||
			    (call->effect == FD_OPENS) != opens)
				continue;
			call->has_strings = room > 0;
			dropped += !call->has_strings;
			room -= call->has_strings;
		}
	}
	if (dropped && !events->pointees)
		notes_add(notes,
			  "choose fewer calls with -e, or raise the hard limit of 'ulimit -n'",
			  "%zu kinds of call have addresses for their strings: there are too few "
			  "fds for so many threads and CPUs",
			  dropped);
	return NULL;
}

/* Filters read the original strings, so memory is copied only where the kernel's copy fails. */
static struct error *strings_events_add(struct argument_events *events, const struct syscall *call)
{
	AUTO_OUTPUT struct output printable = { 0 };
	AUTO_OUTPUT struct output spoilt = { 0 };

	for (unsigned i = 0; i < call->argument_count; i++) {
		const char *name = call->arguments[i].name;

		if (call->arguments[i].kind != ARGUMENT_STRING)
			continue;
		output_format(&printable, "%s!(" HAS_UNPRINTABLE ")", printable.size ? " && " : "",
			      name);
		if (!events->pointees)
			continue;
		output_format(&spoilt,
			      "%s" HAS_UNPRINTABLE " || %s.ustring ~ \"*...\" || %s.ustring ~ \"",
			      spoilt.size ? " || " : "", name, name, name);
		output_repeat(&spoilt, '?', KERNEL_STRING_SIZE);
		output_text(&spoilt, "*\"");
	}
	TRY(event_add(events,
		      arena_format(events->arena, "syscalls:sys_enter_%s" KERNEL_TERMS, call->name),
		      &printable));
	return event_add(
		events,
		arena_format(events->arena, "syscalls:sys_enter_%s" MEMORY_TERMS, call->name),
		&spoilt);
}

/*
 * A reader must be real-time to preempt the thread. It must also see the switches of every CPU that
 * the thread can move to.
 */
static bool memory_can_be_copied(const struct capture_options *capture)
{
	struct rlimit priority = { 0 };

	getrlimit(RLIMIT_RTPRIO, &priority);
	return (geteuid() == 0 || priority.rlim_cur > 0) && !capture->cpus &&
	       !capture->events.cgroups.texts.count;
}

/* No filter tells the end of recvfrom from that of recv(), which a reading would slow greatly. */
static bool is_worth_reading(const struct argument_events *events, const struct syscall *call)
{
	bool only_named = !syscall_at(events->table, SYSCALL_LIMIT)->is_chosen;

	return call_is_traced(call, events->follows_fds) &&
	       (only_named || !text_equal(call->name ?: "", "recvfrom"));
}

static struct error *memory_events_add(struct argument_events *events)
{
	AUTO_OUTPUT struct output starts = { 0 };
	AUTO_OUTPUT struct output ends = { 0 };
	AUTO_OUTPUT struct output stacks = { 0 };

	for (size_t number = 0; number < SYSCALL_LIMIT; number++) {
		const struct syscall *call = &events->table->calls[number];
		unsigned kinds = 0;

		for (unsigned i = 0; is_worth_reading(events, call) && i < call->argument_count;
		     i++) {
			events->pointees->of[number][i] = (uint8_t)call->arguments[i].pointee;
			kinds |= 1U << call->arguments[i].pointee;
		}
		bool returns = kinds & 1U << POINTEE_RETURNED_ADDRESS;

		/* recv() and send() are these two calls without an address. */
		if (returns && text_equal(call->name, "recvfrom"))
			TRY(filtered_event_add(events->capture,
					       "syscalls:sys_enter_recvfrom" STACK_TERMS,
					       "addr != 0"));
		else if (returns)
			output_format(&stacks, "%sid==%zu", stacks.size ? "||" : "", number);
		if (returns)
			output_format(&ends, "%s(id==%zu&&ret>=0)", ends.size ? "||" : "", number);
		else if (kinds & 1U << POINTEE_ADDRESS && text_equal(call->name, "sendto"))
			TRY(filtered_event_add(events->capture,
					       "syscalls:sys_enter_sendto" MEMORY_TERMS,
					       "addr != 0"));
		else if (kinds & 1U << POINTEE_ADDRESS ||
			 (kinds & 1U << POINTEE_STRING && !call->has_strings))
			output_format(&starts, "%sid==%zu", starts.size ? "||" : "", number);
	}
	TRY(event_add(events, "raw_syscalls:sys_enter" MEMORY_TERMS, &starts));
	TRY(event_add(events, "raw_syscalls:sys_enter" STACK_TERMS, &stacks));
	return event_add(events, "raw_syscalls:sys_exit" MEMORY_TERMS, &ends);
}

struct error *argument_events_add(struct argument_events *events, struct notes *notes)
{
	if (memory_can_be_copied(events->capture))
		TRY_ALLOCATE(events->pointees = arena_new(events->arena, struct call_pointees));
	TRY(strings_fit(events, notes));
	for (size_t i = 0; i < SYSCALL_LIMIT; i++) {
		const struct syscall *call = &events->table->calls[i];

		if (!call_is_traced(call, events->follows_fds))
			continue;
		if (call->has_strings)
			TRY(strings_events_add(events, call));
		if (call->effect == FD_CONNECTS && peers_are_visible())
			TRY(filtered_event_add(
				events->capture, "sock:inet_sock_set_state" KERNEL_TERMS,
				arena_format(events->arena, "newstate == %d", TCP_SYN_SENT)));
	}
	return events->pointees ? memory_events_add(events) : NULL;
}
