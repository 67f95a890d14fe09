#include "perfdata/read/event_names.h"

#include "base/text.h"
#include "perfdata/read/feature_read.h"
#include "wire/attr_text.h"
#include "wire/tracing.h"

struct error *event_name_by_attr(struct recording *recording, struct recorded_event *event)
{
	AUTO_OUTPUT struct output name = { 0 };

	attr_write_name(&event->attr, &name);
	TRY(output_flush(&name));
	const char *kept = arena_text(&recording->arena, output_string(&name));
	TRY_ALLOCATE(kept);
	event->name = kept;
	return NULL;
}

static struct error *name_tracepoints(struct recording *recording)
{
	struct tracing_walk walk = tracing_walk_begin(recording->tracing_data);
	AUTO_VECTOR VECTOR(struct tracepoint_format) formats = { 0 };
	CLEANUP(id_map_free) struct id_map format_by_id = { 0 };

	for (struct tracepoint_format format; tracing_walk_next(&walk, &format);) {
		TRY(id_map_set(&format_by_id, format.id, (uint32_t)formats.count));
		TRY(vector_push(&formats, format));
	}
	vector_each(each, &recording->events) {
		struct recorded_event *event = *each;
		uint32_t index = id_map_get(&format_by_id, event->attr.config);

		if (*event->name || event->attr.type != PERF_TYPE_TRACEPOINT ||
		    index >= formats.count)
			continue;
		const struct tracepoint_format *format = &formats.items[index];
		const char *name =
			arena_format(&recording->arena, "%.255s:%.*s", format->system,
				     (int)MIN(format->name.size, 255), format->name.data);
		TRY_ALLOCATE(name);
		event->name = name;
	}
	return NULL;
}

/* The section is keys and values; this value has a line "NAME,TYPE,CONFIG" for each event. */
static const char *simpleperf_event_list(const struct recording *recording)
{
	const struct recorded_feature *info = recording_feature(recording, FEATURE_SIMPLEPERF_INFO);
	struct cursor cursor = info ? feature_cursor(info) : cursor_over(NULL, 0);

	while (cursor_left(&cursor)) {
		const char *key = cursor_text(&cursor);
		const char *value = cursor_text(&cursor);

		if (text_equal(key, "event_type_info"))
			return value;
	}
	return "";
}

/* Generic events keep the names that perf gives them. */
static struct error *name_as_simpleperf(struct recording *recording)
{
	const char *line = simpleperf_event_list(recording);

	for (size_t i = 0; *line && i < recording->events.count; i++) {
		struct recorded_event *event = recording->events.items[i];
		uint32_t type = event->attr.type;

		if (!*event->name && type > PERF_TYPE_SOFTWARE && type != PERF_TYPE_HW_CACHE) {
			const char *name =
				arena_text_span(&recording->arena, line, strcspn(line, ",\n"));

			TRY_ALLOCATE(name);
			event->name = name;
		}
		line = strchrnul(line, '\n');
		line += *line != 0;
	}
	return NULL;
}

struct error *events_name(struct recording *recording)
{
	TRY(name_tracepoints(recording));
	TRY(name_as_simpleperf(recording));
	vector_each(event, &recording->events)
		if (!*(*event)->name)
			TRY(event_name_by_attr(recording, *event));
	return NULL;
}
