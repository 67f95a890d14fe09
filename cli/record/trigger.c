#include "cli/record/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "event/parse.h"

struct error *trigger_parse(struct trigger *trigger, const char *names, struct capture_run *run)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	TRY(capture_options_catalogue(run->options, &run->notes, &catalogue));
	return event_list_parse(&trigger->events, catalogue, names);
}

/* With O_ASYNC the kernel signals each overflow, also of the events that inherit. No ring is
 * needed. */
static struct error *fd_slots_adopt(void *owner, size_t first)
{
	const struct trigger *trigger = owner;

	for (size_t slot = first; slot < trigger->fds.fd_slots.count; slot++) {
		const struct fd_slot_event *events = trigger->fds.fd_slots.items[slot].events;

		for (size_t i = 0; events && i < trigger->plan.events.count; i++) {
			int fd = events[i].fd;

			if (fd >= 0 &&
			    (fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETSIG, SIGUSR2) ||
			     fcntl(fd, F_SETFL, O_ASYNC)))
				return error_system(errno, "cannot watch --switch-output-event");
		}
	}
	return NULL;
}

struct error *trigger_start(struct trigger *trigger, struct capture_run *run)
{
	struct event_fds_options options = { .sampling = true,
					     .adopt = fd_slots_adopt,
					     .owner = trigger };

	if (trigger->events.events.count == 0)
		return NULL;
	TRY(plan_make(&trigger->plan, &trigger->events, &run->target,
		      &(struct plan_options){ .notes = &run->notes }));
	vector_each(planned, &trigger->plan.events)
		planned->attr.sample_period = planned->event->terms.period ?: 1;
	TRY(event_fds_open(&trigger->fds, &trigger->plan, &options));
	return event_fds_start(&trigger->fds);
}

struct error *trigger_follow_cpu(struct trigger *trigger, int cpu, bool online)
{
	return trigger->fds.plan ? event_fds_follow_cpu(&trigger->fds, cpu, online) : NULL;
}

void trigger_close(struct trigger *trigger)
{
	event_fds_close(&trigger->fds);
	plan_free(&trigger->plan);
	event_list_free(&trigger->events);
}
