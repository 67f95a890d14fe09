#include "capture/offspring.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "capture/diagnosis.h"
#include "capture/dummy.h"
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
	int tracker; /* the event that writes the task records, or -1 */
};

struct offspring {
	struct plan plan;
	struct open_set set;
	struct notes *notes;
	int epoll;
	VECTOR(struct feed) feeds; /* those of counts come first */
	VECTOR(struct offspring_news) news;
};

DEFINE_CLEANUP(struct offspring, offspring_close)

static struct error *feed_add(struct offspring *offspring, uint32_t event, int cpu)
{
	struct ring_request request = { cpu, -1, event == NO_ID ? TASK_RING_SIZE : COUNT_RING_SIZE,
					.wake_at_once = event == NO_ID };
	int failure;

	TRY(vector_push(&offspring->feeds, (struct feed){ .event = event, .tracker = -1 }));
	struct ring *ring = &vector_last(&offspring->feeds)->ring;
	while ((failure = dummy_ring_open(ring, &request)) == EPERM &&
	       request.size > dummy_ring_size(1))
		request.size /= 2;
	failure = failure ?: rings_watch(offspring->epoll, ring);
	if (failure)
		return error_hint(error_system(failure, "cannot map a ring to follow threads"),
				  HINT_LOCK_MORE);
	return NULL;
}

static struct error *feed_connect(struct offspring *offspring, int descriptor)
{
	int failure = descriptor < 0 ?
			      -descriptor :
			      dummy_ring_connect(&vector_last(&offspring->feeds)->ring, descriptor);

	return failure ? error_system(failure, "cannot follow the command's threads") : NULL;
}

static struct error *feed_counts(void *owner, size_t first)
{
	struct offspring *offspring = owner;

	for (size_t i = first; i < offspring->set.sites.count; i++) {
		const struct site *site = &offspring->set.sites.items[i];

		for (uint32_t event = 0; site->events && event < offspring->plan.events.count;
		     event++) {
			if (site->events[event].descriptor < 0)
				continue;
			TRY(feed_add(offspring, event, site->cpu));
			TRY(feed_connect(offspring, site->events[event].descriptor));
		}
	}
	return NULL;
}

static struct error *feed_tasks(struct offspring *offspring)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	struct event_attr attr = dummy_attr();
	int pid = offspring->plan.target->ids.numbers.items[0];

	attr.inherit = attr.task = attr.comm = attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TIME;
	TRY(topology_present_cpus(&cpus));
	vector_each(cpu, &cpus.numbers) {
		TRY(feed_add(offspring, NO_ID, *cpu));
		int tracker = perf_open(&attr, pid, *cpu, -1, PERF_FLAG_FD_CLOEXEC);
		vector_last(&offspring->feeds)->tracker = tracker;
		TRY(feed_connect(offspring, tracker));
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

struct error *offspring_open(const struct plan *plan, struct offspring **offspring)
{
	AUTO(offspring_close) struct offspring *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->notes = plan->options.notes;
	made->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (made->epoll < 0)
		return error_system(errno, "cannot follow the command's threads");
	TRY(plan_copy_for_heirs(&made->plan, plan));
	TRY(open_set_open(&made->set, &made->plan,
			  &(struct open_set_options){
				  .per_cpu = true, .adopt = feed_counts, .owner = made }));
	TRY(feed_tasks(made));
	*offspring = TAKE(made);
	return NULL;
}

struct open_set *offspring_events(struct offspring *offspring)
{
	return &offspring->set;
}

int offspring_descriptor(const struct offspring *offspring)
{
	return offspring->epoll;
}

static bool news_decode(const struct feed *feed, const struct record *record,
			struct offspring_news *news)
{
	const struct read_record *read = (const struct read_record *)record;
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_READ && record->size >= sizeof(*read)) {
		*news = (struct offspring_news){ NEWS_COUNTED, read->tid, .event = feed->event,
						 .count = read->count, .time = UINT64_MAX };
		return true;
	}
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm)) {
		*news = (struct offspring_news){ NEWS_RENAMED, comm.tid };
		snprintf(news->comm, sizeof(news->comm), "%s", comm.name);
	} else if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   task_record_decode(record, &task)) {
		*news = (struct offspring_news){ record->type == PERF_RECORD_FORK ? NEWS_STARTED :
										    NEWS_EXITED,
						 task.tid, task.parent_tid };
	} else {
		return false;
	}
	memcpy(&news->time, (const char *)record + record->size - sizeof(news->time),
	       sizeof(news->time));
	return true;
}

static int news_compare(const void *first, const void *second)
{
	const struct offspring_news *a = first, *b = second;

	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

struct error *offspring_hear(struct offspring *offspring, const struct offspring_news **news,
			     size_t *count)
{
	rings_rearm(offspring->epoll);
	offspring->news.count = 0;
	/* Counts are taken first, so the start of each thread that they name is taken as well. */
	vector_each(feed, &offspring->feeds) {
		ring_refresh(&feed->ring);
		for (const struct record *record; (record = ring_next(&feed->ring));) {
			struct offspring_news item;

			if (record->type == PERF_RECORD_LOST)
				notes_add(
					offspring->notes,
					"count without --per-thread for the total",
					"threads came and went faster than they could be followed: "
					"some lack their counts or names");
			if (!news_decode(feed, record, &item))
				continue;
			item.arrival = offspring->news.count;
			TRY(vector_push(&offspring->news, item));
		}
	}
	vector_sort(&offspring->news, news_compare);
	*news = offspring->news.items;
	*count = offspring->news.count;
	return NULL;
}

void offspring_close(struct offspring *offspring)
{
	if (!offspring)
		return;
	open_set_close(&offspring->set);
	vector_each(feed, &offspring->feeds) {
		if (feed->tracker >= 0)
			perf_close(feed->tracker);
		dummy_ring_close(&feed->ring);
	}
	cleanup_close(&offspring->epoll);
	vector_free(&offspring->feeds);
	vector_free(&offspring->news);
	plan_free(&offspring->plan);
	free(offspring);
}
