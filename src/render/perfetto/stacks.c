#include "render/perfetto/stacks.h"

#include "analysis/frame_name.h"
#include "session/symbolize.h"

/* Fields of InternedData. Every interned message has its id in field 1. */
enum table { FUNCTION_NAMES = 5, FRAMES, CALLSTACKS, BUILD_IDS = 16, PATHS, MAPPINGS = 19 };

enum { INTERNED_ID = 1, INTERNED_TEXT = 2, CALLSTACK_FRAMES = 2 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_OFFSET };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_CALLSTACK, SAMPLE_MODE, SAMPLE_COUNT };
enum { DEFAULTS_OF_SAMPLES = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum { MODE_KERNEL = 1, MODE_USER };
enum { MAX_FRAMES_A_LOCATION = 1 << 10, MAX_CPUS = 1 << 14 };

/* Starts an entry in `inner`, unless the trace has it already. */
static struct error *entry_begin(struct stacks *stacks, enum table table, uint64_t id, bool *is_new)
{
	*is_new = id_map_get(&stacks->interned, id << 8 | table) == NO_ID;
	if (!*is_new)
		return NULL;
	protobuf_varint(&stacks->packets->inner, INTERNED_ID, id);
	return id_map_set(&stacks->interned, id << 8 | table, 0);
}

static void entry_end(struct stacks *stacks, enum table table)
{
	protobuf_nest(&stacks->packets->body, table, &stacks->packets->inner);
}

static struct error *mapping_intern(struct stacks *stacks, const struct dso *dso)
{
	struct output *entry = &stacks->packets->inner;
	uint64_t id = (uint64_t)dso->id + 1;
	bool is_new;

	TRY(entry_begin(stacks, MAPPINGS, id, &is_new));
	if (!is_new)
		return NULL;
	protobuf_varint(entry, MAPPING_BUILD_ID, id);
	protobuf_varint(entry, MAPPING_PATH, id);
	entry_end(stacks, MAPPINGS);
	/* Perfetto puts a slash before each part of a path. */
	protobuf_varint(entry, INTERNED_ID, id);
	packet_text(stacks->packets, entry, INTERNED_TEXT, dso->path + (dso->path[0] == '/'));
	entry_end(stacks, PATHS);

	struct build_id build_id =
		dso->object ? object_build_id(dso->object) : (struct build_id){ 0 };

	protobuf_varint(entry, INTERNED_ID, id);
	protobuf_bytes(entry, INTERNED_TEXT, build_id.bytes, build_id.size);
	entry_end(stacks, BUILD_IDS);
	return NULL;
}

static struct error *frame_intern(struct stacks *stacks, uint64_t id,
				  const struct location *location, const struct function *function)
{
	struct packets *packets = stacks->packets;
	bool is_new;

	protobuf_varint(&stacks->frames, CALLSTACK_FRAMES, id);
	TRY(entry_begin(stacks, FRAMES, id, &is_new));
	if (!is_new)
		return NULL;
	protobuf_varint(&packets->inner, FRAME_NAME, (uint64_t)function->id + 1);
	protobuf_varint(&packets->inner, FRAME_MAPPING, (uint64_t)location->dso->id + 1);
	protobuf_varint(&packets->inner, FRAME_OFFSET, location->offset);
	entry_end(stacks, FRAMES);
	TRY(entry_begin(stacks, FUNCTION_NAMES, (uint64_t)function->id + 1, &is_new));
	if (is_new) {
		frame_name_write(function, &packets->text);
		protobuf_nest(&packets->inner, INTERNED_TEXT, &packets->text);
		entry_end(stacks, FUNCTION_NAMES);
	}
	return mapping_intern(stacks, location->dso);
}

static struct error *location_intern(struct stacks *stacks, const struct location *location)
{
	struct source_frames source;

	TRY(names_frames(stacks->session, location, stacks->inlines, &source));
	for (uint32_t i = MIN(source.count, MAX_FRAMES_A_LOCATION); i-- > 0;)
		TRY(frame_intern(stacks, (uint64_t)location->id * MAX_FRAMES_A_LOCATION + i + 1,
				 location, source.frames[i].function));
	return NULL;
}

static struct error *callstack_intern(struct stacks *stacks, const struct item *item,
				      uint32_t sequence, uint32_t *id)
{
	struct packets *packets = stacks->packets;
	bool is_new;

	*id = TRIE_ROOT;
	for (uint32_t i = item->frame_count; i-- > 0;)
		TRY(trie_child(&stacks->paths, *id, item->frames[i].location->id, id));
	if (id_map_get(&stacks->interned, (uint64_t)*id << 8 | CALLSTACKS) != NO_ID)
		return NULL;
	for (uint32_t i = item->frame_count; i-- > 0;)
		TRY(location_intern(stacks, item->frames[i].location));
	TRY(output_flush(&stacks->frames));
	TRY(entry_begin(stacks, CALLSTACKS, *id, &is_new));
	output_bytes(&packets->inner, stacks->frames.data, stacks->frames.size);
	stacks->frames.size = 0;
	entry_end(stacks, CALLSTACKS);
	packet_write(packets, sequence, 0, PACKET_INTERNED_DATA);
	return NULL;
}

static void sequence_begin(struct packets *packets, const struct recorded_event *event)
{
	packet_text(packets, &packets->innermost, TIMEBASE_NAME, event->name);
	protobuf_nest(&packets->inner, DEFAULTS_TIMEBASE, &packets->innermost);
	protobuf_nest(&packets->body, DEFAULTS_OF_SAMPLES, &packets->inner);
	packet_write_first(packets, SEQUENCE_OF_EVENTS + event->index, PACKET_DEFAULTS);
}

struct error *stacks_add(struct stacks *stacks, const struct item *item)
{
	struct output *body = &stacks->packets->body;
	uint32_t sequence = SEQUENCE_OF_EVENTS + item->event->index, callstack;
	size_t cpu = (size_t)MAX(item->sample->sample_id.cpu, 0) % MAX_CPUS;

	if (!stacks->has_begun)
		sequence_begin(stacks->packets, item->event);
	stacks->has_begun = true;
	TRY(callstack_intern(stacks, item, sequence, &callstack));
	TRY(vector_extend(&stacks->counts, cpu + 1));
	protobuf_varint(body, SAMPLE_CPU, cpu);
	protobuf_varint(body, SAMPLE_COUNT, stacks->counts.items[cpu] += item->period);
	protobuf_varint(body, SAMPLE_PID, (uint32_t)MAX(item->task->pid, 0));
	protobuf_varint(body, SAMPLE_TID, (uint32_t)MAX(item->task->tid, 0));
	protobuf_varint(body, SAMPLE_CALLSTACK, callstack);
	protobuf_varint(body, SAMPLE_MODE,
			item->location->dso->in_kernel ? MODE_KERNEL : MODE_USER);
	packet_write(stacks->packets, sequence, item->time, PACKET_PERF_SAMPLE);
	return NULL;
}

void stacks_free(struct stacks *stacks)
{
	vector_free(&stacks->counts);
	trie_free(&stacks->paths);
	id_map_free(&stacks->interned);
	output_free(&stacks->frames);
}
