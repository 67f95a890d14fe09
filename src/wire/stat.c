#include "wire/stat.h"

#include "wire/encode.h"

enum config_tag { CONFIG_AGGREGATION, CONFIG_INTERVAL, CONFIG_SCALE, CONFIG_TAG_COUNT };

bool stat_record_decode(const struct record *record, struct stat_record *stat)
{
	struct cursor cursor = record_cursor(record);

	cursor_copy(&cursor, stat, offsetof(struct stat_record, flags));
	stat->flags = 0;
	if (cursor_left(&cursor) >= 2 * sizeof(uint64_t)) {
		stat->flags = cursor_u64(&cursor);
		stat->time_running = cursor_u64(&cursor);
	}
	return !cursor.failed;
}

bool stat_round_record_decode(const struct record *record, struct stat_round_record *round)
{
	struct cursor cursor = record_cursor(record);

	round->is_final = cursor_u64(&cursor) != 0;
	round->time = cursor_u64(&cursor);
	round->counted =
		cursor_left(&cursor) >= sizeof(uint64_t) ? cursor_u64(&cursor) : round->time;
	return !cursor.failed;
}

bool stat_config_record_decode(const struct record *record, struct stat_config_record *config)
{
	struct cursor cursor = record_cursor(record);

	*config = (struct stat_config_record){ .aggregation = STAT_GLOBAL, .scale = true };
	for (uint64_t left = cursor_u64(&cursor); left && !cursor.failed; left--) {
		uint64_t tag = cursor_u64(&cursor);
		uint64_t value = cursor_u64(&cursor);

		if (tag == CONFIG_AGGREGATION)
			config->aggregation = value;
		else if (tag == CONFIG_INTERVAL)
			config->interval_ms = value;
		else if (tag == CONFIG_SCALE)
			config->scale = value != 0;
	}
	return !cursor.failed;
}

bool thread_map_record_decode(const struct record *record, struct thread_map_record *map)
{
	struct cursor cursor = record_cursor(record);

	map->count = cursor_u64(&cursor);
	map->threads = cursor_take_array(&cursor, map->count, sizeof(*map->threads));
	return !cursor.failed;
}

bool event_update_record_decode(const struct record *record, struct event_update_record *update)
{
	struct cursor cursor = record_cursor(record);

	*update = (struct event_update_record){ .kind = cursor_u64(&cursor) };
	update->id = cursor_u64(&cursor);
	if (update->kind == EVENT_UPDATE_UNIT || update->kind == EVENT_UPDATE_NAME)
		update->text = cursor_text(&cursor);
	else if (update->kind == EVENT_UPDATE_SCALE)
		cursor_copy(&cursor, &update->scale, sizeof(update->scale));
	else if (update->kind == EVENT_UPDATE_CPUS)
		update->cpus = (struct bytes){ cursor.at, cursor_left(&cursor) };
	return !cursor.failed;
}

static struct error *cpu_list_decode(struct cursor *cursor, struct number_set *cpus)
{
	for (unsigned left = cursor_u16(cursor); left && !cursor->failed; left--) {
		uint16_t cpu = cursor_u16(cursor);

		TRY(number_set_add(cpus, cpu == UINT16_MAX ? -1 : cpu));
	}
	return NULL;
}

static struct error *cpu_mask_decode(struct cursor *cursor, struct number_set *cpus)
{
	size_t words = cursor_u16(cursor);
	size_t word_size = cursor_u16(cursor);

	if (word_size == sizeof(uint64_t))
		cursor_u32(cursor);
	const uint8_t *mask = cursor_take_array(cursor, words, word_size);
	for (size_t cpu = 0; mask && cpu < words * word_size * 8; cpu++)
		if (mask[cpu / 8] >> cpu % 8 & 1)
			TRY(number_set_add(cpus, (int)cpu));
	return NULL;
}

static struct error *cpu_range_decode(struct cursor *cursor, struct number_set *cpus)
{
	bool has_any = cursor_u16(cursor) & 0xff;
	int first = cursor_u16(cursor);
	int last = cursor_u16(cursor);

	if (has_any)
		TRY(number_set_add(cpus, -1));
	for (int cpu = first; cpu <= last && cpu < UINT16_MAX; cpu++)
		TRY(number_set_add(cpus, cpu));
	return NULL;
}

struct error *cpu_map_decode(struct bytes map, struct number_set *cpus)
{
	struct cursor cursor = cursor_over(map.data, map.size);
	uint16_t kind = cursor_u16(&cursor);

	if (kind == CPU_MAP_LIST)
		TRY(cpu_list_decode(&cursor, cpus));
	else if (kind == CPU_MAP_MASK)
		TRY(cpu_mask_decode(&cursor, cpus));
	else if (kind == CPU_MAP_RANGE)
		TRY(cpu_range_decode(&cursor, cpus));
	else
		cursor_fail(&cursor);
	return cursor.failed ? error_new(ERROR_DAMAGED, "a map of CPUs is malformed") : NULL;
}

/*
 * perf has no partial counts, so one is stored as never having run, which perf shows as not
 * counted.
 */
void stat_record_encode(const struct stat_record *stat, struct output *output)
{
	size_t start = record_begin(RECORD_STAT, 0, output);

	output_bytes(output, stat, offsetof(struct stat_record, time_running));
	output_u64(output, stat->flags & STAT_IS_PARTIAL ? 0 : stat->time_running);
	if (stat->flags) {
		output_u64(output, stat->flags);
		output_u64(output, stat->time_running);
	}
	record_end(start, output);
}

void stat_round_record_encode(const struct stat_round_record *round, struct output *output)
{
	size_t start = record_begin(RECORD_STAT_ROUND, 0, output);

	output_u64(output, round->is_final);
	output_u64(output, round->time);
	output_u64(output, round->counted);
	record_end(start, output);
}

void stat_config_record_encode(const struct stat_config_record *config, struct output *output)
{
	const uint64_t values[CONFIG_TAG_COUNT] = {
		[CONFIG_AGGREGATION] = config->aggregation,
		[CONFIG_INTERVAL] = config->interval_ms,
		[CONFIG_SCALE] = config->scale,
	};
	size_t start = record_begin(RECORD_STAT_CONFIG, 0, output);

	output_u64(output, CONFIG_TAG_COUNT);
	for (uint64_t tag = 0; tag < CONFIG_TAG_COUNT; tag++) {
		output_u64(output, tag);
		output_u64(output, values[tag]);
	}
	record_end(start, output);
}

bool thread_map_record_encode(const struct thread_map_record *map, struct output *output)
{
	size_t start = record_begin(RECORD_THREAD_MAP, 0, output);

	output_u64(output, map->count);
	output_bytes(output, map->threads, map->count * sizeof(*map->threads));
	return record_end(start, output);
}

/* A list is the one form that every version of perf reads. */
static void cpu_list_encode(const struct number_set *cpus, struct output *output)
{
	output_u32(output, (uint32_t)cpus->numbers.count << 16 | CPU_MAP_LIST);
	vector_each(cpu, &cpus->numbers) {
		uint16_t number = (uint16_t)*cpu;

		output_bytes(output, &number, sizeof(number));
	}
}

void cpu_map_record_encode(const struct number_set *cpus, struct output *output)
{
	size_t start = record_begin(RECORD_CPU_MAP, 0, output);

	cpu_list_encode(cpus, output);
	record_end(start, output);
}

static size_t event_update_begin(uint64_t id, enum event_update_kind kind, struct output *output)
{
	size_t start = record_begin(RECORD_EVENT_UPDATE, 0, output);

	output_u64(output, kind);
	output_u64(output, id);
	return start;
}

void event_text_record_encode(uint64_t id, enum event_update_kind kind, const char *text,
			      struct output *output)
{
	size_t start = event_update_begin(id, kind, output);

	record_text_encode(text, output);
	record_end(start, output);
}

void event_scale_record_encode(uint64_t id, double scale, struct output *output)
{
	size_t start = event_update_begin(id, EVENT_UPDATE_SCALE, output);

	output_bytes(output, &scale, sizeof(scale));
	record_end(start, output);
}
