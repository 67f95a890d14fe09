#include "perfdata/read/swap.h"

#include "wire/sample.h"
#include "wire/stat.h"

/*
 * The fields of a record, a character each: a number of 2, 4 or 8 bytes, or "-" for 4 bytes that
 * stay. "*" repeats what follows it to the end. Whatever comes after the fields stays too.
 */
static const char *const layouts[RECORD_TYPE_LIMIT] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44*8",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44*8",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_CALLCHAIN_DEFERRED] = "*8",
	[RECORD_ID_INDEX] = "*8",
	[RECORD_AUXTRACE_INFO] = "44*8",
	[RECORD_AUXTRACE] = "8884444",
	[RECORD_AUXTRACE_ERROR] = "4444448",
	[RECORD_THREAD_MAP] = "8*8----",
	[RECORD_STAT_CONFIG] = "*8",
	[RECORD_STAT] = "844888",
	[RECORD_STAT_ROUND] = "88",
	[RECORD_EVENT_UPDATE] = "88",
	[RECORD_TIME_CONV] = "88888",
};

#define MMAP2_WITH_BUILD_ID "44888------44"
#define ATTR_LAYOUT "448888844888844842244888"

/* Bit fields run from the top of a big-endian word. These are their widths; the rest are 1. */
static const uint8_t attr_flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 0 };
static const uint8_t branch_flag_widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 0 };

static uint64_t bit_fields_mirror(uint64_t word, const uint8_t *widths)
{
	uint64_t mirrored = 0;

	for (unsigned at = 0, width; at < 64; at += width) {
		width = *widths ? *widths++ : 1;
		mirrored |= (word >> (64 - at - width) & ((UINT64_C(1) << width) - 1)) << at;
	}
	return mirrored;
}

/* The cursors of this file are over bytes that may be written. Gives the field's value. */
static uint64_t swap_field(struct cursor *cursor, size_t size)
{
	uint8_t *bytes = (uint8_t *)cursor_take(cursor, size);
	uint64_t value = 0;

	if (!bytes)
		return 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	memcpy(bytes, &value, size);
	return value;
}

static void swap_words(struct cursor *cursor, uint64_t count)
{
	for (; count && !cursor->failed; count--)
		swap_field(cursor, 8);
}

static void swap_layout(struct cursor *cursor, const char *layout)
{
	const char *repeat = NULL;

	while (layout && *layout && !cursor->failed) {
		if (*layout == '*')
			repeat = layout + 1;
		else if (*layout == '-')
			cursor_take(cursor, 4);
		else
			swap_field(cursor, (size_t)(*layout - '0'));
		layout = layout[1] ? layout + 1 : repeat;
	}
}

void attr_swap(struct event_attr *attr)
{
	struct cursor cursor = cursor_over(attr, sizeof(*attr));

	swap_layout(&cursor, ATTR_LAYOUT);
	attr->flags = bit_fields_mirror(attr->flags, attr_flag_widths);
}

static void swap_words_of(struct cursor *cursor, uint64_t bits)
{
	swap_words(cursor, (uint64_t)__builtin_popcountll(bits));
}

/* A sample's head has these two pairs in the same order as a trailer, with other words around. */
static void swap_sample_id(struct cursor *cursor, uint64_t fields)
{
	swap_layout(cursor, fields & PERF_SAMPLE_TID ? "44" : "");
	swap_words_of(cursor, fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					PERF_SAMPLE_STREAM_ID));
	swap_layout(cursor, fields & PERF_SAMPLE_CPU ? "44" : "");
}

static void swap_branches(struct cursor *cursor, uint64_t kinds)
{
	uint64_t count = swap_field(cursor, 8);

	swap_words_of(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
	for (uint64_t i = 0; i < count && !cursor->failed; i++) {
		swap_words(cursor, 2);
		uint8_t *place = (uint8_t *)cursor->at;
		uint64_t flags = bit_fields_mirror(swap_field(cursor, 8), branch_flag_widths);
		if (!cursor->failed)
			memcpy(place, &flags, sizeof(flags));
	}
	swap_words(cursor, kinds & BRANCH_SAMPLE_COUNTERS ? count : 0);
}

static void swap_sample(struct cursor *cursor, const struct event_attr *attr)
{
	uint64_t fields = attr->sample_type;

	swap_words_of(cursor, fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	swap_sample_id(cursor, fields);
	swap_words_of(cursor, fields & PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ) {
		uint16_t members = (uint16_t)swap_field(cursor, 8);

		swap_words(cursor, counter_values_size(attr->read_format, members) / 8 - 1);
	}
	if (fields & PERF_SAMPLE_CALLCHAIN)
		swap_words(cursor, swap_field(cursor, 8));
	if (fields & PERF_SAMPLE_RAW)
		cursor_take(cursor, ALIGN_UP(swap_field(cursor, 4) + 4, 8) - 4);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(cursor, attr->branch_sample_type);
	if ((fields & PERF_SAMPLE_REGS_USER) && swap_field(cursor, 8))
		swap_words_of(cursor, attr->sample_regs_user);
	uint64_t stack_size = fields & PERF_SAMPLE_STACK_USER ? swap_field(cursor, 8) : 0;
	cursor_take(cursor, ALIGN_UP(stack_size, 8));
	swap_words(cursor, stack_size != 0);
	swap_words(cursor, (fields & PERF_SAMPLE_WEIGHT_TYPE) != 0);
	swap_words_of(cursor, fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if ((fields & PERF_SAMPLE_REGS_INTR) && swap_field(cursor, 8))
		swap_words_of(cursor, attr->sample_regs_intr);
	swap_words_of(cursor, fields & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
					PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |
					PERF_SAMPLE_AUX));
}

static void swap_cpu_map(struct cursor *cursor)
{
	uint64_t kind = swap_field(cursor, 2);

	if (kind == CPU_MAP_MASK) {
		swap_field(cursor, 2);
		swap_layout(cursor, swap_field(cursor, 2) == 8 ? "-*8" : "*4");
		return;
	}
	if (kind == CPU_MAP_RANGE)
		cursor_take(cursor, 2);
	swap_layout(cursor, "*2");
}

static void swap_file_record(struct record *record)
{
	struct cursor cursor = record_cursor(record);
	struct event_update_record update;

	swap_layout(&cursor, layouts[record->type]);
	bool is_update =
		record->type == RECORD_EVENT_UPDATE && event_update_record_decode(record, &update);
	if (is_update && update.kind == EVENT_UPDATE_SCALE)
		swap_field(&cursor, 8);
	if (record->type == RECORD_CPU_MAP || (is_update && update.kind == EVENT_UPDATE_CPUS))
		swap_cpu_map(&cursor);
}

static const struct event_attr *attr_of_swapped(const struct record *record,
						const struct recording *recording)
{
	const struct event_attr *first = &recording->events.items[0]->attr;
	uint64_t id = __builtin_bswap64(record_id(record, first));
	const struct recorded_event *event = id ? recording_event_of_id(recording, id) : NULL;

	return event ? &event->attr : first;
}

void record_swap(struct record *record, const struct recording *recording)
{
	if (record->type >= RECORD_FIRST_OF_FILE) {
		swap_file_record(record);
		return;
	}
	if (!recording->events.count)
		return;
	const struct event_attr *attr = attr_of_swapped(record, recording);
	struct cursor cursor = record_cursor(record);
	if (record->type == PERF_RECORD_SAMPLE) {
		swap_sample(&cursor, attr);
		return;
	}
	bool has_build_id = record->type == PERF_RECORD_MMAP2 &&
			    (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
	struct cursor body = cursor_part(&cursor, cursor_left(&cursor) - record_trailer_size(attr));
	swap_layout(&body, has_build_id ? MMAP2_WITH_BUILD_ID : layouts[record->type]);
	swap_sample_id(&cursor, attr->sample_type & ~(uint64_t)PERF_SAMPLE_ADDR);
	swap_words_of(&cursor, attr->sample_type & PERF_SAMPLE_IDENTIFIER);
}
