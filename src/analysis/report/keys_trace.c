/* The keys that a recording brings with it: the fields of its tracepoints. */
#include "analysis/report/report.h"
#include "base/text.h"
#include "wire/tracepoint.h"

struct trace_key {
	struct key key;
	const struct tracepoint_field **fields; /* by event; NULL for one that lacks it */
	size_t event_count;
};

/* The text is the format's own, which may be hex or a flag's name. An integer follows its NUL. */
static struct error *field_take(struct report *report, const struct subject *subject,
				struct output *text)
{
	const struct trace_key *key = CONTAINER_OF(subject->key, struct trace_key, key);
	const struct item *item = subject->item;
	const struct tracepoint_field *field =
		item->event->index < key->event_count ? key->fields[item->event->index] : NULL;
	bool found = false;

	if (field)
		TRY(report->trace_writer->write_field(&report->traces, report->session, item,
						      field->name, text, &found));
	output_text(text, found ? "" : "N/A");
	if (!key->key.number)
		return NULL;
	/* Flipping the sign bit puts negative values first. */
	uint64_t sign = found && field->is_signed ? UINT64_C(1) << 63 : 0;
	output_char(text, '\0');
	output_u64(text, found ? field_integer(field, item->sample->raw) ^ sign : UINT64_MAX);
	return NULL;
}

static uint64_t field_rank(const struct cell *cell)
{
	const char *text = interner_get(&cell->report->texts, (uint32_t)cell->value);
	uint64_t rank;

	memcpy(&rank, text + strlen(text) + 1, sizeof(rank));
	return rank;
}

struct error *trace_key_find(struct trace_keys *keys, const struct recording *recording,
			     const char *name, const struct key **key)
{
	vector_each(made, &keys->made) {
		*key = *made;
		if (text_equal((*key)->name, name))
			return NULL;
	}
	*key = NULL;
	struct trace_key wanted = {
		.key = { .flags = KEY_RIGHT, .take_text = field_take, .number = field_rank },
		.event_count = recording->events.count
	};
	TRY_ALLOCATE(wanted.fields =
			     arena_allocate(&keys->arena, wanted.event_count + 1, sizeof(void *)));
	for (size_t i = 0; i < wanted.event_count; i++) {
		const struct recorded_event *event = recording->events.items[i];
		const struct tracepoint *tracepoint;

		TRY(tracepoint_of(&keys->tracepoints, recording, event, &tracepoint));

		const struct tracepoint_field *field =
			tracepoint_field_qualified(tracepoint, event->name, name);

		if (!field || field->is_common || !event_has_trace(&event->attr))
			continue;
		wanted.fields[i] = field;
		wanted.key.title = field->name;
		if (field->kind != FIELD_INTEGER)
			wanted.key.number = NULL;
	}
	if (!wanted.key.title)
		return NULL;
	TRY_ALLOCATE(wanted.key.name = arena_text(&keys->arena, name));
	TRY_ALLOCATE(*key = arena_copy(&keys->arena, &wanted, sizeof(wanted)));
	return vector_push(&keys->made, *key);
}

void trace_keys_free(struct trace_keys *keys)
{
	tracepoint_table_free(&keys->tracepoints);
	vector_free(&keys->made);
	arena_free(&keys->arena);
}
