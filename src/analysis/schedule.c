#include "analysis/schedule.h"

#include <inttypes.h>

#include "analysis/pairing.h"
#include "base/text.h"
#include "wire/tracepoint.h"

/* Above any kernel's NR_CPUS. */
enum { MAX_CPUS = 1 << 14 };

enum sched_source {
	SOURCE_NONE,
	SOURCE_SWITCH,
	SOURCE_WAKING,
	SOURCE_WAKEUP,
	SOURCE_NEW,
	SOURCE_RUNTIME,
	SOURCE_MOVE,
	SOURCE_COUNT
};

/* Each tracepoint's fields, in the order that its function below takes them. */
enum {
	TID,
	COMM,
	RUNTIME,
	FROM_CPU = RUNTIME,
	TO_CPU,
	PREV_TID = RUNTIME,
	PREV_COMM,
	STATE,
	PRIORITY,
	FIELD_COUNT
};

static const struct {
	const char *tracepoint, *fields[FIELD_COUNT];
} sources[SOURCE_COUNT] = {
	[SOURCE_SWITCH] = { "sched:sched_switch",
			    { "next_pid", "next_comm", "prev_pid", "prev_comm", "prev_state",
			      "prev_prio" } },
	[SOURCE_WAKING] = { "sched:sched_waking", { "pid", "comm" } },
	[SOURCE_WAKEUP] = { "sched:sched_wakeup", { "pid", "comm" } },
	[SOURCE_NEW] = { "sched:sched_wakeup_new", { "pid", "comm" } },
	[SOURCE_RUNTIME] = { "sched:sched_stat_runtime", { "pid", "comm", "runtime" } },
	[SOURCE_MOVE] = { "sched:sched_migrate_task", { "pid", "comm", "orig_cpu", "dest_cpu" } },
};

struct sched_reader {
	enum sched_source source;
	struct tracepoint tracepoint;
	const struct tracepoint_field *fields[FIELD_COUNT];
};

static struct error *reader_open(struct sched_reader *reader, const struct recording *recording,
				 const struct recorded_event *event)
{
	if (event_has_trace(&event->attr) && event->attr.sample_type & PERF_SAMPLE_CPU)
		TRY(tracepoint_parse(recording, event, &reader->tracepoint));
	for (enum sched_source source = SOURCE_SWITCH;
	     source < SOURCE_COUNT && reader->tracepoint.name; source++) {
		if (text_equal(sources[source].tracepoint, reader->tracepoint.name))
			reader->source = source;
	}
	const char *const *names = sources[reader->source].fields;
	for (size_t i = 0; i < FIELD_COUNT && names[i]; i++) {
		if (!(reader->fields[i] = tracepoint_field(&reader->tracepoint, names[i])))
			return error_new(ERROR_DAMAGED, "the format of %s lacks the field '%s'",
					 reader->tracepoint.name, names[i]);
	}
	return NULL;
}

struct error *schedule_open(struct schedule *schedule)
{
	const struct recording *recording = schedule->recording;
	bool has[SOURCE_COUNT] = { false };

	TRY(vector_extend(&schedule->readers, recording->events.count));
	vector_each(event, &recording->events) {
		struct sched_reader *reader = &schedule->readers.items[(*event)->index];

		TRY(reader_open(reader, recording, *event));
		/* An event that was named twice has each sample twice. */
		reader->source = has[reader->source] ? SOURCE_NONE : reader->source;
		has[reader->source] = true;
	}
	/* Both report one wake-up, and sched_waking does so from the waker. */
	vector_each(reader, &schedule->readers) {
		if (reader->source == SOURCE_WAKEUP && has[SOURCE_WAKING])
			reader->source = SOURCE_NONE;
	}
	if (has[SOURCE_SWITCH])
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "the recording has no event sched:sched_switch"),
			  "make one with 'tacho sched record'");
}

struct error *delays_merge(struct delays *delays, const struct delays *more)
{
	if (more->lengths.max > delays->lengths.max)
		delays->max_end = more->max_end;
	return distribution_merge(&delays->lengths, &more->lengths);
}

static struct error *thread_add(struct schedule *schedule, int32_t tid,
				struct sched_thread **thread)
{
	uint32_t id = (uint32_t)schedule->threads.count;

	if (schedule->free_ids.count) {
		id = schedule->free_ids.items[--schedule->free_ids.count];
	} else {
		TRY_ALLOCATE(*thread = arena_new(&schedule->arena, struct sched_thread));
		TRY(vector_push(&schedule->threads, *thread));
	}
	*thread = schedule->threads.items[id];
	**thread = (struct sched_thread){ id, ++schedule->serials,	 tid, tid ? -1 : 0,
					  -1, .losses = schedule->losses };
	if (tid == 0)
		strcpy((*thread)->comm, "swapper");
	return tid ? id_map_set(&schedule->thread_by_tid, (uint32_t)tid, (*thread)->id) : NULL;
}

static inline struct error *thread_find(struct schedule *schedule, struct sched_cpu *cpu,
					int32_t tid, struct sched_thread **found)
{
	if (cpu->running && cpu->running->tid == tid && !cpu->running->has_exited) {
		*found = cpu->running;
	} else if (tid == 0) {
		if (!cpu->idle)
			TRY(thread_add(schedule, 0, &cpu->idle));
		*found = cpu->idle;
	} else {
		uint32_t id = id_map_get(&schedule->thread_by_tid, (uint32_t)tid);

		if (id == NO_ID)
			return thread_add(schedule, tid, found);
		*found = schedule->threads.items[id];
	}
	struct sched_thread *thread = *found;
	if (UNLIKELY(thread->losses != schedule->losses)) {
		thread->losses = schedule->losses;
		thread->out_time = thread->ready_time = thread->delay = 0;
		thread->is_running = false;
	}
	return NULL;
}

static void thread_name(struct sched_thread *thread, struct bytes name)
{
	size_t size = MIN(name.size, COMM_SIZE);

	if (thread->tid == 0)
		return;
	/* The kernel's size is a constant, which spares each event a call. */
	if (LIKELY(size == COMM_SIZE)) {
		memcpy(thread->comm, name.data, COMM_SIZE);
		return;
	}
	memcpy(thread->comm, name.data, size);
	thread->comm[size] = '\0';
}

/* `field` is that of a tid, and the next is that of its name. */
static inline struct error *thread_read(struct schedule *schedule, struct sched_cpu *cpu,
					const struct tracepoint_field *const *field,
					struct bytes raw, struct sched_thread **thread)
{
	TRY(thread_find(schedule, cpu, (int32_t)field_integer(field[0], raw), thread));
	thread_name(*thread, field_bytes(field[1], raw));
	return NULL;
}

static inline bool is_chosen(const struct schedule *schedule, const struct sched_event *event,
			     const struct sched_thread *thread)
{
	const struct schedule_filter *filter = schedule->filter;

	return number_set_allows(&filter->cpus, (int)event->cpu) &&
	       number_set_allows(&filter->pids, thread->pid) &&
	       number_set_allows(&filter->tids, thread->tid) &&
	       (filter->times.list.count == 0 || time_spans_have(&filter->times, event->time));
}

/* A thread that was preempted has no bit of the low byte set. */
static char state_letter(uint64_t state)
{
	return (char)(state & 0xff ? "SDTtXZPI"[__builtin_ctzll(state)] : 'R');
}

static uint64_t time_since(uint64_t earlier, uint64_t time)
{
	return earlier && earlier < time ? time - earlier : 0;
}

static struct error *switch_out(struct schedule *schedule, const struct sched_cpu *cpu,
				struct sched_thread *thread, struct sched_event *event)
{
	event->is_timed = cpu->switch_time && cpu->running == thread;
	schedule->gaps += cpu->switch_time && !event->is_timed;
	if (event->is_timed) {
		event->run = time_since(cpu->switch_time, event->time);
		event->wait = time_since(thread->out_time, cpu->switch_time);
		event->delay = thread->delay;
	}
	if (is_chosen(schedule, event, thread)) {
		event->kind = SCHED_EVENT_SWITCH;
		schedule->first_time = MIN(schedule->first_time ?: event->time, event->time);
		schedule->last_time = MAX(schedule->last_time, event->time);
		thread->absences[thread->absence] += event->wait;
		if (schedule->needs == SCHEDULE_ALL)
			TRY(distribution_add(&thread->runs, event->run));
		else
			thread->runs.count++;
	}
	thread->out_time = event->time;
	thread->ready_time = event->state == 'R' && thread->tid ? event->time : 0;
	thread->absence = event->state == 'R' ? ABSENCE_PREEMPTED :
			  event->state == 'D' ? ABSENCE_IO :
						ABSENCE_SLEEP;
	thread->has_exited = event->state == 'X' || event->state == 'Z';
	thread->is_running = false;
	thread->is_seen = true;
	return NULL;
}

/* As in perf, a thread that is first seen here counts once, with no delay. */
static struct error *switch_in(struct schedule *schedule, struct sched_thread *thread,
			       const struct sched_event *event)
{
	bool counts = thread->tid && (thread->ready_time || !thread->is_seen);

	thread->delay = time_since(thread->ready_time, event->time);
	thread->ready_time = 0;
	thread->is_seen = thread->is_running = true;
	if (!counts || schedule->needs == SCHEDULE_EVENTS_ONLY ||
	    !is_chosen(schedule, event, thread))
		return NULL;
	if (thread->delay > thread->delays.lengths.max)
		thread->delays.max_end = event->time;
	return distribution_add(&thread->delays.lengths, thread->delay);
}

/* Leaves a thread with no sums, which no view shows. */
static struct error *thread_drop(struct schedule *schedule, struct sched_thread *thread)
{
	distribution_free(&thread->delays.lengths);
	*thread = (struct sched_thread){ thread->id };
	return vector_push(&schedule->free_ids, thread->id);
}

static struct error *ended_merge(struct schedule *schedule, struct sched_thread *thread)
{
	uint32_t name;

	TRY(interner_add_text(&schedule->ended_names, thread->comm, &name));
	if (name == schedule->ended_by_name.count)
		return vector_push(&schedule->ended_by_name, thread);
	struct sched_thread *sum = schedule->ended_by_name.items[name];
	if (thread->serial < sum->serial) {
		sum->serial = thread->serial;
		sum->tid = thread->tid;
	}
	sum->merged++;
	sum->runtime += thread->runtime;
	TRY(delays_merge(&sum->delays, &thread->delays));
	return thread_drop(schedule, thread);
}

/* The thread takes the place of the one that ended longest ago. */
static struct error *ended_add(struct schedule *schedule, struct sched_thread *thread)
{
	if (schedule->needs < SCHEDULE_DELAYS_BY_NAME || thread->is_in_ended || !thread->tid)
		return NULL;
	struct sched_thread **place =
		&schedule->ended[schedule->ended_count++ % SCHEDULE_RECENTLY_ENDED];
	struct sched_thread *oldest = *place;

	*place = thread;
	thread->is_in_ended = true;
	if (!oldest)
		return NULL;
	oldest->is_in_ended = false;
	/* Whether a thread with delays but no run is shown is not known before the end. */
	if (!(oldest->is_out_of_sight || (oldest->has_exited && !oldest->is_running)) ||
	    (oldest->delays.lengths.count && !oldest->runs.count))
		return NULL;
	if (id_map_get(&schedule->thread_by_tid, (uint32_t)oldest->tid) == oldest->id)
		id_map_remove(&schedule->thread_by_tid, (uint32_t)oldest->tid);
	vector_each(cpu, &schedule->cpus)
		cpu->running = cpu->running == oldest ? NULL : cpu->running;
	return oldest->delays.lengths.count ? ended_merge(schedule, oldest) :
					      thread_drop(schedule, oldest);
}

static struct error *switch_add(struct schedule *schedule, const struct sched_reader *reader,
				const struct item *item, struct sched_thread *next,
				struct sched_event *event)
{
	struct sched_cpu *cpu = &schedule->cpus.items[event->cpu];
	struct bytes raw = item->sample->raw;
	struct sched_thread *previous;

	TRY(thread_read(schedule, cpu, &reader->fields[PREV_TID], raw, &previous));
	if (item->task->tid == previous->tid)
		previous->pid = item->task->pid;
	event->current = previous;
	event->state = state_letter(field_integer(reader->fields[STATE], raw));
	event->priority = (int32_t)field_integer(reader->fields[PRIORITY], raw);
	TRY(switch_out(schedule, cpu, previous, event));
	cpu->running = next;
	cpu->switch_time = event->time;
	TRY(switch_in(schedule, next, event));
	return UNLIKELY(previous->has_exited) ? ended_add(schedule, previous) : NULL;
}

/* A wake-up or a migration. An exiting thread's samples have the tid -1. */
static struct error *action_add(struct schedule *schedule, const struct item *item,
				enum sched_event_kind kind, struct sched_event *event)
{
	struct sched_cpu *cpu = &schedule->cpus.items[event->cpu];
	struct sched_thread *current = cpu->running;

	if (!current || (item->task->tid >= 0 && item->task->tid != current->tid))
		TRY(thread_find(schedule, cpu, item->task->tid, &current));
	if (!*current->comm)
		thread_name(current, (struct bytes){ (const uint8_t *)item->task->name,
						     strlen(item->task->name) });
	event->current = current;
	if (is_chosen(schedule, event, current) || is_chosen(schedule, event, event->target))
		event->kind = kind;
	return NULL;
}

static struct error *sample_add(struct schedule *schedule, const struct sched_reader *reader,
				const struct item *item, struct sched_event *event)
{
	struct bytes raw = item->sample->raw;
	struct sched_thread *target;

	TRY(vector_extend(&schedule->cpus, (size_t)event->cpu + 1));
	TRY(thread_read(schedule, &schedule->cpus.items[event->cpu], reader->fields, raw, &target));
	event->target = target;
	switch (reader->source) {
	case SOURCE_SWITCH:
		return switch_add(schedule, reader, item, target, event);
	case SOURCE_RUNTIME:
		target->is_seen = true;
		if (is_chosen(schedule, event, target))
			target->runtime += field_integer(reader->fields[RUNTIME], raw);
		return NULL;
	case SOURCE_MOVE:
		event->from_cpu = (int32_t)field_integer(reader->fields[FROM_CPU], raw);
		event->to_cpu = (int32_t)field_integer(reader->fields[TO_CPU], raw);
		target->migrations += is_chosen(schedule, event, target);
		return action_add(schedule, item, SCHED_EVENT_MIGRATION, event);
	default:
		if (!target->is_running && !target->ready_time)
			target->ready_time = event->time;
		return action_add(schedule, item, SCHED_EVENT_WAKEUP, event);
	}
}

/* A recording of some tasks, which has gaps, loses sight of each before its last switch. */
static struct error *exit_add(struct schedule *schedule, const struct record *record)
{
	struct task_record task;
	uint32_t id = schedule->gaps && task_record_decode(record, &task) ?
			      id_map_get(&schedule->thread_by_tid, (uint32_t)task.tid) :
			      NO_ID;

	if (id == NO_ID)
		return NULL;
	schedule->threads.items[id]->is_out_of_sight = true;
	return ended_add(schedule, schedule->threads.items[id]);
}

/* Tracepoints give only tids. A thread's process and parent are in the sideband. */
static struct error *sideband_add(struct schedule *schedule, const struct record *record)
{
	struct task_record task = { .parent_pid = -1 };
	struct comm_record comm;
	struct sched_thread *thread;

	if (record->type == PERF_RECORD_EXIT)
		return exit_add(schedule, record);
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm)) {
		task.pid = comm.pid;
		task.tid = comm.tid;
	} else if (record->type != PERF_RECORD_FORK || !task_record_decode(record, &task)) {
		return NULL;
	}
	if (task.tid <= 0)
		return NULL;
	TRY(thread_find(schedule, &(struct sched_cpu){ 0 }, task.tid, &thread));
	if ((thread->has_exited || thread->is_out_of_sight) && record->type == PERF_RECORD_FORK)
		TRY(thread_add(schedule, task.tid, &thread));
	thread->pid = task.pid;
	thread->parent = task.parent_pid < 0 ? thread->parent : task.parent_pid;
	return NULL;
}

/* On another host, or after a reboot, the same tid is another thread. */
static void threads_forget(struct schedule *schedule, uint32_t origin)
{
	vector_each(thread, &schedule->threads) {
		(*thread)->out_time = (*thread)->ready_time = (*thread)->delay = 0;
		(*thread)->is_running = (*thread)->is_seen = false;
	}
	vector_each(cpu, &schedule->cpus) {
		cpu->switch_time = 0;
		cpu->running = NULL;
	}
	if (origin != schedule->origin)
		id_map_clear(&schedule->thread_by_tid);
}

/* Every event of a recording passes here. */
__attribute__((flatten)) struct error *schedule_add(struct schedule *schedule,
						    const struct item *item,
						    struct sched_event *event)
{
	*event = (struct sched_event){ .time = item->time };
	if (item_is_break(item))
		threads_forget(schedule, item->task->origin);
	if (item->kind == ITEM_SAMPLE || item->kind == ITEM_RECORD)
		schedule->origin = item->task->origin;
	if (item->kind == ITEM_SAMPLE && item->event->index < schedule->readers.count) {
		const struct sched_reader *reader = &schedule->readers.items[item->event->index];

		event->cpu = (uint32_t)item->sample->sample_id.cpu;
		if (reader->source == SOURCE_NONE)
			return NULL;
		if (event->cpu >= MAX_CPUS)
			return error_new(ERROR_DAMAGED, "a sample is from CPU %" PRIu32,
					 event->cpu);
		return sample_add(schedule, reader, item, event);
	}
	if (item_is_loss(item)) {
		schedule->losses++;
		vector_each(cpu, &schedule->cpus)
			cpu->switch_time = 0;
	}
	return item->kind == ITEM_RECORD ? sideband_add(schedule, item->record) : NULL;
}

void schedule_describe(const struct schedule *schedule, struct notes *notes)
{
	if (schedule->losses)
		notes_add_as(notes, NOTE_LOSS, "give larger rings with -m",
			     "runs and delays that span a loss of records are left out");
	if (schedule->gaps)
		notes_add(
			notes, "'tacho sched record' takes the switches of every thread",
			"%" PRIu64
			" runs have no length: the switch that began them is not in the recording",
			schedule->gaps);
}

void schedule_free(struct schedule *schedule)
{
	vector_each(thread, &schedule->threads) {
		distribution_free(&(*thread)->runs);
		distribution_free(&(*thread)->delays.lengths);
	}
	vector_each(reader, &schedule->readers)
		tracepoint_free(&reader->tracepoint);
	vector_free(&schedule->readers);
	vector_free(&schedule->threads);
	vector_free(&schedule->cpus);
	vector_free(&schedule->free_ids);
	vector_free(&schedule->ended_by_name);
	interner_free(&schedule->ended_names);
	id_map_free(&schedule->thread_by_tid);
	arena_free(&schedule->arena);
}

void schedule_filter_free(struct schedule_filter *filter)
{
	number_set_free(&filter->cpus);
	number_set_free(&filter->pids);
	number_set_free(&filter->tids);
	time_spans_free(&filter->times);
}
