/* The keys that a recording brings with it: the fields of its tracepoints. */
#include "base/text.h"
#include "render/report/report.h"
#include "render/trace.h"
#include "wire/tracing.h"

/* The name is "FIELD", "NAME.FIELD" or "SYSTEM:NAME.FIELD". Gives the field, or NULL. */
static const char *field_for_event(const char *name, const struct recorded_event *event)
{
	const char *dot = strrchr(name, '.'), *colon = strchr(event->name, ':');

	if (!event_has_trace(&event->attr))
		return NULL;
	if (!dot)
		return name;
	const char *own = colon && !strchr(name, ':') ? colon + 1 : event->name;
	return text_after(name, own) == dot ? dot + 1 : NULL;
}

static struct error *field_take(struct report *report, const struct subject *subject,
				struct output *text)
{
	const char *field = field_for_event(subject->key->name, subject->item->event);
	bool found = false;

	if (field)
		TRY(trace_write_field(&report->traces, report->session, subject->item, field, text,
				      &found));
	output_text(text, found ? "" : "N/A");
	return NULL;
}

static bool event_has_field(const struct recording *recording, const struct recorded_event *event,
			    const char *field)
{
	struct tracepoint_format format;

	if (!field || !tracing_find(recording->tracing_data, event->attr.config, &format))
		return false;
	struct cursor fields = tracepoint_fields(&format);
	for (struct bytes name; tracepoint_field_next(&fields, &name);) {
		if (name.size == strlen(field) && memcmp(name.data, field, name.size) == 0)
			return true;
	}
	return false;
}

static bool recording_has_field(const struct recording *recording, const char *name)
{
	vector_each(event, &recording->events) {
		if (event_has_field(recording, *event, field_for_event(name, *event)))
			return true;
	}
	return false;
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
	if (!recording_has_field(recording, name))
		return NULL;
	TRY_ALLOCATE(name = arena_text(&keys->arena, name));
	const char *dot = strrchr(name, '.');
	struct key wanted = { name, dot ? dot + 1 : name, .flags = KEY_RIGHT,
			      .take_text = field_take };
	TRY_ALLOCATE(*key = arena_copy(&keys->arena, &wanted, sizeof(wanted)));
	return vector_push(&keys->made, *key);
}

void trace_keys_free(struct trace_keys *keys)
{
	vector_free(&keys->made);
	arena_free(&keys->arena);
}
