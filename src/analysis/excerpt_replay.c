/* Hands out the records of an excerpt, rewritten so that none reveals a task that was left out. */
#include "analysis/excerpt.h"
#include "analysis/excerpt_state.h"
#include "session/event_kind.h"
#include "wire/encode.h"

struct replay {
	struct excerpt *excerpt;
	excerpt_sink *sink;
	void *context;
	const struct held_record *held;
	struct sample_id sample_id; /* the held record's, with no other task in it */
};

/* A wait that was cut ends earlier than the place where it is held. */
struct turn {
	uint64_t time;
	uint32_t record;
};

static const struct event_attr *replay_attr(const struct replay *replay)
{
	return &replay->held->event->attr;
}

/* Sends the record that has just been encoded. */
static struct error *encoded_send(struct replay *replay)
{
	struct output *encoded = &replay->excerpt->encoded;

	TRY(output_flush(encoded));
	if (encoded->size == 0)
		return NULL;
	encoded->size = 0;
	return replay->sink(replay->context, (const struct record *)encoded->data,
			    replay->held->event, (struct bytes){ 0 });
}

/* Sends a record with the replay's stamp, and with `head` in place of its body's first bytes. */
static struct error *restamped_send(struct replay *replay, const struct held_record *held,
				    const void *head, size_t head_size)
{
	struct output *encoded = &replay->excerpt->encoded;
	struct bytes body = record_body(held->record);
	size_t trailer_size = record_trailer_size(&held->event->attr);

	if (body.size < head_size + trailer_size)
		return NULL;
	size_t start = record_begin(held->record->type, held->record->misc, encoded);
	output_bytes(encoded, head, head_size);
	output_bytes(encoded, body.data + head_size, body.size - head_size - trailer_size);
	sample_id_encode(&replay->sample_id, replay_attr(replay), encoded);
	record_end(start, encoded);
	return encoded_send(replay);
}

static struct error *held_send(struct replay *replay)
{
	return restamped_send(replay, replay->held, "", 0);
}

static struct error *comm_send(struct replay *replay, const char *name, bool is_exec)
{
	const struct task *task = replay->held->task;
	struct comm_record comm = { task->pid, task->tid, is_exec, name };

	comm_record_encode(&comm, replay_attr(replay), &replay->sample_id,
			   &replay->excerpt->encoded);
	return encoded_send(replay);
}

static bool name_is_used(const struct replay *replay)
{
	const struct held_record *held = replay->held;

	return excerpt_has_thread(replay->excerpt, held->image, held->task->tid, held->task->name);
}

static int record_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* An exec stays one. A fork from a task that is left out becomes one, with the mappings in use. */
static struct error *image_send(struct replay *replay, struct process_image *image)
{
	int32_t owner[] = { image->pid, image->pid };

	TRY(comm_send(replay,
		      name_is_used(replay) ? replay->held->task->name : image->task->process_name,
		      true));
	vector_sort(&image->inherited, record_compare);
	vector_each(record, &image->inherited)
		TRY(restamped_send(replay, &replay->excerpt->records.items[*record], owner,
				   sizeof(owner)));
	return NULL;
}

/* A fork or an exit. A parent that is left out gives way to the process's main thread. */
static struct error *task_send(struct replay *replay, const struct process_image *image)
{
	const struct held_record *held = replay->held;
	struct excerpt *excerpt = replay->excerpt;
	struct task_record task;
	bool is_fork = held->record->type == PERF_RECORD_FORK;

	if (!task_record_decode(held->record, &task) ||
	    !(excerpt_has_thread(excerpt, held->image, task.tid, NULL) ||
	      (image->lends_jit && is_fork && task.tid == task.pid)))
		return NULL;
	bool keeps_parent =
		task.parent_pid == task.pid ?
			excerpt_has_thread(excerpt, held->image, task.parent_tid, NULL) :
			excerpt_keeps_fork(excerpt, image);
	if (!keeps_parent)
		task.parent_pid = task.parent_tid = task.pid;
	else if (task.parent_pid != task.pid &&
		 !excerpt_has_thread(excerpt, image->parent, task.parent_tid, NULL))
		task.parent_tid = task.parent_pid;
	if (!is_fork || task.parent_tid != task.tid) {
		task_record_encode(&task, held->record->type, held->record->misc,
				   replay_attr(replay), &replay->sample_id, &excerpt->encoded);
		TRY(encoded_send(replay));
	}
	/* The name that the thread got from its parent may not be in the excerpt yet. */
	if (is_fork && name_is_used(replay) && held->task->name[0] != ':')
		return comm_send(replay, held->task->name, false);
	return NULL;
}

static bool cgroup_is_used(const struct excerpt *excerpt, const struct record *record)
{
	struct cursor cursor = record_cursor(record);

	return id_map_get(&excerpt->cgroups, cursor_u64(&cursor)) != NO_ID;
}

/* A record of a type that is not listed is left out, since it may reveal anything. */
static struct error *sideband_send(struct replay *replay)
{
	static const int32_t no_task[] = { -1, -1 };
	const struct held_record *held = replay->held;
	struct excerpt *excerpt = replay->excerpt;
	struct process_image *image = &excerpt->images.items[held->image];
	bool has_thread = excerpt_has_thread(excerpt, held->image, held->task->tid, NULL);
	bool has_process = image->task || image->lends_jit;

	replay->sample_id.pid = has_process ? image->pid : -1;
	replay->sample_id.tid = has_thread ? held->task->tid : replay->sample_id.pid;
	if (image->task && image->first_record == held - excerpt->records.items &&
	    !excerpt_keeps_fork(excerpt, image))
		return image_send(replay, image);
	switch (held->record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!held->is_kept || held->image == KERNEL_IMAGE || !has_process)
			return held->is_kept && held->image == KERNEL_IMAGE ? held_send(replay) :
									      NULL;
		return restamped_send(replay, held,
				      (int32_t[]){ image->pid, replay->sample_id.tid },
				      sizeof(no_task));
	case PERF_RECORD_KSYMBOL:
		return held->is_kept ? held_send(replay) : NULL;
	case PERF_RECORD_COMM:
		return name_is_used(replay) ? held_send(replay) : NULL;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return task_send(replay, image);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_NAMESPACES:
		return has_thread ? held_send(replay) : NULL;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return has_thread ? restamped_send(replay, held, no_task, sizeof(no_task)) : NULL;
	case PERF_RECORD_CGROUP:
		return cgroup_is_used(excerpt, held->record) ? held_send(replay) : NULL;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return held_send(replay);
	default:
		return NULL;
	}
}

static struct error *record_send(struct replay *replay, const struct held_record *held)
{
	uint32_t type = held->record->type;

	replay->held = held;
	if (type == PERF_RECORD_SAMPLE || type == RECORD_CPU_MAP || type == RECORD_TIME_CONV ||
	    type == RECORD_EVENT_UPDATE)
		return replay->sink(replay->context, held->record, held->event, held->chain);
	if (!held->event || !sample_id_decode(held->record, &held->event->attr, &replay->sample_id))
		return NULL;
	return sideband_send(replay);
}

static int turn_compare(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->record, b->record);
}

struct error *excerpt_replay(struct excerpt *excerpt, excerpt_sink *sink, void *context)
{
	struct replay replay = { excerpt, sink, context };
	AUTO_VECTOR VECTOR(struct turn) turns = { 0 };
	uint64_t latest = 0;

	for (uint32_t i = 0; i < excerpt->records.count; i++) {
		const struct held_record *held = &excerpt->records.items[i];
		bool is_wait =
			held->record->type == PERF_RECORD_SAMPLE && recorded_is_wait(held->event);

		latest = MAX(latest, held->time);
		TRY(vector_push(&turns, (struct turn){ is_wait ? held->time : latest, i }));
	}
	vector_sort(&turns, turn_compare);
	excerpt->encoded.size = 0;
	vector_each(turn, &turns)
		TRY(record_send(&replay, &excerpt->records.items[turn->record]));
	return NULL;
}
