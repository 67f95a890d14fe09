#include "capture/open/inherit_probe.h"

#include "base/id_map.h"
#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "kernel/perf.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"

enum { RING_SIZE = 64 * 1024, FORK_RECORD_ROOM = 128 };

/* The end of every record, as TID and IDENTIFIER lay it out. */
struct trailer {
	int32_t pid, tid;
	uint64_t id;
};

/* A flood of switches must not crowd out a fork, so each kind has its own ring. */
struct cpu_rings {
	int cpu;
	struct ring rings[INHERIT_STATE_KINDS];
};

struct marks {
	VECTOR(int) fds;
};

struct inherit_probe {
	VECTOR(struct cpu_rings) cpu_rings;
	VECTOR(struct marks) roots;
	struct id_map root_by_id;
};

DEFINE_CLEANUP(struct inherit_probe, inherit_probe_free)

struct error *inherit_probe_new(struct inherit_probe **inherit_probe)
{
	AUTO(inherit_probe_free) struct inherit_probe *made = calloc(1, sizeof(*made));
	AUTO_NUMBER_SET struct number_set online = { 0 };

	TRY_ALLOCATE(made);
	TRY(topology_online_cpus(&online));
	fds_make_room(INHERIT_STATE_KINDS * online.numbers.count);
	vector_each(cpu, &online.numbers) {
		struct ring_request request = { .cpu = *cpu, .tid = -1, .size = RING_SIZE };

		TRY(vector_push(&made->cpu_rings, (struct cpu_rings){ .cpu = *cpu }));
		for (int kind = 0; kind < INHERIT_STATE_KINDS; kind++) {
			int failure = dummy_ring_open(&vector_last(&made->cpu_rings)->rings[kind],
						      &request);

			if (failure)
				return error_hint(error_system(failure, "cannot map a ring"),
						  HINT_LOCK_MORE);
		}
	}
	*inherit_probe = TAKE(made);
	return NULL;
}

struct error *inherit_probe_mark(struct inherit_probe *inherit_probe, uint32_t root, int tid,
				 enum inherit_state inherit_state)
{
	struct event_attr attr = dummy_attr();

	attr.inherit = attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
	attr.task = inherit_state == INHERIT_STATE_FORKED;
	attr.context_switch = inherit_state == INHERIT_STATE_INHERITED;
	TRY(vector_extend(&inherit_probe->roots, (size_t)root + 1));
	struct marks *marks = &inherit_probe->roots.items[root];
	TRY(vector_reserve(&marks->fds, INHERIT_STATE_KINDS * inherit_probe->cpu_rings.count));

	vector_each(each, &inherit_probe->cpu_rings) {
		int fd = perf_open(&attr, tid, each->cpu, -1, PERF_FLAG_FD_CLOEXEC);
		uint64_t id = 0;

		if (fd < 0)
			return error_system(-fd, "cannot watch thread %d", tid);
		TRY(vector_push(&marks->fds, fd));
		int failure = dummy_ring_connect(&each->rings[inherit_state], fd) ?:
				      -perf_ioctl(fd, PERF_EVENT_IOC_ID, (uintptr_t)&id);
		if (failure)
			return error_system(failure, "cannot watch thread %d", tid);
		TRY(id_map_set(&inherit_probe->root_by_id, id, root));
	}
	return NULL;
}

void inherit_probe_forget(struct inherit_probe *inherit_probe, uint32_t root)
{
	if (root >= inherit_probe->roots.count)
		return;
	vector_each(fd, &inherit_probe->roots.items[root].fds)
		perf_close(*fd);
	vector_free(&inherit_probe->roots.items[root].fds);
}

static struct error *poll_record(const struct inherit_probe *inherit_probe,
				 const struct record *record, inherit_state_visitor *visit,
				 void *context)
{
	struct task_record task;

	if (record->size < sizeof(*record) + sizeof(struct trailer))
		return NULL;
	const struct trailer *trailer =
		(const struct trailer *)((const char *)record + record->size) - 1;
	uint32_t root = id_map_get(&inherit_probe->root_by_id, trailer->id);
	if (root == NO_ID)
		return NULL;
	if (record->type == PERF_RECORD_SWITCH && trailer->tid > 0)
		return visit(context, trailer->tid, root, INHERIT_STATE_INHERITED);
	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &task))
		return visit(context, task.tid, root, INHERIT_STATE_FORKED);
	return NULL;
}

struct error *inherit_probe_poll(struct inherit_probe *inherit_probe, inherit_state_visitor *visit,
				 void *context, bool *complete)
{
	vector_each(each, &inherit_probe->cpu_rings) {
		/* The kernel reports a loss only with the next record, which may never come. */
		if (ring_refresh(&each->rings[INHERIT_STATE_FORKED]) + FORK_RECORD_ROOM >
		    each->rings[INHERIT_STATE_FORKED].size)
			*complete = false;
		ring_refresh(&each->rings[INHERIT_STATE_INHERITED]);
		for (int kind = 0; kind < INHERIT_STATE_KINDS; kind++) {
			for (const struct record *record; (record = ring_next(&each->rings[kind]));)
				TRY(poll_record(inherit_probe, record, visit, context));
		}
	}
	return NULL;
}

void inherit_probe_free(struct inherit_probe *inherit_probe)
{
	if (!inherit_probe)
		return;
	for (uint32_t root = 0; root < inherit_probe->roots.count; root++)
		inherit_probe_forget(inherit_probe, root);
	vector_each(each, &inherit_probe->cpu_rings) {
		for (int kind = 0; kind < INHERIT_STATE_KINDS; kind++)
			dummy_ring_close(&each->rings[kind]);
	}
	vector_free(&inherit_probe->roots);
	vector_free(&inherit_probe->cpu_rings);
	id_map_free(&inherit_probe->root_by_id);
	free(inherit_probe);
}

int ran_probe_open(int tid)
{
	struct event_attr attr = dummy_attr();

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	int fd = perf_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return MAX(fd, -1);
}

/* A thread's event gains time only while the thread is on a CPU. */
bool ran_probe_has_run(int ran_probe)
{
	/* The time is the second word, whether or not the counts of a group follow it. */
	enum { TIME_ENABLED = 1, MAX_WORDS = 64 };
	uint64_t words[MAX_WORDS];

	return ran_probe < 0 ||
	       perf_read(ran_probe, words, sizeof(words)) <=
		       (ssize_t)(TIME_ENABLED * sizeof(*words)) ||
	       words[TIME_ENABLED];
}

void ran_probe_close(int *ran_probe)
{
	if (*ran_probe >= 0)
		perf_close(fd_take(ran_probe));
}
