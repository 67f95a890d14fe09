#include "perfdata/write/feature_write.h"

#include "base/number_set.h"
#include "perfdata/tacho_section.h"
#include "wire/auxtrace.h"
#include "wire/encode.h"

enum { COMPRESSION_VERSION = 0, COMPRESSION_ZSTD = 1 };

uint32_t attrs_stored_size(const struct recording *recording)
{
	uint32_t size = ATTR_SIZE_PORTABLE;

	vector_each(event, &recording->events) {
		if ((*event)->attr.config4)
			return sizeof(struct event_attr);
		if ((*event)->attr.config3)
			size = offsetof(struct event_attr, config4);
	}
	return size;
}

void attr_encode(const struct event_attr *attr, uint32_t size, struct output *output)
{
	struct event_attr stored = *attr;

	stored.size = size;
	output_bytes(output, &stored, size);
}

void build_ids_encode(const struct recording *recording, struct output *output)
{
	vector_each(build_id, &recording->build_ids) {
		size_t start = record_begin(RECORD_BUILD_ID, build_id->cpu_mode | BUILD_ID_HAS_SIZE,
					    output);

		output_u32(output, UINT32_MAX); /* the host's, not a guest's */
		output_bytes(output, build_id->id.bytes, sizeof(build_id->id.bytes));
		output_u32(output, build_id->id.size);
		record_text_encode(build_id->path, output);
		record_end(start, output);
	}
}

static void encode_tracing_data(const struct recording *recording, struct output *output)
{
	output_bytes(output, recording->tracing_data.data, recording->tracing_data.size);
}

static void encode_cpu_count(const struct recording *recording, struct output *output)
{
	if (!recording->cpus_available && !recording->cpus_online)
		return;
	output_u32(output, MAX(recording->cpus_available, recording->cpus_online));
	output_u32(output, recording->cpus_online);
}

static void encode_memory(const struct recording *recording, struct output *output)
{
	if (recording->memory_kb)
		output_u64(output, recording->memory_kb);
}

static void encode_command_line(const struct recording *recording, struct output *output)
{
	if (recording->command_line.count)
		output_u32(output, (uint32_t)recording->command_line.count);
	vector_each(word, &recording->command_line)
		feature_text_encode(*word, output);
}

static void encode_events(const struct recording *recording, struct output *output)
{
	uint32_t attr_size = attrs_stored_size(recording);

	output_u32(output, (uint32_t)recording->events.count);
	output_u32(output, attr_size);
	vector_each(each, &recording->events) {
		const struct recorded_event *event = *each;

		attr_encode(&event->attr, attr_size, output);
		output_u32(output, (uint32_t)event->ids.count);
		feature_text_encode(event->name, output);
		output_bytes(output, event->ids.items, event->ids.count * sizeof(uint64_t));
	}
}

enum sibling_level { SAME_SOCKET, SAME_DIE, SAME_CORE };

static bool are_siblings(const struct recorded_cpu *a, const struct recorded_cpu *b,
			 enum sibling_level level)
{
	return a->socket == b->socket && (level < SAME_DIE || a->die == b->die) &&
	       (level < SAME_CORE || a->core == b->core);
}

/* Appends the list of the CPU's siblings, if it is the first of them. */
static bool siblings_encode(const struct recording *recording, size_t cpu, enum sibling_level level,
			    struct output *output)
{
	AUTO_NUMBER_SET struct number_set siblings = { 0 };
	AUTO_OUTPUT struct output list = { 0 };
	const struct recorded_cpu *cpus = recording->cpus.items;

	if (cpus[cpu].core < 0)
		return false;
	for (size_t other = 0; other < recording->cpus.count; other++) {
		if (cpus[other].core < 0 || !are_siblings(&cpus[cpu], &cpus[other], level))
			continue;
		if (other < cpu || error_discard(number_set_add(&siblings, (int)other)))
			return false;
	}
	number_set_write(&siblings, &list);
	feature_text_encode(output_string(&list), output);
	return true;
}

static void sibling_lists_encode(const struct recording *recording, enum sibling_level level,
				 struct output *output)
{
	size_t start = output->size;
	uint32_t count = 0;

	output_u32(output, count);
	for (size_t cpu = 0; cpu < recording->cpus.count; cpu++)
		count += siblings_encode(recording, cpu, level, output);
	if (!output->failure)
		memcpy(output->data + start, &count, sizeof(count));
}

static void encode_cpu_topology(const struct recording *recording, struct output *output)
{
	if (!recording->cpus.count || recording->cpus.count != recording->cpus_available)
		return;
	sibling_lists_encode(recording, SAME_SOCKET, output);
	sibling_lists_encode(recording, SAME_CORE, output);
	vector_each(cpu, &recording->cpus) {
		output_u32(output, (uint32_t)cpu->core);
		output_u32(output, (uint32_t)cpu->socket);
	}
	sibling_lists_encode(recording, SAME_DIE, output);
	vector_each(cpu, &recording->cpus)
		output_u32(output, (uint32_t)cpu->die);
}

static void encode_nodes(const struct recording *recording, struct output *output)
{
	if (recording->nodes.count)
		output_u32(output, (uint32_t)recording->nodes.count);
	vector_each(node, &recording->nodes) {
		output_u32(output, node->number);
		output_u64(output, node->memory_kb);
		output_u64(output, node->free_kb);
		feature_text_encode(node->cpus ? node->cpus : "", output);
	}
}

/* Only its presence matters, but some readers refuse an empty section. */
static void encode_flag(struct output *output)
{
	output_u64(output, 0);
}

static void encode_branch_stack(const struct recording *recording, struct output *output)
{
	vector_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
		    !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
			encode_flag(output);
			return;
		}
	}
}

static void encode_pmus(const struct recording *recording, struct output *output)
{
	if (recording->pmus.count)
		output_u32(output, (uint32_t)recording->pmus.count);
	vector_each(pmu, &recording->pmus) {
		output_u32(output, pmu->type);
		feature_text_encode(pmu->name, output);
	}
}

static void encode_groups(const struct recording *recording, struct output *output)
{
	uint32_t count = 0;

	vector_each(event, &recording->events)
		count += recording_group_size(recording, *event) > 1;
	if (count)
		output_u32(output, count);
	vector_each(event, &recording->events) {
		uint32_t size = recording_group_size(recording, *event);
		const char *name = (*event)->group_name;

		if (size < 2)
			continue;
		feature_text_encode(name && *name ? name : UNNAMED_GROUP, output);
		output_u32(output, (*event)->index);
		output_u32(output, size);
	}
}

static void encode_stat(const struct recording *recording, struct output *output)
{
	if (recording->is_stat)
		encode_flag(output);
}

static void encode_sample_time(const struct recording *recording, struct output *output)
{
	if (!recording->last_sample_time)
		return;
	output_u64(output, recording->first_sample_time);
	output_u64(output, recording->last_sample_time);
}

static void encode_clock_id(const struct recording *recording, struct output *output)
{
	if (recording->clock.resolution)
		output_u64(output, recording->clock.resolution);
}

static void encode_clock_data(const struct recording *recording, struct output *output)
{
	if (!recording->clock.wall_time)
		return;
	output_u32(output, CLOCK_DATA_VERSION);
	output_u32(output, (uint32_t)recording->clock.id);
	output_u64(output, recording->clock.wall_time);
	output_u64(output, recording->clock.time);
}

static const struct encoder {
	void (*encode)(const struct recording *recording, struct output *output);
	bool is_copied; /* from the file that the recording was read from, if that had it */
} encoders[] = {
	[FEATURE_TRACING_DATA] = { encode_tracing_data },
	[FEATURE_BUILD_ID] = { build_ids_encode },
	[FEATURE_CPU_COUNT] = { encode_cpu_count },
	[FEATURE_TOTAL_MEMORY] = { encode_memory },
	[FEATURE_COMMAND_LINE] = { encode_command_line },
	[FEATURE_EVENT_DESC] = { encode_events },
	[FEATURE_CPU_TOPOLOGY] = { encode_cpu_topology, .is_copied = true },
	[FEATURE_NUMA_TOPOLOGY] = { encode_nodes },
	[FEATURE_BRANCH_STACK] = { encode_branch_stack },
	[FEATURE_PMU_MAPPINGS] = { encode_pmus },
	[FEATURE_GROUP_DESC] = { encode_groups },
	[FEATURE_STAT] = { encode_stat },
	[FEATURE_CACHE] = { .is_copied = true },
	[FEATURE_SAMPLE_TIME] = { encode_sample_time },
	[FEATURE_MEMORY_TOPOLOGY] = { .is_copied = true },
	[FEATURE_CLOCK_ID] = { encode_clock_id },
	[FEATURE_CPU_PMU_CAPS] = { .is_copied = true },
	[FEATURE_CLOCK_DATA] = { encode_clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { .is_copied = true },
	[FEATURE_PMU_CAPS] = { .is_copied = true },
};

static void encode_by_table(const struct description *description, uint32_t number,
			    struct output *output)
{
	const struct recording *recording = description->recording;
	const struct encoder *row = &encoders[number];
	const struct recorded_feature *original = recording_feature(recording, number);
	/* perf would take the padding after an older layout for the start of a newer one's fields.
	 */
	bool would_grow = description->is_padded && number == FEATURE_CPU_TOPOLOGY && original &&
			  original->bytes.size % 8;

	if (row->is_copied && original && !original->swapped && !would_grow)
		output_bytes(output, original->bytes.data, original->bytes.size);
	else if (row->encode)
		row->encode(recording, output);
}

static void encode_compression(const struct description *description, struct output *output)
{
	output_u32(output, COMPRESSION_VERSION);
	output_u32(output, COMPRESSION_ZSTD);
	output_u32(output, (uint32_t)description->compression);
	output_u32(output, description->compression_ratio);
	output_u32(output, 2 * COMPRESSION_CHUNK);
}

static void encode_extras(const struct description *description, struct output *output)
{
	const struct recording_extras *extras = &description->recording->extras;
	struct recording_extras notes = { .is_foreign = extras->is_foreign,
					  .notes = extras->notes };

	if (extras->present || extras->is_foreign)
		extras_encode(description->with_extras ? extras : &notes, output);
}

/* If the index is empty, perf takes the trace as it meets it. */
static void encode_trace_index(const struct description *description, struct output *output)
{
	const uint64_t *offsets = description->trace_index.items;
	size_t count = description->with_trace_index ? description->trace_index.count : 0;

	/* A disk that is full takes only some of the records. */
	while (count && offsets[count - 1] >= description->data.size)
		count--;
	output_u64(output, count);
	for (size_t i = 0; i < count; i++) {
		output_u64(output, description->data.offset + offsets[i]);
		output_u64(output, sizeof(struct auxtrace_record));
	}
}

void feature_encode(const struct description *description, uint32_t number, struct output *output)
{
	const struct recording *recording = description->recording;
	const char *const *text = feature_text_field(recording, number);

	if (text && *text)
		feature_text_encode(*text, output);
	else if (number == FEATURE_COMPRESSED && description->compression)
		encode_compression(description, output);
	else if (number == FEATURE_AUXTRACE && description->has_trace)
		encode_trace_index(description, output);
	else if (number == FEATURE_TACHO)
		encode_extras(description, output);
	else if (number < COUNT_OF(encoders))
		encode_by_table(description, number, output);
}
