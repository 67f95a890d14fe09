#include "runtime/v8/exit.h"

#include <endian.h>

enum { EXIT_SIZE = 4, EXITS_AFTER_INLININGS = 1, STREAM_RELOCATIONS = 16 };
enum { MAX_INSTRUCTION_SIZE = 16, MAX_INSTRUCTIONS = 256, MAX_SAFEPOINTS = 1 << 16 };
enum { MAX_JUMP_TABLE_RECORDS_SIZE = 8192 };

struct v8_exits v8_exits_of(const struct v8_heap *heap, const struct v8_code *code,
			    uint64_t deopt_data)
{
	int32_t offset = v8_smi(v8_element(heap, deopt_data,
					   heap->layout->deopt.inlinings + EXITS_AFTER_INLININGS));

	return (struct v8_exits){ heap, code,
				  offset > 0 ? code->start + (uint32_t)offset : UINT64_MAX };
}

/*
 * Relocations are written backwards, so the array begins with the last exit's four records, after
 * any for jump tables. The numbers of their modes change between versions, but always follow each
 * other.
 */
struct __attribute__((packed)) exit_records {
	uint32_t index;
	uint8_t index_step, index_mode;
	uint8_t reason, reason_step, reason_mode;
	uint32_t inlining;
	uint8_t inlining_step, inlining_mode;
	uint32_t offset;
	uint8_t offset_step, offset_mode;
};

static bool records_read(const struct v8_heap *heap, uint64_t relocations, uint64_t offset,
			 struct exit_records *records)
{
	enum { NEXT_MODE = 4 };

	return offset + sizeof(*records) <= v8_length(heap, relocations) &&
	       look_read(heap->look, v8_address(relocations, V8_ARRAY_DATA) + offset, records,
			 sizeof(*records)) &&
	       records->inlining_mode == records->offset_mode + NEXT_MODE &&
	       records->reason_mode == records->inlining_mode + NEXT_MODE &&
	       records->index_mode == records->reason_mode + NEXT_MODE;
}

uint64_t v8_exit_index(const struct v8_exits *exits, uint64_t address)
{
	return (address - exits->start) / EXIT_SIZE;
}

uint64_t v8_exit_position(const struct v8_exits *exits, uint64_t address)
{
	const struct v8_heap *heap = exits->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t code = exits->code->object, index = v8_exit_index(exits, address);
	uint64_t relocations = layout->code.relocations ?
				       v8_field(heap, code, layout->code.relocations) :
				       v8_field(heap, v8_field(heap, code, layout->code.stream),
						STREAM_RELOCATIONS);
	struct exit_records records;
	uint64_t last = 0;

	while (!records_read(heap, relocations, last, &records)) {
		if (++last >= MIN(v8_length(heap, relocations), MAX_JUMP_TABLE_RECORDS_SIZE))
			return 0;
	}
	if (index > be32toh(records.index) ||
	    !records_read(heap, relocations,
			  last + (be32toh(records.index) - index) * sizeof(records), &records) ||
	    be32toh(records.index) != index)
		return 0;
	return (uint64_t)(uint16_t)(be32toh(records.inlining) + 1) << 31 |
	       ((be32toh(records.offset) + 1) & 0x3fffffff) << 1;
}

/* Maglev's table of safepoints, which follows the instructions and is sorted by address. */
struct safepoints {
	uint64_t first;
	uint32_t count;
	unsigned pc_size, index_size, entry_size;
};

static struct safepoints safepoints_of(const struct v8_exits *exits)
{
	enum { HEADER_SIZE = 16 };
	const struct v8_heap *heap = exits->heap;
	uint64_t table = exits->code->start +
			 v8_field_u32(heap, exits->code->object, heap->layout->code.size);
	uint64_t fields = look_u64(heap->look, table + (uint32_t)heap->layout->safepoint_count);
	uint32_t sizes = (uint32_t)(fields >> 32);
	struct safepoints safepoints = { table + HEADER_SIZE, (uint32_t)fields, sizes >> 4 & 7,
					 sizes >> 7 & 7 };

	/* An address, an exit's index and address, a count of slots, and a set of registers. */
	safepoints.entry_size =
		2 * safepoints.pc_size + safepoints.index_size + 1 + (sizes >> 1 & 7);
	if (!(sizes & 1) || safepoints.count > MAX_SAFEPOINTS)
		safepoints.count = 0;
	return safepoints;
}

static uint64_t number_read(struct look *look, uint64_t address, unsigned size)
{
	uint64_t number = 0;

	return look_read(look, address, &number, size) ? number : 0;
}

/* The address of the exit of the call that returns to `pc`, or 0. */
static uint64_t exit_of_call(const struct v8_exits *exits, const struct safepoints *safepoints,
			     uint64_t pc)
{
	struct look *look = exits->heap->look;
	uint64_t start = exits->code->start;

	for (uint32_t low = 0, high = safepoints->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		uint64_t entry = safepoints->first + (uint64_t)middle * safepoints->entry_size;
		uint64_t found = start + number_read(look, entry, safepoints->pc_size);

		if (found == pc) {
			entry += safepoints->pc_size;
			/* Both are stored plus 1. That they agree shows that the table is one. */
			uint64_t index = number_read(look, entry, safepoints->index_size) - 1;
			uint64_t exit = start - 1 +
					number_read(look, entry + safepoints->index_size,
						    safepoints->pc_size);

			return index != UINT64_MAX && exit == exits->start + index * EXIT_SIZE ?
				       exit :
				       0;
		}
		if (found < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

uint64_t v8_exit_near(const struct v8_exits *exits, uint64_t pc, bool is_return)
{
	struct safepoints safepoints = safepoints_of(exits);
	uint64_t exit = is_return ? exit_of_call(exits, &safepoints, pc) : 0;
	uint8_t bytes[MAX_INSTRUCTION_SIZE];

	for (unsigned i = 0; !exit && i < MAX_INSTRUCTIONS; i++) {
		if (!look_read(exits->heap->look, pc, bytes, sizeof(bytes)))
			return 0;
		struct cursor code = cursor_over(bytes, sizeof(bytes));
		struct instruction next = x86_64_decode(&code);

		pc += sizeof(bytes) - cursor_left(&code);
		uint64_t target = pc + (uint64_t)next.amount;

		if (next.effect == EFFECT_CALL || next.effect == EFFECT_CALL_INDIRECT)
			exit = exit_of_call(exits, &safepoints, pc);
		else if (next.effect == EFFECT_BRANCH || next.effect == EFFECT_JUMP)
			exit = target >= exits->start ? target : 0;
		else if (next.effect >= EFFECT_RETURN || next.effect == EFFECT_STOP)
			return 0;
		pc = next.effect == EFFECT_JUMP ? target : pc;
	}
	return exit;
}
