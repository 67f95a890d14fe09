#include "capture/witness.h"

#include "base/id_map.h"
#include "capture/diagnosis.h"
#include "capture/dummy.h"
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
struct post {
	int cpu;
	struct ring rings[TESTIMONY_KINDS];
};

struct marks {
	VECTOR(int) descriptors;
};

struct witness {
	VECTOR(struct post) posts;
	VECTOR(struct marks) roots;
	struct id_map root_by_id;
};

DEFINE_CLEANUP(struct witness, witness_free)

struct error *witness_new(struct witness **witness)
{
	AUTO(witness_free) struct witness *made = calloc(1, sizeof(*made));
	AUTO_NUMBER_SET struct number_set online = { 0 };

	TRY_ALLOCATE(made);
	TRY(topology_online_cpus(&online));
	descriptors_make_room(TESTIMONY_KINDS * online.numbers.count);
	vector_each(cpu, &online.numbers) {
		struct ring_request request = { .cpu = *cpu, .tid = -1, .size = RING_SIZE };

		TRY(vector_push(&made->posts, (struct post){ .cpu = *cpu }));
		for (int kind = 0; kind < TESTIMONY_KINDS; kind++) {
			int failure =
				dummy_ring_open(&vector_last(&made->posts)->rings[kind], &request);

			if (failure)
				return error_hint(error_system(failure, "cannot map a ring"),
						  HINT_LOCK_MORE);
		}
	}
	*witness = TAKE(made);
	return NULL;
}

struct error *witness_mark(struct witness *witness, uint32_t root, int tid,
			   enum testimony testimony)
{
	struct event_attr attr = dummy_attr();

	attr.inherit = attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
	attr.task = testimony == TESTIMONY_FORKED;
	attr.context_switch = testimony == TESTIMONY_INHERITED;
	TRY(vector_extend(&witness->roots, (size_t)root + 1));
	struct marks *marks = &witness->roots.items[root];
	TRY(vector_reserve(&marks->descriptors, TESTIMONY_KINDS * witness->posts.count));

	vector_each(post, &witness->posts) {
		int descriptor = perf_open(&attr, tid, post->cpu, -1, PERF_FLAG_FD_CLOEXEC);
		uint64_t id = 0;

		if (descriptor < 0)
			return error_system(-descriptor, "cannot watch thread %d", tid);
		TRY(vector_push(&marks->descriptors, descriptor));
		int failure = dummy_ring_connect(&post->rings[testimony], descriptor) ?:
				      -perf_ioctl(descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&id);
		if (failure)
			return error_system(failure, "cannot watch thread %d", tid);
		TRY(id_map_set(&witness->root_by_id, id, root));
	}
	return NULL;
}

void witness_forget(struct witness *witness, uint32_t root)
{
	if (root >= witness->roots.count)
		return;
	vector_each(descriptor, &witness->roots.items[root].descriptors)
		perf_close(*descriptor);
	vector_free(&witness->roots.items[root].descriptors);
}

static struct error *hear_record(const struct witness *witness, const struct record *record,
				 testimony_visitor *visit, void *context)
{
	struct task_record task;

	if (record->size < sizeof(*record) + sizeof(struct trailer))
		return NULL;
	const struct trailer *trailer =
		(const struct trailer *)((const char *)record + record->size) - 1;
	uint32_t root = id_map_get(&witness->root_by_id, trailer->id);
	if (root == NO_ID)
		return NULL;
	if (record->type == PERF_RECORD_SWITCH && trailer->tid > 0)
		return visit(context, trailer->tid, root, TESTIMONY_INHERITED);
	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &task))
		return visit(context, task.tid, root, TESTIMONY_FORKED);
	return NULL;
}

struct error *witness_hear(struct witness *witness, testimony_visitor *visit, void *context,
			   bool *complete)
{
	vector_each(post, &witness->posts) {
		/* The kernel owns up to a loss only with the next record, which may never come. */
		if (ring_refresh(&post->rings[TESTIMONY_FORKED]) + FORK_RECORD_ROOM >
		    post->rings[TESTIMONY_FORKED].size)
			*complete = false;
		ring_refresh(&post->rings[TESTIMONY_INHERITED]);
		for (int kind = 0; kind < TESTIMONY_KINDS; kind++) {
			for (const struct record *record; (record = ring_next(&post->rings[kind]));)
				TRY(hear_record(witness, record, visit, context));
		}
	}
	return NULL;
}

void witness_free(struct witness *witness)
{
	if (!witness)
		return;
	for (uint32_t root = 0; root < witness->roots.count; root++)
		witness_forget(witness, root);
	vector_each(post, &witness->posts) {
		for (int kind = 0; kind < TESTIMONY_KINDS; kind++)
			dummy_ring_close(&post->rings[kind]);
	}
	vector_free(&witness->roots);
	vector_free(&witness->posts);
	id_map_free(&witness->root_by_id);
	free(witness);
}

int sentinel_open(int tid)
{
	struct event_attr attr = dummy_attr();

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	int descriptor = perf_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return MAXIMUM(descriptor, -1);
}

/* A thread's event gains time only while the thread is on a CPU. */
bool sentinel_has_run(int sentinel)
{
	struct {
		uint64_t value, enabled;
	} count;

	return sentinel < 0 || perf_read(sentinel, &count, sizeof(count)) != sizeof(count) ||
	       count.enabled;
}

void sentinel_close(int *sentinel)
{
	if (*sentinel >= 0)
		perf_close(descriptor_take(sentinel));
}
