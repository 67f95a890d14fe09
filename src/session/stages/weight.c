#include "session/stages/weight.h"

#include <inttypes.h>

#include "base/output.h"
#include "session/stage.h"
#include "wire/tracepoint.h"

struct weighing {
	struct stage stage;
	const char *name;
	VECTOR(struct tracepoint_field) fields; /* by event; of size 0 if the event lacks it */
	uint64_t dropped, negative;
	struct item item;
};

static uint64_t item_weigh(struct weighing *weighing, const struct item *item,
			   const struct tracepoint_field *field)
{
	const struct event_attr *attr = &item->event->attr;
	uint64_t value = field_integer(field, item->sample->raw), weight;

	if (field->is_signed && (int64_t)value < 0) {
		weighing->negative++;
		return 0;
	}
	/* A sample stands for its period, but with PERF_SAMPLE_PERIOD a fixed one is ignored. */
	bool is_every_hit = !attr->freq && attr->sample_type & PERF_SAMPLE_PERIOD;
	uint64_t events = is_every_hit ? 1 : item->period;
	return __builtin_mul_overflow(value, events, &weight) ? UINT64_MAX : weight;
}

static struct error *weighing_next(struct stage *stage, const struct item **item)
{
	struct weighing *weighing = CONTAINER_OF(stage, struct weighing, stage);

	for (;; weighing->dropped++) {
		TRY(stage_input(stage, item));
		if ((*item)->kind != ITEM_SAMPLE)
			return NULL;
		uint32_t index = (*item)->event->index;
		if (index >= weighing->fields.count || !weighing->fields.items[index].size)
			continue;
		weighing->item = **item;
		weighing->item.period = item_weigh(weighing, *item, &weighing->fields.items[index]);
		*item = &weighing->item;
		return NULL;
	}
}

static void weighing_describe(const struct stage *stage, struct notes *notes)
{
	const struct weighing *weighing = CONTAINER_OF(stage, struct weighing, stage);

	if (weighing->dropped)
		notes_add(notes, NULL,
			  "%" PRIu64 " samples of events without the field '%s' are left out",
			  weighing->dropped, weighing->name);
	if (weighing->negative)
		notes_add(notes, NULL, "%" PRIu64 " samples weigh nothing: their '%s' is negative",
			  weighing->negative, weighing->name);
}

static void weighing_close(struct stage *stage)
{
	struct weighing *weighing = CONTAINER_OF(stage, struct weighing, stage);

	vector_free(&weighing->fields);
	free(weighing);
}

static struct error *fields_find(struct weighing *weighing, const struct recording *recording)
{
	AUTO_OUTPUT struct output choices = { 0 };

	vector_each(event, &recording->events) {
		AUTO_TRACEPOINT struct tracepoint tracepoint = { 0 };

		if (event_has_trace(&(*event)->attr))
			TRY(tracepoint_parse(recording, *event, &tracepoint));
		const struct tracepoint_field *field =
			tracepoint_field_qualified(&tracepoint, (*event)->name, weighing->name);
		if (field && field->kind == FIELD_INTEGER) {
			TRY(vector_extend(&weighing->fields, (size_t)(*event)->index + 1));
			weighing->fields.items[(*event)->index] = *field;
		}
		vector_each(other, &tracepoint.fields) {
			if (other->kind == FIELD_INTEGER && !other->is_common && choices.size < 200)
				output_format(&choices, "%s%s", choices.size ? ", " : "",
					      other->name);
		}
	}
	if (weighing->fields.count)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "no event has an integer field '%s' to weigh by",
				    weighing->name),
			  choices.size ? "the recording has %s" :
					 "record a tracepoint or a probe%s",
			  output_string(&choices));
}

struct error *weight_add_stage(struct session *session, const char *name)
{
	struct weighing *weighing = calloc(1, sizeof(*weighing));

	TRY_ALLOCATE(weighing);
	weighing->stage = (struct stage){ .next = weighing_next,
					  .describe = weighing_describe,
					  .close = weighing_close };
	weighing->name = name;
	session_add_stage(session, &weighing->stage);
	return fields_find(weighing, session->recording);
}
