#include "render/perfetto/perfetto.h"

#include <inttypes.h>

#include "analysis/frame_name.h"
#include "analysis/wait.h"
#include "render/perfetto/counters.h"
#include "render/perfetto/schedule.h"
#include "render/perfetto/stacks.h"
#include "session/symbolize.h"
#include "wire/tracepoint.h"

enum { ANNOTATION_UNSIGNED = 3, ANNOTATION_SIGNED, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };

/* The innermost frames in user space that a wait's slice shows. */
enum { WAIT_FRAMES = 12 };

struct event_writer {
	struct stacks stacks;
	bool is_open;
};

struct perfetto {
	struct session *session;
	bool inlines;
	struct packets packets;
	struct runs *runs;
	struct counter_tracks counters;
	VECTOR(struct event_writer) events; /* by index */
	struct tracepoint_table tracepoints;
	VECTOR(bool) described; /* by task */
	struct output text; /* scratch */
};

struct error *perfetto_open(struct session *session, bool inlines, struct output *output,
			    struct perfetto **opened)
{
	AUTO(perfetto_close) struct perfetto *perfetto = malloc(sizeof(*perfetto));

	TRY_ALLOCATE(perfetto);
	*perfetto = (struct perfetto){
		session, inlines, { output }, .counters = { &perfetto->packets, session->recording }
	};
	TRY(runs_open(session->recording,
		      (struct run_visitor){ &perfetto->packets, schedule_write_run,
					    schedule_write_wakeup },
		      &perfetto->runs));
	schedule_begin(&perfetto->packets, session->recording);
	*opened = TAKE(perfetto);
	return NULL;
}

static void annotation_end(struct packets *packets, const char *name)
{
	packet_text(packets, &packets->inner, ANNOTATION_NAME, name);
	protobuf_nest(&packets->body, TRACK_EVENT_ANNOTATIONS, &packets->inner);
}

/* Takes the scratch text. */
static void annotate_text(struct perfetto *perfetto, const char *name)
{
	packet_text(&perfetto->packets, &perfetto->packets.inner, ANNOTATION_TEXT,
		    output_string(&perfetto->text));
	annotation_end(&perfetto->packets, name);
	perfetto->text.size = 0;
}

static void annotate_number(struct packets *packets, const char *name, bool is_signed,
			    uint64_t value)
{
	protobuf_varint(&packets->inner, is_signed ? ANNOTATION_SIGNED : ANNOTATION_UNSIGNED,
			value);
	annotation_end(packets, name);
}

static void tracepoint_write(struct perfetto *perfetto, const struct tracepoint *tracepoint,
			     const struct item *item)
{
	struct packets *packets = &perfetto->packets;
	struct bytes raw = item->sample->raw;

	vector_each(field, &tracepoint->fields) {
		if (field->is_common)
			continue;
		if (field->kind == FIELD_INTEGER) {
			annotate_number(packets, field->name, field->is_signed,
					field_integer(field, raw));
		} else if (field->kind == FIELD_STRING) {
			struct bytes text = field_string(field, raw);

			output_bytes(&perfetto->text, text.data, text.size);
			annotate_text(perfetto, field->name);
		} else {
			for (size_t i = 0; i < field_element_count(field, raw); i++)
				output_format(&perfetto->text, "%s%#" PRIx64, i ? " " : "",
					      field_element(field, raw, i));
			annotate_text(perfetto, field->name);
		}
	}
	packet_text(packets, &packets->body, TRACK_EVENT_NAME, item->event->name);
	track_event_write(packets, task_track(item->task), item->time, INSTANT);
}

static struct error *stack_annotate(struct perfetto *perfetto, const struct item *item)
{
	for (uint32_t i = 0, shown = 0; i < item->frame_count && shown < WAIT_FRAMES; i++) {
		const struct function *function;

		if (item->frames[i].location->dso->in_kernel)
			continue;
		TRY(names_function(perfetto->session, item->frames[i].location, &function));
		output_text(&perfetto->text, shown++ ? " < " : "");
		frame_name_write(function, &perfetto->text);
	}
	annotate_text(perfetto, "stack");
	return NULL;
}

/* A sum of short waits has no place in time, so it is a mark that gives their total. */
static struct error *wait_write(struct perfetto *perfetto, const struct item *item,
				const struct wait_facts *facts)
{
	struct packets *packets = &perfetto->packets;
	uint64_t track = task_track(item->task);
	bool is_slice = item_is_wait(item) && facts->count <= 1;

	TRY(stack_annotate(perfetto, item));
	if (facts->waker_tid)
		annotate_number(packets, "waker_tid", true, (uint32_t)facts->waker_tid);
	if (facts->address)
		annotate_number(packets, "address", false, facts->address);
	if (!is_slice) {
		annotate_number(packets, "count", false, facts->count);
		annotate_number(packets, "total_ns", false, item->period);
	}
	output_text(&perfetto->text, recorded_is_off_cpu(item->event)  ? "blocked" :
				     recorded_is_runnable(item->event) ? "runnable" :
									 item->event->name);
	if (recorded_is_off_cpu(item->event) && facts->kind != WAIT_UNKNOWN)
		output_format(&perfetto->text, ": %s", wait_kind_name(facts->kind));
	protobuf_nest(&packets->body, TRACK_EVENT_NAME, &perfetto->text);
	track_event_write(packets, track, is_slice ? wait_start(item) : item->time,
			  is_slice ? SLICE_BEGIN : INSTANT);
	if (is_slice)
		track_event_write(packets, track, item->time, SLICE_END);
	return NULL;
}

static struct error *sample_write(struct perfetto *perfetto, const struct item *item)
{
	struct wait_facts facts;

	if (item_wait_facts(item, &facts))
		return item->period ? wait_write(perfetto, item, &facts) : NULL;
	TRY(vector_extend(&perfetto->events, (size_t)item->event->index + 1));

	struct event_writer *writer = &perfetto->events.items[item->event->index];
	const struct tracepoint *tracepoint;

	if (!writer->is_open)
		*writer = (struct event_writer){ { &perfetto->packets, perfetto->session,
						   perfetto->inlines },
						 .is_open = true };
	if (item->event->attr.type != PERF_TYPE_TRACEPOINT)
		return stacks_add(&writer->stacks, item);
	TRY(tracepoint_of(&perfetto->tracepoints, perfetto->session->recording, item->event,
			  &tracepoint));
	if (!runs_show(perfetto->runs, item->event))
		tracepoint_write(perfetto, tracepoint, item);
	return recorded_has_stacks(item->event) ? stacks_add(&writer->stacks, item) : NULL;
}

struct error *perfetto_add(struct perfetto *perfetto, const struct item *item)
{
	const struct task *task = item->task;

	TRY(vector_extend(&perfetto->described, (size_t)task->id + 1));
	if (!perfetto->described.items[task->id] && task->tid >= 0 && task->pid >= 0 &&
	    (item->kind == ITEM_SAMPLE || item->record->type == PERF_RECORD_SWITCH ||
	     item->record->type == PERF_RECORD_SWITCH_CPU_WIDE)) {
		task_describe(&perfetto->packets, task);
		perfetto->described.items[task->id] = true;
	}
	TRY(runs_add(perfetto->runs, item));
	TRY(counter_tracks_add(&perfetto->counters, item));
	TRY(item->kind == ITEM_SAMPLE ? sample_write(perfetto, item) : NULL);
	return perfetto->packets.output->failure ? output_flush(perfetto->packets.output) : NULL;
}

struct error *perfetto_finish(struct perfetto *perfetto, struct notes *notes)
{
	counter_tracks_finish(&perfetto->counters);
	runs_finish(perfetto->runs, notes);
	return output_flush(&perfetto->text);
}

void perfetto_close(struct perfetto *perfetto)
{
	if (!perfetto)
		return;
	vector_each(writer, &perfetto->events)
		stacks_free(&writer->stacks);
	tracepoint_table_free(&perfetto->tracepoints);
	vector_free(&perfetto->events);
	vector_free(&perfetto->described);
	counter_tracks_free(&perfetto->counters);
	runs_close(perfetto->runs);
	packets_free(&perfetto->packets);
	output_free(&perfetto->text);
	free(perfetto);
}
