#include "runtime/v8/translation.h"

/* Indexes into DeoptimizationData. */
enum { TRANSLATIONS = 0, BYTECODE_ARRAYS = 2, FIRST_ENTRY = 12, ENTRY_SIZE = 3, ENTRY_START = 1 };

enum opcode {
	LAST_INTERPRETED_FRAME = 1,
	LAST_FRAME = 10,
	BEGIN = 14,
	BEGIN_WITH_FEEDBACK,
	STRING_CONCATENATION = 19,
	OPTIMIZED_OUT = 37,
	UPDATE_FEEDBACK = 43,
	/* Takes operations from an earlier translation. Higher opcodes hold their own count. */
	REPEAT,
};

enum { MAX_OPERANDS = 6, MAX_OPERATIONS = 1 << 15 };

struct operation {
	uint8_t opcode;
	uint64_t operands[MAX_OPERANDS];
};

static unsigned operand_count(uint8_t opcode)
{
	static const uint8_t first[] = { 6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3 };

	if (opcode < COUNT_OF(first))
		return first[opcode];
	if (opcode == STRING_CONCATENATION || opcode == OPTIMIZED_OUT || opcode > REPEAT)
		return 0;
	return opcode == UPDATE_FEEDBACK ? 2 : 1;
}

static struct operation operation_take(struct v8_bytes *bytes)
{
	struct operation operation = { v8_bytes_next(bytes) };

	for (unsigned i = 0; i < operand_count(operation.opcode); i++)
		operation.operands[i] = v8_bytes_varint(bytes);
	return operation;
}

static int64_t signed_of(uint64_t operand)
{
	return operand & 1 ? -(int64_t)(operand >> 1) : (int64_t)(operand >> 1);
}

/* Takes the operation with which every translation begins. */
static struct operation begin_at(struct v8_bytes *bytes, uint64_t start)
{
	bytes->next += MIN(start, bytes->end - bytes->next);

	struct operation begin = operation_take(bytes);
	bytes->failed |= begin.opcode != BEGIN && begin.opcode != BEGIN_WITH_FEEDBACK;
	return begin;
}

/* The two translations advance together, whichever of them an operation comes from. */
struct reader {
	struct v8_bytes own, basis;
	uint64_t repeats;
};

static struct operation operation_next(struct reader *reader)
{
	struct operation earlier = operation_take(&reader->basis);

	if (!reader->repeats) {
		struct operation own = operation_take(&reader->own);

		if (own.opcode < REPEAT)
			return own;
		reader->repeats = own.opcode == REPEAT ? own.operands[0] : own.opcode - REPEAT - 1U;
	}
	reader->own.failed |= !reader->repeats-- || reader->basis.failed;
	return earlier;
}

size_t v8_translation_read(const struct v8_heap *heap, uint64_t deopt_data, uint64_t exit_index,
			   struct v8_translated *frames, size_t capacity)
{
	int64_t entry = FIRST_ENTRY + (int64_t)(uint32_t)exit_index * ENTRY_SIZE;
	uint64_t start = (uint32_t)v8_smi(v8_element(heap, deopt_data, entry + ENTRY_START));
	uint64_t literals = v8_element(heap, deopt_data, heap->layout->deopt.literals);
	uint64_t arrays = v8_element(heap, deopt_data, BYTECODE_ARRAYS);
	struct v8_bytes all =
		v8_bytes_of(heap, v8_element(heap, deopt_data, TRANSLATIONS), V8_ARRAY_DATA);
	struct reader reader = { all, all };
	struct operation begin = begin_at(&reader.own, start);
	int64_t frames_left = signed_of(begin.operands[1]);
	size_t count = 0;

	if (entry >= v8_length(heap, deopt_data))
		return 0;
	begin_at(&reader.basis, start - begin.operands[0]);
	for (unsigned i = 0; frames_left > 0; i++) {
		struct operation next = operation_next(&reader);

		if (reader.own.failed || i == MAX_OPERATIONS || count == capacity)
			return 0;
		frames_left -= next.opcode <= LAST_FRAME;
		if (next.opcode <= LAST_INTERPRETED_FRAME)
			frames[count++] = (struct v8_translated){
				v8_element(heap, literals, signed_of(next.operands[1])),
				v8_element(heap, arrays, signed_of(next.operands[2])),
				signed_of(next.operands[0])
			};
	}
	return count;
}
