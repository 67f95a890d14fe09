/* Keeps batches in flight, and hands out their records in order. */
#include "session/session.h"
#include "base/clock.h"
#include "base/text.h"
#include "session/event_kind.h"
#include "session/names_ahead.h"
#include "session/pipeline.h"

static unsigned threads_wanted(const struct session_options *options)
{
	const char *setting = getenv("TACHO_THREADS");
	uint64_t threads;

	if (options->threads || !setting || !text_to_u64(setting, &threads))
		return options->threads;
	return (unsigned)MIN(threads, UINT16_MAX);
}

static const struct unwind_arch *arch_to_unwind_for(const struct recording *recording,
						    const struct session_options *options)
{
	vector_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (!options->skip_stacks && (recorded_has_stack_copies(*event) ||
					      chain_is_by_frame_pointers(recording, attr)))
			return unwind_arch_of(recording->arch);
	}
	return NULL;
}

static struct error *objects_open(struct session *session, struct object_options *options)
{
	const struct recording *recording = session->recording;
	const struct event_attr *attr =
		recording->events.count ? &recording->events.items[0]->attr : NULL;

	if (!options->kallsyms)
		options->kallsyms = recording->kallsyms;
	options->os_release = recording->os_release;
	options->embedded_names = recording->extras.names;
	options->simpleperf_files = recording->simpleperf_files;
	options->simpleperf_messages = recording->simpleperf_messages;
	options->monotonic = attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
	options->written_at = recording->written_at;
	options->last_time = recording->last_sample_time;
	options->hostname = recording->hostname;
	options->created_at = recording->created_at;
	options->owner = recording->owner;
	if (recording->clock.wall_time)
		options->wall_offset = recording->clock.wall_time - recording->clock.time;
	TRY(object_set_open(options, &session->objects));
	session->damage = object_set_take_damage(session->objects);
	return NULL;
}

/* The workers' caches know address spaces by their lineages, so those are not used again. */
static struct error *tracker_open(struct pipeline *pipeline)
{
	struct process_tracker *tracker = &pipeline->tracker;
	struct parts *parts = pipeline->parts;
	struct session *owner = parts ? &parts->own : &pipeline->session;

	*tracker = (struct process_tracker){ .threads.lineages = tracker->threads.lineages,
					     .keeps_records = pipeline->source->live };
	if (parts) {
		struct object_options options = pipeline->options.objects;

		parts->part = *pipeline->source->part;
		owner->recording = parts->part.recording;
		TRY(objects_open(owner, &options));
		pipeline->session.damage =
			error_first(pipeline->session.damage, TAKE(owner->damage));
	}
	return process_tracker_open(tracker, owner,
				    arch_to_unwind_for(owner->recording, &pipeline->options));
}

struct error *pipeline_open(struct pipeline *pipeline)
{
	unsigned threads = pool_size(pipeline->session.pool);

	pipeline->item.kind = ITEM_WAIT;
	TRY(tracker_open(pipeline));
	pipeline->tracker.seeks_runtimes =
		pipeline->source->read_promptly && pipeline->tracker.dsos.unwinds_for;
	TRY_ALLOCATE(pipeline->readers = calloc(threads, sizeof(*pipeline->readers)));
	for (unsigned i = 0; i < threads; i++) {
		pipeline->readers[i].dsos = &pipeline->tracker.dsos;
		pipeline->readers[i].options = &pipeline->options;
	}
	TRY_ALLOCATE(pipeline->batches = calloc(2 * (size_t)threads, sizeof(*pipeline->batches)));
	pipeline->batch_count = 2 * (size_t)threads;
	for (size_t i = 0; i < pipeline->batch_count; i++)
		pipeline->batches[i].readers = pipeline->readers;
	return NULL;
}

struct error *session_open(struct source *source, const struct session_options *options,
			   struct session **result)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));

	TRY_ALLOCATE(pipeline);
	AUTO(session_close) struct session *session = &pipeline->session;
	session->recording = source->recording;
	pipeline->source = source;
	pipeline->options = *options;
	if (source->part) {
		TRY(object_set_open(&options->objects, &session->objects));
		TRY_ALLOCATE(pipeline->parts = calloc(1, sizeof(*pipeline->parts)));
		TRY(parts_open(pipeline->parts, session));
	} else {
		TRY(objects_open(session, &pipeline->options.objects));
	}
	TRY(pool_open(threads_wanted(options), &session->pool));
	TRY(pipeline_open(pipeline));
	if (pipeline->tracker.seeks_runtimes)
		TRY_ALLOCATE(session->watch = watch_new(pipeline->tracker.dsos.unwinds_for,
							object_set_functions(session->objects),
							options->keeps_interpreter));
	*result = TAKE(session);
	return NULL;
}

/*
 * A JIT announces code before it runs it, so one poll after a sample's time is enough to name it.
 */
static void objects_poll(struct pipeline *pipeline, const struct batch *batch)
{
	if (!pipeline->options.objects.live ||
	    vector_last(&batch->slots)->source.time < pipeline->polled_at)
		return;
	pipeline->polled_at = clock_now();
	pipeline->polls++;
	object_set_poll(pipeline->session.objects);
}

/* A process with a language runtime is watched before its first sample asks for it. */
static struct error *processes_watch(struct pipeline *pipeline)
{
	struct process_tracker *tracker = &pipeline->tracker;
	bool is_needed = false;

	TRY(watch_update(pipeline->session.watch, tracker));
	vector_each(pid, &tracker->new_runtimes) {
		const struct process *process = threads_process(&tracker->threads, *pid);

		if (!process || !process->living_threads || !process->runtime_address)
			continue;
		TRY(watch_add(pipeline->session.watch, process));
		is_needed = true;
	}
	tracker->new_runtimes.count = 0;
	if (is_needed)
		pipeline->source->read_promptly(pipeline->source);
	return NULL;
}

static struct error *batches_start(struct pipeline *pipeline)
{
	while (!pipeline->source_over && pipeline->in_flight < pipeline->batch_count) {
		struct batch *batch = batch_at(pipeline, pipeline->in_flight);
		struct error *error = batch_fill(batch, pipeline->source, &pipeline->tracker,
						 &pipeline->remap_check, &pipeline->failure);

		pipeline->source_over = error || pipeline->failure || pipeline->source->ended;
		if (error || batch->slots.count == 0)
			return error;
		if (pipeline->session.watch)
			TRY(processes_watch(pipeline));
		objects_poll(pipeline, batch);
		kernel_names_begin(pipeline, batch);
		batch_submit(batch, pipeline->session.pool);
		pipeline->in_flight++;
	}
	return NULL;
}

/* Leaves `oldest_ready` false if there are no more records for now. */
static struct error *batches_turn(struct pipeline *pipeline)
{
	if (pipeline->oldest_ready) {
		batch_empty(batch_at(pipeline, 0), pipeline->source);
		pipeline->oldest++;
		pipeline->in_flight--;
		pipeline->oldest_ready = false;
	}
	TRY(batches_start(pipeline));
	if (pipeline->in_flight == 0)
		return NULL;
	struct batch *batch = batch_at(pipeline, 0);
	pool_wait(pipeline->session.pool, &batch->job);
	pipeline->oldest_ready = true;
	pipeline->next_slot = batch->error ? batch->slots.count : 0;
	return TAKE(batch->error);
}

static bool dso_is_timed(const struct pipeline *pipeline, struct dso_state *dso)
{
	if (dso->timed_as_of != pipeline->polls + 1)
		dso->is_timed = object_is_timed(dso->dso.object);
	dso->timed_as_of = pipeline->polls + 1;
	return dso->is_timed;
}

struct error *pipeline_publish(struct pipeline *pipeline, uint64_t time,
			       const struct location **location)
{
	struct session *session = &pipeline->session;
	struct location_state *state = location_state_of(*location);
	struct dso_state *dso = dso_state_of((*location)->dso);

	if (dso->dso.is_jit && dso_is_timed(pipeline, dso))
		TRY_ALLOCATE(state = location_at_time(state, time));
	/* A file's own dso never gets an id. */
	if (pipeline->parts && dso->dso.id == NO_ID) {
		TRY(parts_keep_location(pipeline->parts, &pipeline->tracker.dsos, &state));
		dso = dso_state_of(state->location.dso);
	}
	*location = &state->location;
	if (state->location.id != NO_ID)
		return NULL;
	if (dso->dso.id == NO_ID) {
		TRY(vector_push(&session->dsos, &dso->dso));
		dso->dso.id = (uint32_t)session->dsos.count - 1;
	}
	names_ahead_nudge(pipeline, dso, location_instruction(&state->location));
	TRY(vector_push(&session->locations, &state->location));
	state->location.id = (uint32_t)session->locations.count - 1;
	return NULL;
}

/* Ids are given out here, in the order of the records, and not by the worker that came first. */
static inline struct error *location_publish(struct pipeline *pipeline, uint64_t time,
					     const struct location **location)
{
	if (LIKELY((*location)->id != NO_ID && !(*location)->dso->is_jit))
		return NULL;
	return pipeline_publish(pipeline, time, location);
}

/* The samples that are still in the queue are cut all the same, so they need not each ask again. */
static struct error *memory_ask(struct pipeline *pipeline, const struct item *item)
{
	const struct process *process =
		threads_process(&pipeline->tracker.threads, item->task->pid);

	if (process && process->living_threads)
		TRY(watch_add(pipeline->session.watch, process));
	if (item->time > pipeline->prompt_asked_at + MILLISECOND) {
		pipeline->prompt_asked_at = item->time;
		pipeline->source->read_promptly(pipeline->source);
	}
	return NULL;
}

/* Makes the item's task, event and time the series'. Its record stays as its file has it. */
static struct error *item_join_series(struct pipeline *pipeline, struct slot *slot)
{
	struct item *item = &pipeline->item;

	item->time += item->time ? pipeline->parts->part.shift : 0;
	slot->sample.sample_id.time = item->time;
	if (item->event)
		item->event = pipeline->session.recording->events.items[item->event->index];
	return parts_keep_task(pipeline->parts, &pipeline->session, &item->task);
}

/* Another thread wrote the slots, and a sample's location is as likely as not in no cache. */
static void slots_prefetch(const struct pipeline *pipeline, const struct batch *batch,
			   const struct slot *current)
{
	enum { SLOT_AHEAD = 12, LOCATION_AHEAD = 8, COUNT_AHEAD = 4 };

	if (vector_last(&batch->slots) - current < SLOT_AHEAD)
		return;
	__builtin_prefetch(&current[SLOT_AHEAD].source);
	__builtin_prefetch(&current[SLOT_AHEAD].context.malformed);
	__builtin_prefetch(&current[SLOT_AHEAD].sample.period);
	__builtin_prefetch(&current[SLOT_AHEAD].sample.read.count);
	__builtin_prefetch(&current[SLOT_AHEAD].stack);
	__builtin_prefetch(&current[SLOT_AHEAD].first_frame);
	__builtin_prefetch(current[LOCATION_AHEAD].source.record);
	__builtin_prefetch(batch->frames.list.items + current[LOCATION_AHEAD].first_frame);
	__builtin_prefetch(current[LOCATION_AHEAD].stack.location);

	const struct location *near = current[COUNT_AHEAD].stack.location;

	if (near && near->id < pipeline->samples_at.count)
		__builtin_prefetch(&pipeline->samples_at.items[near->id]);
}

static struct error *item_begin(struct pipeline *pipeline, struct batch *batch, struct slot *slot)
{
	struct item *item = &pipeline->item;

	pipeline->slot = slot;
	*item = (struct item){ ITEM_RECORD, slot->source.record, slot->source.event,
			       slot->context.task, slot->source.time };
	if (pipeline->parts)
		TRY(item_join_series(pipeline, slot));
	if (UNLIKELY(item->record->type == PERF_RECORD_CGROUP))
		TRY(cgroups_add(&pipeline->session.cgroups, item->record));
	if (!slot_is_sample(slot))
		return quality_count(pipeline);

	struct frame *frames = batch->frames.list.items + slot->first_frame;
	slots_prefetch(pipeline, batch, slot);
	TRY(location_publish(pipeline, slot->source.time, &slot->stack.location));
	for (uint32_t i = 0; i < slot->stack.frame_count; i++)
		TRY(location_publish(pipeline, slot->source.time, &frames[i].location));
	item->kind = ITEM_SAMPLE;
	item->sample = &slot->sample;
	item->period = slot->sample.period;
	item->location = slot->stack.location;
	item->frames = frames;
	item->frame_count = slot->stack.frame_count;
	item->end = slot->stack.end;
	item->unwound = slot->stack.unwound;
	if (UNLIKELY(slot->stack.needs_memory) && pipeline->session.watch)
		TRY(memory_ask(pipeline, item));
	return quality_count(pipeline);
}

static bool item_has_members(const struct pipeline *pipeline)
{
	const struct item *item = &pipeline->item;

	return item->kind == ITEM_SAMPLE && !pipeline->options.whole_groups &&
	       sample_has_members(item->sample);
}

/* Sets the item to the group's next member that has counted anything, if there is one. */
static struct error *item_next_member(struct pipeline *pipeline, bool *found)
{
	struct item *item = &pipeline->item;
	struct group_member member = { 0 };

	while (!member.period && pipeline->next_member < item->sample->read.count)
		TRY(group_history_advance(&pipeline->groups, pipeline->tracker.dsos.recording,
					  item->sample, pipeline->next_member++, &member));
	item->event = member.event ?
			      pipeline->session.recording->events.items[member.event->index] :
			      NULL;
	item->period = member.period;
	*found = member.period > 0;
	return NULL;
}

static struct error *item_none(struct pipeline *pipeline)
{
	pipeline->item = (struct item){ .kind = pipeline->source_over ? ITEM_END : ITEM_WAIT };
	if (pipeline->failure && pipeline->failure->kind == ERROR_DAMAGED)
		pipeline->session.damage =
			error_first(TAKE(pipeline->failure), pipeline->session.damage);
	return TAKE(pipeline->failure);
}

/* After the last item of a series' file. The item is a break, if the next file makes one. */
static struct error *part_turn(struct pipeline *pipeline, bool *is_break)
{
	static const struct record mark = { SOURCE_RECORD_BREAK, .size = sizeof(mark) };
	struct source *source = pipeline->source;
	struct parts *parts = pipeline->parts;
	uint32_t origin = parts->part.origin;
	struct sample_context nobody;

	parts->known_until = pipeline->tracker.time;
	process_tracker_close(&pipeline->tracker);
	pipeline->tracker =
		(struct process_tracker){ .threads.lineages = pipeline->tracker.threads.lineages };
	parts_drop_own(parts);
	pipeline->failure = source->next_part(source);
	if (pipeline->failure || !source->part)
		return NULL;
	pipeline->source_over = false;
	TRY(tracker_open(pipeline));
	*is_break = !parts->part.continues;
	if (!*is_break)
		return NULL;
	group_history_free(&pipeline->groups);
	if (parts->part.origin != origin)
		cgroups_free(&pipeline->session.cgroups);
	TRY(process_tracker_apply(&pipeline->tracker, &(struct source_record){ &mark }, &nobody));
	pipeline->item = (struct item){ ITEM_RECORD, &mark, .task = nobody.task };
	return parts_keep_task(parts, &pipeline->session, &pipeline->item.task);
}

struct error *pipeline_next(struct pipeline *pipeline, const struct item **item)
{
	*item = &pipeline->item;
	for (bool found = false; !found;) {
		if (item_has_members(pipeline)) {
			TRY(item_next_member(pipeline, &found));
			if (found)
				break;
		}
		pipeline->item.kind = ITEM_WAIT;
		if (!pipeline->oldest_ready ||
		    pipeline->next_slot == batch_at(pipeline, 0)->slots.count)
			TRY(batches_turn(pipeline));
		if (!pipeline->oldest_ready && pipeline->source->part && !pipeline->failure) {
			TRY(part_turn(pipeline, &found));
			continue;
		}
		if (!pipeline->oldest_ready)
			return item_none(pipeline);
		struct batch *batch = batch_at(pipeline, 0);
		TRY(item_begin(pipeline, batch, &batch->slots.items[pipeline->next_slot++]));
		pipeline->next_member = 0;
		found = !pipeline->slot->context.malformed && !item_has_members(pipeline) &&
			!parts_is_repeat(pipeline->parts, &pipeline->slot->source);
	}
	return NULL;
}

struct error *session_next(struct session *session, const struct item **item)
{
	struct pipeline *pipeline = pipeline_of(session);
	struct stage *stage = pipeline->last_stage;

	if (!stage)
		return pipeline_next(pipeline, item);
	TRY(stage->next(stage, item));
	if ((*item)->kind != ITEM_SAMPLE || pipeline->options.owner_counts_samples)
		return NULL;
	return quality_count_sample(session, *item);
}

struct error *session_locate(struct session *session, uint64_t address,
			     const struct location **location)
{
	struct pipeline *pipeline = pipeline_of(session);
	/* A stage's own sample comes while the pipeline is at some other record. */
	static const struct sample_context nowhere;
	const struct sample_context *context =
		slot_is_sample(pipeline->slot) ? &pipeline->slot->context : &nowhere;

	TRY_ALLOCATE(*location = callchain_reader_locate(
			     &pipeline->readers[0],
			     address >> 63 ? &context->kernel : &context->user, address, false));
	return location_publish(
		pipeline, pipeline->item.time - (pipeline->parts ? pipeline->parts->part.shift : 0),
		location);
}

static void workers_close(struct pipeline *pipeline)
{
	for (size_t age = 0; age < pipeline->in_flight; age++)
		pool_wait(pipeline->session.pool, &batch_at(pipeline, age)->job);
	const struct dso_set *dsos =
		pipeline->parts ? &pipeline->parts->dsos : &pipeline->tracker.dsos;
	vector_each(dso, &dsos->all)
		names_ahead_close(*dso, pipeline->session.pool);
	for (size_t age = 0; age < pipeline->batch_count; age++) {
		batch_empty(batch_at(pipeline, age), pipeline->source);
		batch_free(batch_at(pipeline, age));
	}
	free(pipeline->batches);
	free(pipeline->readers);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	struct pipeline *pipeline = pipeline_of(session);

	for (struct stage *stage; (stage = pipeline->last_stage);) {
		pipeline->last_stage = stage->input;
		stage->close(stage);
	}
	workers_close(pipeline);
	watch_free(session->watch);
	process_tracker_close(&pipeline->tracker);
	if (pipeline->parts)
		parts_close(pipeline->parts);
	free(pipeline->parts);
	remap_check_free(&pipeline->remap_check);
	if (!pipeline->is_retired) {
		pool_close(session->pool);
		object_set_close(session->objects);
	} else {
		object_set_sweep(session->objects, pipeline->tracker.time);
	}
	notes_free(&session->quality.worst_unnamed.why);
	function_table_free(&pipeline->functions);
	group_history_free(&pipeline->groups);
	vector_free(&pipeline->samples_at);
	cgroups_free(&session->cgroups);
	vector_free(&session->tasks);
	vector_free(&session->dsos);
	vector_free(&session->locations);
	vector_free(&session->functions);
	error_free(pipeline->failure);
	error_free(session->damage);
	free(pipeline);
}
