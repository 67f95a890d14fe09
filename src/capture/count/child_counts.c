#include "capture/count/child_counts.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "kernel/perf.h"
#include "kernel/topology.h"

enum { TASK_RING_SIZE = 128 * 1024, COUNT_RING_SIZE = 32 * 1024 };

/* PERF_RECORD_READ, for an event that is read alone with both its times. */
struct read_record {
	struct record header;
	int32_t pid, tid;
	struct count count;
};

/*
 * The kernel does not lock a ring. Task records are written on one CPU for each ring; final counts
 * on any CPU, but under a lock for each event and CPU, which therefore has a ring to itself.
 */
struct feed {
	struct ring ring;
	uint32_t event; /* whose counts it carries, or NO_ID for task records */
	int sideband; /* the event that writes the task records, or -1 */
};

struct child_counts {
	struct plan plan;
	struct event_fds fds;
	struct notes *notes;
	int epoll;
	VECTOR(struct feed) feeds; /* those of counts come first */
	VECTOR(struct child_event) polled;
};

DEFINE_CLEANUP(struct child_counts, child_counts_close)

static struct error *feed_add(struct child_counts *child_counts, uint32_t event, int cpu)
{
	struct ring_request request = { cpu, -1, event == NO_ID ? TASK_RING_SIZE : COUNT_RING_SIZE,
					.watermark = event == NO_ID ? 1 : 0 };
	int failure;

	TRY(vector_push(&child_counts->feeds, (struct feed){ .event = event, .sideband = -1 }));
	struct ring *ring = &vector_last(&child_counts->feeds)->ring;
	while ((failure = dummy_ring_open(ring, &request)) == EPERM &&
	       request.size > dummy_ring_size(1))
		request.size /= 2;
	failure = failure ?: rings_watch(child_counts->epoll, ring);
	if (failure)
		return error_hint(error_system(failure, "cannot map a ring to follow threads"),
				  HINT_LOCK_MORE);
	return NULL;
}

static struct error *feed_connect(struct child_counts *child_counts, int fd)
{
	int failure =
		fd < 0 ? -fd : dummy_ring_connect(&vector_last(&child_counts->feeds)->ring, fd);

	return failure ? error_system(failure, "cannot follow the command's threads") : NULL;
}

static struct error *feed_counts(void *owner, size_t first)
{
	struct child_counts *child_counts = owner;

	for (size_t i = first; i < child_counts->fds.fd_slots.count; i++) {
		const struct fd_slot *fd_slot = &child_counts->fds.fd_slots.items[i];

		for (uint32_t event = 0; fd_slot->events && event < child_counts->plan.events.count;
		     event++) {
			if (fd_slot->events[event].fd < 0)
				continue;
			TRY(feed_add(child_counts, event, fd_slot->cpu));
			TRY(feed_connect(child_counts, fd_slot->events[event].fd));
		}
	}
	return NULL;
}

static struct error *feed_tasks(struct child_counts *child_counts)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	struct event_attr attr = dummy_attr();
	int pid = child_counts->plan.target->ids.numbers.items[0];

	attr.inherit = attr.task = attr.comm = attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TIME;
	TRY(topology_present_cpus(&cpus));
	vector_each(cpu, &cpus.numbers) {
		TRY(feed_add(child_counts, NO_ID, *cpu));
		int sideband = perf_open(&attr, pid, *cpu, -1, PERF_FLAG_FD_CLOEXEC);
		vector_last(&child_counts->feeds)->sideband = sideband;
		TRY(feed_connect(child_counts, sideband));
	}
	return NULL;
}

static struct error *plan_copy_for_heirs(struct plan *copy, const struct plan *plan)
{
	*copy = (struct plan){ .target = plan->target, .options = plan->options };
	copy->options.notes = NULL;
	vector_each(planned, &plan->events) {
		struct planned_event heir = *planned;

		heir.cause = NULL;
		heir.attr.inherit = heir.attr.inherit_stat = true;
		heir.attr.read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
		if (heir.event->pmu_kind == PMU_UNCORE)
			heir.fate = FATE_NOT_COUNTED;
		TRY(vector_push(&copy->events, heir));
	}
	return NULL;
}

struct error *child_counts_open(const struct plan *plan, struct child_counts **child_counts)
{
	AUTO(child_counts_close) struct child_counts *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->notes = plan->options.notes;
	made->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (made->epoll < 0)
		return error_system(errno, "cannot follow the command's threads");
	TRY(plan_copy_for_heirs(&made->plan, plan));
	TRY(event_fds_open(&made->fds, &made->plan,
			   &(struct event_fds_options){
				   .per_cpu = true, .adopt = feed_counts, .owner = made }));
	TRY(feed_tasks(made));
	*child_counts = TAKE(made);
	return NULL;
}

struct event_fds *child_counts_events(struct child_counts *child_counts)
{
	return &child_counts->fds;
}

int child_counts_fd(const struct child_counts *child_counts)
{
	return child_counts->epoll;
}

static bool child_event_decode(const struct feed *feed, const struct record *record,
			       struct child_event *child)
{
	const struct read_record *read = (const struct read_record *)record;
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_READ && record->size >= sizeof(*read)) {
		*child = (struct child_event){ CHILD_COUNTED, read->tid, .event = feed->event,
					       .count = read->count, .time = UINT64_MAX };
		return true;
	}
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm)) {
		*child = (struct child_event){ CHILD_RENAMED, comm.tid };
		snprintf(child->comm, sizeof(child->comm), "%s", comm.name);
	} else if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   task_record_decode(record, &task)) {
		*child = (struct child_event){ record->type == PERF_RECORD_FORK ? CHILD_STARTED :
										  CHILD_EXITED,
					       task.tid, task.parent_tid };
	} else {
		return false;
	}
	memcpy(&child->time, (const char *)record + record->size - sizeof(child->time),
	       sizeof(child->time));
	return true;
}

static int child_event_compare(const void *first, const void *second)
{
	const struct child_event *a = first, *b = second;

	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

struct error *child_counts_poll(struct child_counts *child_counts,
				const struct child_event **events, size_t *count)
{
	rings_rearm(child_counts->epoll);
	child_counts->polled.count = 0;
	/*
	 * Counts are read before task records, so the start of each thread that they name is read
	 * too.
	 */
	vector_each(feed, &child_counts->feeds) {
		ring_refresh(&feed->ring);
		for (const struct record *record; (record = ring_next(&feed->ring));) {
			struct child_event item;

			if (record->type == PERF_RECORD_LOST)
				notes_add_as(
					child_counts->notes, NOTE_LOSS,
					"count without --per-thread for the total",
					"threads came and went faster than they could be followed: "
					"some lack their counts or names");
			if (!child_event_decode(feed, record, &item))
				continue;
			item.arrival = child_counts->polled.count;
			TRY(vector_push(&child_counts->polled, item));
		}
	}
	vector_sort(&child_counts->polled, child_event_compare);
	*events = child_counts->polled.items;
	*count = child_counts->polled.count;
	return NULL;
}

void child_counts_close(struct child_counts *child_counts)
{
	if (!child_counts)
		return;
	event_fds_close(&child_counts->fds);
	vector_each(feed, &child_counts->feeds) {
		if (feed->sideband >= 0)
			perf_close(feed->sideband);
		dummy_ring_close(&feed->ring);
	}
	cleanup_close(&child_counts->epoll);
	vector_free(&child_counts->feeds);
	vector_free(&child_counts->polled);
	plan_free(&child_counts->plan);
	free(child_counts);
}
