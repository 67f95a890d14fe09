#include "session/bare_samples.h"

#include "session/pipeline.h"
#include "session/stage.h"

enum { RECORDS_A_READ = 256, RECENT_TASKS = 64 };

struct recent_task {
	int32_t pid, tid;
	uint64_t era;
	const struct task *task;
};

struct bare_stage {
	struct stage stage;
	struct source_record records[RECORDS_A_READ];
	size_t count, next;
	struct slot slot;
	struct item item;
	/* By tid. Anything that reaches the tracker may change a task, and so begins an era. */
	struct recent_task recent[RECENT_TASKS];
	uint64_t era;
};

static struct error *task_find(struct bare_stage *bare, struct process_tracker *tracker,
			       const struct source_record *source)
{
	const struct sample_id *who = &bare->slot.sample.sample_id;
	struct recent_task *recent = &bare->recent[(uint32_t)who->tid % RECENT_TASKS];

	if (UNLIKELY(recent->era != bare->era || recent->tid != who->tid ||
		     recent->pid != who->pid)) {
		size_t known = bare->stage.session->tasks.count;

		TRY(process_tracker_apply(tracker, source, &bare->slot.context));
		bare->era += bare->stage.session->tasks.count != known;
		*recent = (struct recent_task){ who->pid, who->tid, bare->era,
						bare->slot.context.task };
	}
	bare->item.task = recent->task;
	return NULL;
}

/* The notes on missing names go by the ip. All tasks share the kernel's address space. */
static struct error *ip_locate(struct bare_stage *bare, struct pipeline *pipeline,
			       const struct source_record *source)
{
	uint64_t ip = bare->slot.sample.ip;

	bare->slot.source = *source;
	pipeline->slot = &bare->slot;
	if (!(ip >> 63))
		TRY(process_tracker_apply(&pipeline->tracker, source, &bare->slot.context));
	return session_locate(&pipeline->session, ip, &bare->item.location);
}

/* For any record but a sound sample. It gives no item if the record is malformed. */
static struct error *record_take(struct bare_stage *bare, struct pipeline *pipeline,
				 const struct source_record *source, const struct item **item)
{
	struct slot *slot = &bare->slot;

	bare->era++;
	slot->source = *source;
	TRY(process_tracker_apply(&pipeline->tracker, source, &slot->context));
	slot->context.malformed |= source->record->type == PERF_RECORD_SAMPLE;
	pipeline->slot = slot;
	pipeline->item = (struct item){ ITEM_RECORD, source->record, source->event,
					slot->context.task, source->time };
	*item = slot->context.malformed ? NULL : &pipeline->item;
	if (source->record->type == PERF_RECORD_CGROUP)
		TRY(cgroups_add(&pipeline->session.cgroups, source->record));
	return quality_count(pipeline);
}

static void records_renew(struct bare_stage *bare, struct pipeline *pipeline)
{
	struct source *source = pipeline->source;

	source->release(source, bare->count);
	bare->next = bare->count = 0;
	if (!pipeline->source_over)
		pipeline->failure =
			source->read(source, bare->records, RECORDS_A_READ, &bare->count);
	pipeline->source_over = !bare->count;
}

static struct error *bare_next(struct stage *stage, const struct item **item)
{
	struct bare_stage *bare = CONTAINER_OF(stage, struct bare_stage, stage);
	struct pipeline *pipeline = pipeline_of(stage->session);

	for (*item = NULL; !*item;) {
		if (UNLIKELY(bare->next == bare->count))
			records_renew(bare, pipeline);
		/* The pipeline tells how the source has ended. */
		if (UNLIKELY(!bare->count))
			return stage_input(stage, item);
		const struct source_record *source = &bare->records[bare->next++];

		if (UNLIKELY(source->record->type != PERF_RECORD_SAMPLE || !source->event ||
			     !sample_decode(source->record, &source->event->attr,
					    &bare->slot.sample))) {
			TRY(record_take(bare, pipeline, source, item));
			continue;
		}
		bare->item.record = source->record;
		bare->item.event = source->event;
		bare->item.time = source->time;
		bare->item.period = bare->slot.sample.period;
		*item = &bare->item;
		TRY(task_find(bare, &pipeline->tracker, source));
		return pipeline->options.owner_counts_samples ? NULL :
								ip_locate(bare, pipeline, source);
	}
	return NULL;
}

static void bare_close(struct stage *stage)
{
	struct bare_stage *bare = CONTAINER_OF(stage, struct bare_stage, stage);
	struct source *source = pipeline_of(stage->session)->source;

	source->release(source, bare->count);
	free(bare);
}

struct error *session_skip_code(struct session *session)
{
	/* A sample with its group's counts becomes several items, which is the pipeline's work. */
	vector_each(event, &session->recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return NULL;
	}
	struct bare_stage *bare = calloc(1, sizeof(*bare));

	TRY_ALLOCATE(bare);
	bare->stage = (struct stage){ bare_next, .close = bare_close };
	bare->item = (struct item){ ITEM_SAMPLE, .sample = &bare->slot.sample };
	bare->era = 1;
	session_add_stage(session, &bare->stage);
	return NULL;
}
