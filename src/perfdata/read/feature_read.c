#include "perfdata/read/feature_read.h"

#include "base/text.h"
#include "perfdata/read/swap.h"
#include "perfdata/tacho_section.h"

struct cursor feature_cursor(const struct recorded_feature *feature)
{
	struct cursor cursor = cursor_over(feature->bytes.data, feature->bytes.size);

	cursor.swapped = feature->swapped;
	return cursor;
}

const char *feature_text(struct cursor *cursor)
{
	struct cursor padded = cursor_part(cursor, cursor_u32(cursor));

	return cursor_text(&padded);
}

struct event_attr attr_decode(struct cursor *cursor)
{
	struct cursor head = *cursor;
	struct event_attr attr = { 0 };

	cursor_u32(&head);
	uint32_t stated = cursor_u32(&head);
	uint32_t size = stated ? stated : PERF_ATTR_SIZE_VER0;
	struct cursor bytes = cursor_part(cursor, size < PERF_ATTR_SIZE_VER0 ? UINT64_MAX : size);
	cursor_copy(&bytes, &attr, MIN(cursor_left(&bytes), sizeof(attr)));
	if (cursor->swapped)
		attr_swap(&attr);
	return attr;
}

struct error *event_add(struct recording *recording, const struct event_attr *attr,
			struct recorded_event **event)
{
	if (recording->events.count >= MAX_EVENTS)
		return error_new(ERROR_DAMAGED, "it has more than %d events", MAX_EVENTS);
	return recording_add_event(recording, attr, "", event);
}

struct error *event_add_ids(struct recording *recording, struct recorded_event *event,
			    struct cursor ids)
{
	while (cursor_left(&ids) >= sizeof(uint64_t)) {
		uint64_t id = cursor_u64(&ids);

		if (recording->event_by_id.count >= MAX_IDS)
			return error_new(ERROR_DAMAGED, "it has more than %d event ids", MAX_IDS);
		if (!recording_event_of_id(recording, id))
			TRY(recording_add_id(recording, event, id));
	}
	return NULL;
}

struct error *build_id_decode(struct cursor *body, uint16_t misc, struct recording *recording)
{
	struct build_id_entry entry;

	cursor_copy(body, (char *)&entry + sizeof(entry.header),
		    sizeof(entry) - sizeof(entry.header));
	size_t length = strnlen((const char *)body->at, cursor_left(body));
	struct recorded_build_id build_id = {
		.path = arena_text_span(&recording->arena, (const char *)body->at, length),
		.id = build_id_from(entry.bytes,
				    misc & BUILD_ID_HAS_SIZE ? entry.size : sizeof(entry.bytes)),
		.cpu_mode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	TRY_ALLOCATE(build_id.path);
	return body->failed ? NULL : vector_push(&recording->build_ids, build_id);
}

static struct error *decode_build_ids(struct cursor *cursor, struct recording *recording)
{
	while (cursor_left(cursor) >= sizeof(struct record)) {
		cursor_u32(cursor);
		uint16_t misc = cursor_u16(cursor);
		struct cursor body =
			cursor_part(cursor, cursor_u16(cursor) - sizeof(struct record));

		TRY(build_id_decode(&body, misc, recording));
		if (body.failed)
			cursor_fail(cursor);
	}
	return NULL;
}

static struct error *decode_tracing_data(struct cursor *cursor, struct recording *recording)
{
	recording->tracing_data = (struct bytes){ cursor->at, cursor_left(cursor) };
	return NULL;
}

static struct error *decode_simpleperf_files(struct cursor *cursor, struct recording *recording)
{
	recording->simpleperf_files = (struct bytes){ cursor->at, cursor_left(cursor) };
	return NULL;
}

static struct error *decode_simpleperf_messages(struct cursor *cursor, struct recording *recording)
{
	recording->simpleperf_messages = (struct bytes){ cursor->at, cursor_left(cursor) };
	return NULL;
}

static struct error *decode_cpu_count(struct cursor *cursor, struct recording *recording)
{
	uint32_t available = cursor_u32(cursor);
	uint32_t online = cursor_u32(cursor);

	if (available > MAX_CPUS || online > MAX_CPUS) {
		cursor_fail(cursor);
		return NULL;
	}
	recording->cpus_available = available;
	recording->cpus_online = online;
	return NULL;
}

static struct error *decode_memory(struct cursor *cursor, struct recording *recording)
{
	recording->memory_kb = cursor_u64(cursor);
	return NULL;
}

static struct error *decode_command_line(struct cursor *cursor, struct recording *recording)
{
	for (uint32_t left = cursor_u32(cursor); left; left--) {
		const char *word = feature_text(cursor);

		if (cursor->failed)
			break;
		TRY(vector_push(&recording->command_line, word));
	}
	return NULL;
}

static void skip_texts(struct cursor *cursor)
{
	for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--)
		feature_text(cursor);
}

/* The section grew twice: by the cores and sockets of the CPUs, and then by their dies. */
static struct error *decode_cpu_topology(struct cursor *cursor, struct recording *recording)
{
	size_t count = recording->cpus_available;

	skip_texts(cursor);
	skip_texts(cursor);
	if (cursor_left(cursor) < count * 2 * sizeof(uint32_t))
		return NULL;
	TRY(vector_extend(&recording->cpus, count));
	vector_each(cpu, &recording->cpus) {
		cpu->core = (int32_t)cursor_u32(cursor);
		cpu->socket = (int32_t)cursor_u32(cursor);
	}
	struct cursor dies = *cursor;
	skip_texts(&dies);
	if (cursor_left(&dies) >= count * sizeof(uint32_t))
		vector_each(cpu, &recording->cpus)
			cpu->die = (int32_t)cursor_u32(&dies);
	return NULL;
}

static struct error *decode_nodes(struct cursor *cursor, struct recording *recording)
{
	for (uint32_t left = cursor_u32(cursor); left; left--) {
		struct recorded_node node = { .number = cursor_u32(cursor) };

		node.memory_kb = cursor_u64(cursor);
		node.free_kb = cursor_u64(cursor);
		node.cpus = feature_text(cursor);
		if (cursor->failed)
			break;
		TRY(vector_push(&recording->nodes, node));
	}
	return NULL;
}

static struct error *decode_pmus(struct cursor *cursor, struct recording *recording)
{
	for (uint32_t left = cursor_u32(cursor); left; left--) {
		struct recorded_pmu pmu = { .type = cursor_u32(cursor) };

		pmu.name = feature_text(cursor);
		if (cursor->failed)
			break;
		TRY(vector_push(&recording->pmus, pmu));
	}
	return NULL;
}

static struct error *decode_stat(UNUSED struct cursor *cursor, struct recording *recording)
{
	recording->is_stat = true;
	return NULL;
}

static struct error *decode_sample_time(struct cursor *cursor, struct recording *recording)
{
	recording->first_sample_time = cursor_u64(cursor);
	recording->last_sample_time = cursor_u64(cursor);
	return NULL;
}

static struct error *decode_clock_id(struct cursor *cursor, struct recording *recording)
{
	recording->clock.resolution = cursor_u64(cursor);
	return NULL;
}

static struct error *decode_clock_data(struct cursor *cursor, struct recording *recording)
{
	if (cursor_u32(cursor) != CLOCK_DATA_VERSION)
		return NULL;
	recording->clock.id = (int32_t)cursor_u32(cursor);
	recording->clock.wall_time = cursor_u64(cursor);
	recording->clock.time = cursor_u64(cursor);
	return NULL;
}

static const struct decoder {
	uint32_t number;
	struct error *(*decode)(struct cursor *cursor, struct recording *recording);
} decoders[] = {
	{ FEATURE_TRACING_DATA, decode_tracing_data },
	{ FEATURE_BUILD_ID, decode_build_ids },
	{ FEATURE_CPU_COUNT, decode_cpu_count },
	{ FEATURE_TOTAL_MEMORY, decode_memory },
	{ FEATURE_COMMAND_LINE, decode_command_line },
	{ FEATURE_CPU_TOPOLOGY, decode_cpu_topology },
	{ FEATURE_NUMA_TOPOLOGY, decode_nodes },
	{ FEATURE_PMU_MAPPINGS, decode_pmus },
	{ FEATURE_STAT, decode_stat },
	{ FEATURE_SAMPLE_TIME, decode_sample_time },
	{ FEATURE_CLOCK_ID, decode_clock_id },
	{ FEATURE_CLOCK_DATA, decode_clock_data },
	{ FEATURE_SIMPLEPERF_FILES, decode_simpleperf_files },
	{ FEATURE_SIMPLEPERF_MESSAGES, decode_simpleperf_messages },
	{ FEATURE_TACHO, extras_decode },
};

bool feature_is_wanted(uint32_t number)
{
	if (number == FEATURE_AUXTRACE || number == FEATURE_BPF_PROGRAMS ||
	    number == FEATURE_BPF_TYPES)
		return false;
	return number <= FEATURE_CACHE_LINE || number == FEATURE_SIMPLEPERF_FILES ||
	       number == FEATURE_SIMPLEPERF_INFO || number == FEATURE_SIMPLEPERF_MESSAGES ||
	       number == FEATURE_TACHO;
}

static struct error *feature_malformed(uint32_t number)
{
	return error_new(ERROR_DAMAGED, "its feature section %u is malformed", number);
}

/* perf leaves a section empty when it has no data for it. */
struct error *feature_add(struct recording *recording, struct recorded_feature feature)
{
	const char **text = (const char **)feature_text_field(recording, feature.number);
	struct cursor cursor = feature_cursor(&feature);

	if (recording_feature(recording, feature.number))
		return NULL;
	TRY(vector_push(&recording->features, feature));
	if (text)
		*text = feature_text(&cursor);
	if (feature.number == FEATURE_ARCH && *recording->machine)
		recording->arch = arch_from_name(recording->machine);
	for (const struct decoder *row = decoders; row < decoders + COUNT_OF(decoders); row++)
		if (row->number == feature.number)
			TRY(row->decode(&cursor, recording));
	return cursor.failed && feature.bytes.size ? feature_malformed(feature.number) : NULL;
}

/* An entry is about the event that has its first id, or else about the one in its position. */
static struct error *decode_event_names(struct cursor *cursor, struct recording *recording)
{
	uint32_t count = cursor_u32(cursor);
	uint32_t attr_size = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && !cursor->failed; i++) {
		cursor_take(cursor, attr_size);
		uint64_t id_count = cursor_u32(cursor);
		const char *name = feature_text(cursor);
		struct cursor ids = cursor_part(cursor, id_count * sizeof(uint64_t)), first = ids;
		uint32_t index =
			id_count ? id_map_get(&recording->event_by_id, cursor_u64(&first)) : NO_ID;

		index = index == NO_ID ? i : index;
		if (index >= recording->events.count)
			continue;
		struct recorded_event *event = recording->events.items[index];
		if (!*event->name)
			event->name = name;
		if (!event->ids.count)
			TRY(event_add_ids(recording, event, ids));
	}
	return NULL;
}

/* Groups come in the order of the events, and do not overlap. */
static struct error *decode_groups(struct cursor *cursor, struct recording *recording)
{
	uint64_t next = 0;

	for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
		const char *name = feature_text(cursor);
		uint32_t leader = cursor_u32(cursor);
		uint64_t end = (uint64_t)leader + cursor_u32(cursor);

		if (leader < next || end <= leader || end > recording->events.count)
			continue;
		recording->events.items[leader]->group_name =
			text_equal(name, UNNAMED_GROUP) ? NULL : name;
		for (next = leader; next < end; next++)
			recording->events.items[next]->leader = leader;
	}
	return NULL;
}

struct error *features_describe_events(struct recording *recording)
{
	static const struct decoder rows[] = {
		{ FEATURE_EVENT_DESC, decode_event_names },
		{ FEATURE_GROUP_DESC, decode_groups },
	};

	for (const struct decoder *row = rows; row < rows + COUNT_OF(rows); row++) {
		const struct recorded_feature *feature = recording_feature(recording, row->number);

		if (!feature || !feature->bytes.size)
			continue;
		struct cursor cursor = feature_cursor(feature);
		TRY(row->decode(&cursor, recording));
		if (cursor.failed)
			return feature_malformed(row->number);
	}
	return NULL;
}
