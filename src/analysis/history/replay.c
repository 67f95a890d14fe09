#include "analysis/history/replay.h"

#include "analysis/history/slice_reader.h"
#include "analysis/wait.h"
#include "base/clock.h"

struct replay_state {
	struct replay replay;
	const struct history_snapshot *snapshot;
	size_t next_slice;
	struct slice_reader reader;
	struct losses losses;

	/* The current item, and what it points to. */
	struct item item;
	struct record record;
	struct task task;
	struct sample sample;
	struct wait_facts facts;
	VECTOR(struct frame) frames;
};

static struct replay_state *state_of(const struct replay *replay)
{
	return CONTAINER_OF(replay, struct replay_state, replay);
}

struct error *replay_open(const struct history_snapshot *snapshot, struct time_span stretch,
			  struct replay **result)
{
	struct replay_state *state = calloc(1, sizeof(*state));

	TRY_ALLOCATE(state);
	AUTO(replay_close) struct replay *replay = &state->replay;
	state->snapshot = snapshot;
	replay->span.first = MAX(stretch.first, snapshot->span.first);
	replay->span.last = MAX(MIN(stretch.last, snapshot->span.last), replay->span.first);
	TRY(named_session_open(&snapshot->recording, &replay->session));
	state->reader.session = replay->session;
	*result = TAKE(replay);
	return NULL;
}

/* The start is left out, so that two stretches which meet share nothing. */
static bool is_within(const struct replay_state *state, uint64_t time)
{
	return time > state->replay.span.first && time <= state->replay.span.last;
}

static void facts_read(struct replay_state *state)
{
	struct slice_reader *reader = &state->reader;
	struct wait_facts *facts = &state->facts;

	facts->magic = WAIT_FACTS_MAGIC;
	facts->kind = (uint8_t)slice_read_number(reader);
	uint64_t flags = slice_read_number(reader);
	facts->is_unfinished = flags & SLICE_WAIT_UNFINISHED;
	facts->is_continued = flags & SLICE_WAIT_CONTINUED;
	facts->is_preempted = flags & SLICE_WAIT_PREEMPTED;
	facts->count = (uint32_t)slice_read_number(reader);
	facts->owner_tid = (int32_t)slice_read_number(reader);
	facts->address = slice_read_number(reader);
	facts->waker_tid = (int32_t)slice_read_number(reader);
	facts->cpu_limit = (uint32_t)slice_read_number(reader);
	named_session_set_variable(reader->session, slice_read_from(reader, locations));
}

/* Cuts the current item to the stretch, and says whether anything is left. */
static bool sample_clip(struct replay_state *state)
{
	struct item *item = &state->item;

	if (!item_is_wait(item))
		return is_within(state, item->time);
	uint64_t start = MAX(wait_start(item), state->replay.span.first);
	uint64_t end = MIN(item->time, state->replay.span.last);

	state->facts.is_unfinished |= end < item->time;
	item->time = end;
	item->period = end - MIN(start, end);
	return item->period > 0;
}

static struct error *frames_fill(struct replay_state *state, uint32_t stack)
{
	const struct slice_reader *reader = &state->reader;

	for (state->frames.count = 0; stack != TRIE_ROOT;
	     stack = reader->stacks.items[stack].parent)
		TRY(vector_push(
			&state->frames,
			(struct frame){
				reader->locations.items[reader->stacks.items[stack].value] }));
	state->item.frames = state->frames.items;
	state->item.frame_count = (uint32_t)state->frames.count;
	return NULL;
}

static struct error *sample_read(struct replay_state *state, const struct item **result)
{
	struct slice_reader *reader = &state->reader;
	struct quality *quality = &reader->session->quality;
	struct sample *sample = &state->sample;
	struct item *item = &state->item;

	*item = (struct item){ ITEM_SAMPLE, &state->record, .time = slice_read_time(reader),
			       .sample = sample };
	item->event = state->snapshot->recording.events.items[slice_read_number(reader)];
	struct slice_task task = slice_read_from(reader, tasks);
	uint32_t stack = (uint32_t)slice_read_number(reader);
	item->task = task.task;
	item->location = slice_read_from(reader, locations);
	item->period = slice_read_number(reader);
	sample->misc = (uint16_t)slice_read_number(reader);
	item->end = (enum stack_end)slice_read_number(reader);
	sample->ip = slice_read_number(reader) ? IP_UNSAMPLED : 0;
	if (!sample_clip(state))
		return NULL;
	state->record = (struct record){ .type = PERF_RECORD_SAMPLE, .misc = sample->misc };
	sample->sample_id = (struct sample_id){ task.task->pid, task.task->tid, item->time };
	sample->period = item->period;
	sample->raw =
		(struct bytes){ (const uint8_t *)&state->facts,
				recorded_has_wait_facts(item->event) ? sizeof(state->facts) : 0 };
	state->replay.cgroup = task.cgroup;
	/* A wait for a CPU repeats another sample's stack. */
	if (!recorded_is_runnable(item->event)) {
		quality->samples++;
		quality->stack_ends[item->end]++;
	}
	*result = item;
	return frames_fill(state, stack);
}

static void record_read(struct replay_state *state, const struct item **result)
{
	struct slice_reader *reader = &state->reader;

	state->item = (struct item){ ITEM_RECORD, &state->record, .task = &state->task,
				     .time = slice_read_time(reader) };
	state->record = (struct record){ .type = (uint32_t)slice_read_number(reader) };
	state->record.misc = (uint16_t)slice_read_number(reader);
	state->task = (struct task){ NO_ID, (int32_t)slice_read_number(reader), 0, "", "" };
	state->task.tid = (int32_t)slice_read_number(reader);
	if (is_within(state, state->item.time))
		*result = &state->item;
}

/* A loss is dated when it is noticed, which is up to a second late. */
static void losses_read(struct replay_state *state)
{
	uint64_t time = slice_read_time(&state->reader);
	struct losses losses;

	cursor_copy(&state->reader.entries, &losses, sizeof(losses));
	if (time <= state->replay.span.first || time > state->replay.span.last + SECOND)
		return;
	for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		state->losses.of[cause] += losses.of[cause];
	memcpy(state->losses.detached_program, losses.detached_program, COMM_SIZE);
}

/* Leaves `item` as it is unless the entry is an item of the stretch. */
static struct error *entry_read(struct replay_state *state, const struct item **item)
{
	enum slice_tag tag = (enum slice_tag)slice_read_number(&state->reader);

	if (tag < SLICE_SAMPLE)
		return slice_reader_define(&state->reader, tag);
	if (tag == SLICE_SAMPLE)
		return sample_read(state, item);
	if (tag == SLICE_WAIT_FACTS)
		facts_read(state);
	else if (tag == SLICE_RECORD)
		record_read(state, item);
	else
		losses_read(state);
	return NULL;
}

struct error *replay_next(struct replay *replay, const struct item **item)
{
	struct replay_state *state = state_of(replay);

	for (*item = NULL; !*item;) {
		if (cursor_left(&state->reader.entries)) {
			TRY(entry_read(state, item));
			continue;
		}
		if (state->next_slice == state->snapshot->slices.count)
			break;
		const struct slice *slice = state->snapshot->slices.items[state->next_slice++];
		if (slice->span.last > replay->span.first &&
		    slice->span.first <= replay->span.last + SECOND)
			TRY(slice_reader_begin(&state->reader, slice));
	}
	return NULL;
}

void replay_describe(const struct replay *replay, struct notes *notes)
{
	const struct session *session = replay->session;

	losses_describe(&state_of(replay)->losses, session->quality.samples, notes);
	quality_describe_cuts(session->recording, &session->quality, notes);
}

void replay_close(struct replay *replay)
{
	if (!replay)
		return;
	struct replay_state *state = state_of(replay);

	named_session_close(replay->session);
	slice_reader_free(&state->reader);
	vector_free(&state->frames);
	free(state);
}
