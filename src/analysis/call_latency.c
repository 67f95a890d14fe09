#include "analysis/call_latency.h"

#include <inttypes.h>

#include "analysis/frame_name.h"
#include "analysis/wait.h"
#include "session/symbolize.h"
#include "wire/call_fields.h"

/* The payload of a span. */
struct call {
	uint64_t depth; /* of the stack at its entry, from any base */
	uint64_t caller;
	struct call_causes causes;
};

static struct call *call_of(struct span *span)
{
	return (struct call *)span->payload;
}

static struct error *edge_open(const struct timed_function *function, struct call_edge *edge,
			       const struct recording *recording)
{
	const struct recorded_event *event = recording->events.items[edge->event];
	struct tracepoint *tracepoint = &edge->tracepoint;

	if (event->attr.freq || event->attr.sample_period != 1)
		return error_hint(
			error_new(ERROR_USAGE, "not every hit of '%s' is sampled", event->name),
			"record it with the period 1, as in EVENT/period=1/");
	TRY(tracepoint_parse(recording, event, tracepoint));
	edge->key = tracepoint_field(tracepoint, function->key ?: CALL_FIELD_GOROUTINE);
	edge->sp = tracepoint_field(tracepoint, CALL_FIELD_SP);
	edge->caller = tracepoint_field(tracepoint, CALL_FIELD_CALLER);
	edge->stack_top = tracepoint_field(tracepoint, CALL_FIELD_STACK_TOP);
	if (function->key && (!edge->key || edge->key->kind != FIELD_INTEGER))
		return error_new(ERROR_USAGE, "'%s' has no integer field '%s'", event->name,
				 function->key);
	return NULL;
}

struct error *call_latency_open(struct call_latency *latency, const struct recording *recording)
{
	vector_each(function, &latency->functions) {
		TRY(edge_open(function, &function->begin, recording));
		TRY(edge_open(function, &function->end, recording));
		if (!function->begin.sp != !function->end.sp)
			return error_new(ERROR_USAGE, "only one probe of '%s' has $call",
					 function->name);
		function->is_go = function->begin.stack_top != NULL;
		function->loops_to_entry =
			tracepoint_field(&function->begin.tracepoint, CALL_FIELD_LOOPS) != NULL;
		function->slow.threshold = latency->threshold;
		function->pairing = (struct pairing){
			.nesting = function->is_pair || function->begin.sp ? NESTING_KEEP_LAST :
									     NESTING_OUTERMOST,
			.across_threads = function->begin.key != NULL,
			.payload_size = sizeof(struct call),
		};
	}
	vector_each(event, &recording->events)
		latency->has_causes |= recorded_is_clock(*event) || recorded_is_wait(*event);
	return NULL;
}

static uint64_t thread_key(const struct item *item)
{
	/* Every CPU's idle task has the tid 0. */
	return item->task->tid ? 0 : item->sample->sample_id.cpu;
}

static uint64_t edge_key(const struct timed_function *function, const struct call_edge *edge,
			 const struct item *item)
{
	if (!edge->key)
		return thread_key(item);
	uint64_t key = field_integer(edge->key, item->sample->raw);

	/* Processes have their goroutines at the same addresses. */
	return function->is_go ? key ^ (uint64_t)item->task->pid << 42 : key;
}

static uint64_t edge_depth(const struct call_edge *edge, const struct item *item)
{
	return field_integer(edge->stack_top, item->sample->raw) -
	       field_integer(edge->sp, item->sample->raw);
}

static struct error *goroutine_note(struct call_latency *latency, int32_t tid, uint64_t key)
{
	uint32_t index;

	TRY(id_map_index(&latency->goroutine_by_tid, (uint32_t)tid, &latency->goroutines, &index,
			 0));
	latency->goroutines.items[index] = key;
	return NULL;
}

static struct error *begin_take(struct call_latency *latency, struct timed_function *function,
				const struct item *item)
{
	uint64_t key = edge_key(function, &function->begin, item);
	uint64_t depth = edge_depth(&function->begin, item);
	struct span *span = pairing_find(&function->pairing, item->task->tid, key);

	if (function->is_go)
		TRY(goroutine_note(latency, item->task->tid, key));
	if (span && function->begin.sp) {
		struct call *open = call_of(span);

		if (depth > open->depth || (depth == open->depth && function->loops_to_entry))
			return NULL;
		/* Go begins a function again once it has grown the stack. */
		function->abandoned += !function->is_go || depth != open->depth;
	}
	TRY(pairing_begin(&function->pairing, item, key, &span));
	call_of(span)->depth = depth;
	call_of(span)->caller = field_integer(function->begin.caller, item->sample->raw);
	return NULL;
}

static struct error *end_take(struct timed_function *function, const struct item *item)
{
	uint64_t key = edge_key(function, &function->end, item);
	struct span *span = pairing_find(&function->pairing, item->task->tid, key);

	if (span &&
	    (call_of(span)->depth != edge_depth(&function->end, item) ||
	     call_of(span)->caller != field_integer(function->end.caller, item->sample->raw)))
		return NULL;
	if (!span || !(span = pairing_end(&function->pairing, item, key)))
		return NULL;
	TRY(distribution_add(&function->durations, item->time - span->start));
	return ended_calls_add(&function->ended,
			       (struct ended_call){ item->task->tid, span->start, item->time,
						    .causes = call_of(span)->causes },
			       &function->slow);
}

/* While the kernel handles a probe, the thread's instruction pointer is not its own. */
static bool frames_are_of_probe(const struct call_latency *latency)
{
	vector_each(frame, &latency->frames) {
		const struct dso *dso = (*frame)->dso;
		const char *name = (*frame)->name;

		if (dso->in_kernel ? strstr(name, "uprobe") || strstr(name, "exc_int3") :
				     text_equal(dso->name, "[uprobes]"))
			return true;
	}
	return false;
}

/* Fills `frames`, and gives the id of the frame that names the stack, in the thread's state. */
static struct error *cause_find(struct call_latency *latency, struct session *session,
				const struct item *item, uint32_t *id)
{
	AUTO_OUTPUT struct output text = { 0 };
	struct source_frames source;

	latency->origins.count = latency->frames.count = 0;
	for (uint32_t i = 0; i < item->frame_count; i++) {
		const struct location *location = item->frames[i].location;

		TRY(names_source(session, location, &source));
		for (uint32_t j = 0; j < source.count; j++) {
			TRY(vector_push(&latency->frames, source.frames[j].function));
			TRY(vector_push(&latency->origins,
					code_origin_of(location, &source.frames[j])));
		}
	}
	const struct function *function =
		latency->frames
			.items[code_origin_choose(latency->origins.items, latency->origins.count)];

	output_char(&text, (char)(recorded_is_runnable(item->event) ? CALL_RUNNABLE :
				  recorded_is_wait(item->event)	    ? CALL_BLOCKED :
								      CALL_RUNNING));
	if (frames_are_of_probe(latency))
		output_text(&text, "[probes]");
	else if (function->kind == FUNCTION_UNNAMED)
		frame_name_write(function, &text);
	else
		output_text(&text, function->kind == FUNCTION_CUT ? "[no stack]" : function->name);
	TRY(output_flush(&text));
	return interner_add(&latency->causes, text.data, text.size, id);
}

/* The open call of the sample's thread, or NULL. */
static struct span *span_of_thread(const struct call_latency *latency,
				   const struct timed_function *function, const struct item *item)
{
	uint32_t index = id_map_get(&latency->goroutine_by_tid, (uint32_t)item->task->tid);

	if (function->key || (function->is_go && index == NO_ID))
		return NULL;
	return pairing_find(&function->pairing, item->task->tid,
			    function->is_go ? latency->goroutines.items[index] : thread_key(item));
}

/* A thread runs other goroutines while that of the call is parked. */
static bool frames_have(const struct call_latency *latency, const struct timed_function *function)
{
	vector_each(frame, &latency->frames) {
		if (text_ends_with(function->name, (*frame)->name))
			return true;
	}
	return false;
}

/* The causes of the call in which the sample's time lies, or NULL. `time` is how much of it does.
 */
static struct call_causes *causes_at(const struct call_latency *latency,
				     struct timed_function *function, const struct item *item,
				     uint64_t *time)
{
	struct span *span = span_of_thread(latency, function, item);

	/* A CPU sample stands for its period, but not for more than the call has lasted. */
	if (span && item->time > span->start) {
		*time = MIN(item->period, item->time - span->start);
		return &call_of(span)->causes;
	}
	if (!item_is_wait(item) || function->key)
		return NULL;
	struct ended_call *call =
		ended_calls_find(&function->ended, item->task->tid, wait_start(item), item->time);

	function->late_waits += !call && item->time < function->ended.passed_until;
	if (call)
		*time = MIN(item->time, call->end) - MAX(wait_start(item), call->start);
	return call ? &call->causes : NULL;
}

static struct error *time_take(struct call_latency *latency, struct session *session,
			       const struct item *item)
{
	struct wait_facts facts = { 0 };
	uint32_t id = NO_ID;

	/* A sum of waits, and CPU time that no sample covers, have no place in time. */
	if ((item_wait_facts(item, &facts) && facts.count > 1) || !item->frame_count ||
	    (recorded_is_clock(item->event) && item->sample->ip == IP_UNSAMPLED))
		return NULL;
	vector_each(function, &latency->functions) {
		uint64_t time = 0;
		struct call_causes *causes = causes_at(latency, function, item, &time);

		if (causes && id == NO_ID)
			TRY(cause_find(latency, session, item, &id));
		if (causes && (!function->is_go || frames_have(latency, function)))
			call_causes_add(causes, id, time);
	}
	return NULL;
}

struct error *call_latency_add(struct call_latency *latency, struct session *session,
			       const struct item *item)
{
	vector_each(function, &latency->functions) {
		if (item->kind != ITEM_SAMPLE) {
			pairing_observe(&function->pairing, item);
			continue;
		}
		if (item->event->index == function->end.event)
			TRY(end_take(function, item));
		if (item->event->index == function->begin.event)
			TRY(begin_take(latency, function, item));
	}
	if (item->kind == ITEM_SAMPLE && (recorded_is_clock(item->event) || item_is_wait(item)))
		return time_take(latency, session, item);
	return NULL;
}

struct error *call_latency_conclude(struct call_latency *latency, struct notes *notes)
{
	vector_each(function, &latency->functions) {
		AUTO_FREE char *what = text_format("calls of %s", function->name);
		uint64_t unended = function->pairing.unended + function->pairing.open;

		/* Go's second beginnings are among the pairing's unended spans. */
		if (function->is_go)
			unended = function->abandoned + function->pairing.open;
		if (function->late_waits)
			notes_add(notes, NULL,
				  "%" PRIu64
				  " waits came too late to be among the causes of the %s",
				  function->late_waits, what ?: "calls");
		TRY(ended_calls_finish(&function->ended, &function->slow));
		slow_calls_conclude(&function->slow);
		pairing_describe(&function->pairing, what ?: "calls", notes);
		if (unended)
			notes_add(notes, NULL,
				  "%" PRIu64
				  " %s are left out, with any calls within them: they were "
				  "still going on, or were left by an exception or an exit",
				  unended, what ?: "calls");
	}
	if (!latency->has_causes)
		notes_add(notes, "record with --off-cpu -e cpu-clock as well",
			  "the recording cannot tell what the slow calls did");
	return NULL;
}

const char *call_cause_name(const struct call_latency *latency, uint32_t id, enum call_state *state)
{
	const char *text = interner_get(&latency->causes, id);

	*state = (enum call_state)text[0];
	return text + 1;
}

void call_latency_free(struct call_latency *latency)
{
	vector_each(function, &latency->functions) {
		tracepoint_free(&function->begin.tracepoint);
		tracepoint_free(&function->end.tracepoint);
		pairing_free(&function->pairing);
		distribution_free(&function->durations);
		ended_calls_free(&function->ended);
		slow_calls_free(&function->slow);
	}
	vector_free(&latency->functions);
	interner_free(&latency->causes);
	id_map_free(&latency->goroutine_by_tid);
	vector_free(&latency->goroutines);
	vector_free(&latency->origins);
	vector_free(&latency->frames);
}
