#include "wire/sample.h"

#include "base/cursor.h"
#include "wire/encode.h"

static size_t format_words(uint64_t format, uint64_t first, uint64_t second)
{
	return (size_t) !!(format & first) + !!(format & second);
}

static size_t time_words(uint64_t format)
{
	return format_words(format, PERF_FORMAT_TOTAL_TIME_ENABLED, PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static size_t member_words(uint64_t format)
{
	return 1 + format_words(format, PERF_FORMAT_ID, READ_FORMAT_LOST);
}

size_t counter_values_size(uint64_t read_format, size_t count)
{
	size_t members = read_format & PERF_FORMAT_GROUP ? 1 + count * member_words(read_format) :
							   member_words(read_format);

	return (time_words(read_format) + members) * sizeof(uint64_t);
}

/* In both layouts the times follow the first word, which is the count or else the one value. */
static void counter_values_take(struct cursor *cursor, uint64_t format,
				struct counter_values *values)
{
	bool is_group = format & PERF_FORMAT_GROUP;

	*values = (struct counter_values){ .format = format, .words = (const void *)cursor->at };
	uint64_t first = cursor_u64(cursor);
	values->count = is_group ? first : 1;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		values->time_enabled = cursor_u64(cursor);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		values->time_running = cursor_u64(cursor);
	cursor_take_array(cursor, values->count,
			  (member_words(format) - !is_group) * sizeof(uint64_t));
}

bool counter_values_decode(struct bytes bytes, uint64_t read_format, struct counter_values *values)
{
	struct cursor cursor = cursor_over(bytes.data, bytes.size);

	counter_values_take(&cursor, read_format, values);
	return !cursor.failed;
}

struct counter_value counter_values_at(const struct counter_values *values, uint64_t index)
{
	const uint64_t *word = values->words + 1 + time_words(values->format);
	struct counter_value member = { .value = values->words[0] };

	if (values->format & PERF_FORMAT_GROUP) {
		word += index * member_words(values->format);
		member.value = *word++;
	}
	if (values->format & PERF_FORMAT_ID)
		member.id = *word++;
	if (values->format & READ_FORMAT_LOST)
		member.lost = *word;
	return member;
}

static inline uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static inline const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
	return cursor_take_array(cursor, count, sizeof(uint64_t));
}

/* What follows the bytes is aligned, whatever their number. */
static struct bytes take_padded(struct cursor *cursor, uint64_t size)
{
	const uint8_t *data = cursor_take(cursor, size);
	size_t padding = -(uintptr_t)cursor->at % sizeof(uint64_t);

	cursor_take(cursor, MIN(padding, cursor_left(cursor)));
	return (struct bytes){ data, data ? size : 0 };
}

static inline void take_head(struct cursor *cursor, const struct event_attr *attr,
			     struct sample *sample)
{
	uint64_t fields = attr->sample_type;
	struct sample_id *sample_id = &sample->sample_id;

	sample_id->id = take_if(cursor, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(cursor, fields & PERF_SAMPLE_IP);
	uint64_t task = fields & PERF_SAMPLE_TID ? cursor_u64(cursor) : UINT64_MAX;
	sample_id->pid = (int32_t)task;
	sample_id->tid = (int32_t)(task >> 32);
	sample_id->time = take_if(cursor, fields & PERF_SAMPLE_TIME);
	sample->address = take_if(cursor, fields & PERF_SAMPLE_ADDR);
	if (fields & PERF_SAMPLE_ID)
		sample_id->id = cursor_u64(cursor);
	sample_id->stream_id = take_if(cursor, fields & PERF_SAMPLE_STREAM_ID);
	sample_id->cpu = fields & PERF_SAMPLE_CPU ? (int32_t)cursor_u64(cursor) : -1;
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(cursor);
	else
		sample->period = MAX(attr->sample_period, 1);
}

static void take_branches(struct cursor *cursor, uint64_t kinds, struct sample *sample)
{
	sample->branch_count = cursor_u64(cursor);
	sample->branch_index = take_if(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches =
		cursor_take_array(cursor, sample->branch_count, sizeof(struct sample_branch));
	if (kinds & BRANCH_SAMPLE_COUNTERS)
		sample->branch_counters = take_words(cursor, sample->branch_count);
}

static struct sample_registers take_registers(struct cursor *cursor, uint64_t mask)
{
	uint64_t abi = cursor_u64(cursor);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return (struct sample_registers){ 0 };
	return (struct sample_registers){
		.abi = abi,
		.mask = mask,
		.values = take_words(cursor, (uint64_t)__builtin_popcountll(mask)),
	};
}

static struct bytes take_stack(struct cursor *cursor)
{
	uint64_t size = cursor_u64(cursor);
	const uint8_t *data = cursor_take(cursor, size);
	uint64_t filled = take_if(cursor, size);

	/* The kernel copies whole words; a tool that has trimmed the copy may not. */
	take_padded(cursor, 0);
	if (filled > size)
		cursor_fail(cursor);
	return (struct bytes){ data, filled };
}

static void take_tail(struct cursor *cursor, const struct event_attr *attr, struct sample *sample)
{
	uint64_t fields = attr->sample_type;

	sample->weight = take_if(cursor, fields & PERF_SAMPLE_WEIGHT_TYPE);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->instruction_latency = (uint16_t)(sample->weight >> 32);
		sample->retire_latency = (uint16_t)(sample->weight >> 48);
		sample->weight &= UINT32_MAX;
	}
	sample->data_source = take_if(cursor, fields & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(cursor, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_registers = take_registers(cursor, attr->sample_regs_intr);
	sample->physical_address = take_if(cursor, fields & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(cursor, fields & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(cursor, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(cursor, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (fields & PERF_SAMPLE_AUX)
		sample->aux = take_padded(cursor, cursor_u64(cursor));
}

/*
 * Cleared in pieces: for one memset the compiler picks a string instruction that is slow to start.
 */
static inline void sample_clear(struct sample *sample)
{
	enum { PIECE = 64 };

#pragma GCC unroll 8
	for (size_t at = 0; at < sizeof(*sample); at += PIECE)
		memset((char *)sample + at, 0, MIN(PIECE, sizeof(*sample) - at));
}

static inline bool take_sample(const struct record *record, const struct event_attr *attr,
			       struct sample *sample)
{
	/* Most samples end with their raw bytes, or sooner. */
	const uint64_t up_to_raw = (2 * PERF_SAMPLE_RAW - 1) | PERF_SAMPLE_IDENTIFIER;
	struct cursor cursor = record_cursor(record);
	uint64_t fields = attr->sample_type;

	sample->misc = record->misc;
	take_head(&cursor, attr, sample);
	if (fields & PERF_SAMPLE_READ)
		counter_values_take(&cursor, attr->read_format, &sample->read);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sample->chain_length = cursor_u64(&cursor);
		sample->chain = take_words(&cursor, sample->chain_length);
	}
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = take_padded(&cursor, cursor_u32(&cursor));
	if (!(fields & ~up_to_raw))
		return !cursor.failed;
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&cursor, attr->branch_sample_type, sample);
	if (fields & PERF_SAMPLE_REGS_USER)
		sample->user_registers = take_registers(&cursor, attr->sample_regs_user);
	if (fields & PERF_SAMPLE_STACK_USER)
		sample->stack = take_stack(&cursor);
	take_tail(&cursor, attr, sample);
	return !cursor.failed;
}

/* With every call inlined, the cursor stays in registers. */
__attribute__((flatten)) bool sample_decode(const struct record *record,
					    const struct event_attr *attr, struct sample *sample)
{
	sample_clear(sample);
	return take_sample(record, attr, sample);
}

/* The compiler drops the work for all the other fields. */
__attribute__((flatten)) bool sample_decode_counts(const struct record *record,
						   const struct event_attr *attr,
						   struct counter_values *counts)
{
	struct sample sample = { 0 };
	bool is_sound = take_sample(record, attr, &sample);

	*counts = sample.read;
	return is_sound;
}

__attribute__((flatten)) bool sample_decode_place(const struct record *record,
						  const struct event_attr *attr, int32_t *pid,
						  uint64_t *ip)
{
	struct cursor cursor = record_cursor(record);

	take_if(&cursor, attr->sample_type & PERF_SAMPLE_IDENTIFIER);
	*ip = take_if(&cursor, attr->sample_type & PERF_SAMPLE_IP);
	*pid = attr->sample_type & PERF_SAMPLE_TID ? (int32_t)cursor_u64(&cursor) : -1;
	return !cursor.failed;
}

static inline void put_if(struct output *output, uint64_t present, uint64_t value)
{
	if (present)
		output_u64(output, value);
}

/* Zeros stand in for bytes that the sample does not have, and fill the rest of `room`. */
static void put_padded(struct output *output, const void *data, size_t size, size_t room)
{
	size_t given = data ? size : 0;

	output_bytes(output, data, given);
	output_repeat(output, 0, (ptrdiff_t)(room - given));
}

static void put_words(struct output *output, const void *words, uint64_t count)
{
	put_padded(output, words, count * sizeof(uint64_t), count * sizeof(uint64_t));
}

static void put_head(struct output *output, uint64_t fields, const struct sample *sample)
{
	const struct sample_id *sample_id = &sample->sample_id;

	put_if(output, fields & PERF_SAMPLE_IDENTIFIER, sample_id->id);
	put_if(output, fields & PERF_SAMPLE_IP, sample->ip);
	put_if(output, fields & PERF_SAMPLE_TID,
	       (uint64_t)sample_id->tid << 32 | (uint32_t)sample_id->pid);
	put_if(output, fields & PERF_SAMPLE_TIME, sample_id->time);
	put_if(output, fields & PERF_SAMPLE_ADDR, sample->address);
	put_if(output, fields & PERF_SAMPLE_ID, sample_id->id);
	put_if(output, fields & PERF_SAMPLE_STREAM_ID, sample_id->stream_id);
	put_if(output, fields & PERF_SAMPLE_CPU, (uint32_t)sample_id->cpu);
	put_if(output, fields & PERF_SAMPLE_PERIOD, sample->period);
}

static void put_raw(struct output *output, struct bytes raw)
{
	size_t room = ALIGN_UP(raw.size + sizeof(uint32_t), 8) - sizeof(uint32_t);

	output_u32(output, (uint32_t)room);
	put_padded(output, raw.data, raw.size, room);
}

static void put_branches(struct output *output, uint64_t kinds, const struct sample *sample)
{
	output_u64(output, sample->branch_count);
	put_if(output, kinds & PERF_SAMPLE_BRANCH_HW_INDEX, sample->branch_index);
	output_bytes(output, sample->branches, sample->branch_count * sizeof(*sample->branches));
	if (kinds & BRANCH_SAMPLE_COUNTERS)
		put_words(output, sample->branch_counters, sample->branch_count);
}

static void put_registers(struct output *output, const struct sample_registers *registers,
			  uint64_t mask)
{
	output_u64(output, registers->abi);
	if (registers->abi != PERF_SAMPLE_REGS_ABI_NONE)
		put_words(output, registers->values, (uint64_t)__builtin_popcountll(mask));
}

static void put_sized(struct output *output, struct bytes bytes)
{
	output_u64(output, ALIGN_UP(bytes.size, 8));
	put_padded(output, bytes.data, bytes.size, ALIGN_UP(bytes.size, 8));
}

static void put_tail(struct output *output, const struct event_attr *attr,
		     const struct sample *sample)
{
	uint64_t fields = attr->sample_type;
	uint64_t weight = sample->weight;

	if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
		weight = (weight & UINT32_MAX) | (uint64_t)sample->instruction_latency << 32 |
			 (uint64_t)sample->retire_latency << 48;
	put_if(output, fields & PERF_SAMPLE_WEIGHT_TYPE, weight);
	put_if(output, fields & PERF_SAMPLE_DATA_SRC, sample->data_source);
	put_if(output, fields & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (fields & PERF_SAMPLE_REGS_INTR)
		put_registers(output, &sample->interrupt_registers, attr->sample_regs_intr);
	put_if(output, fields & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	put_if(output, fields & PERF_SAMPLE_CGROUP, sample->cgroup);
	put_if(output, fields & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_if(output, fields & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (fields & PERF_SAMPLE_AUX)
		put_sized(output, sample->aux);
}

bool sample_encode(const struct sample *sample, const struct event_attr *attr,
		   struct output *output)
{
	size_t start = record_begin(PERF_RECORD_SAMPLE, sample->misc, output);
	uint64_t fields = attr->sample_type;

	put_head(output, fields, sample);
	if (fields & PERF_SAMPLE_READ)
		put_words(output, sample->read.words,
			  counter_values_size(attr->read_format, sample->read.count) / 8);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		output_u64(output, sample->chain_length);
		put_words(output, sample->chain, sample->chain_length);
	}
	if (fields & PERF_SAMPLE_RAW)
		put_raw(output, sample->raw);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		put_branches(output, attr->branch_sample_type, sample);
	if (fields & PERF_SAMPLE_REGS_USER)
		put_registers(output, &sample->user_registers, attr->sample_regs_user);
	if (fields & PERF_SAMPLE_STACK_USER) {
		put_sized(output, sample->stack);
		put_if(output, sample->stack.size, sample->stack.size);
	}
	put_tail(output, attr, sample);
	return record_end(start, output);
}
