#include "runtime/v8/code.h"

#include "base/hash.h"

enum {
	STREAM_CODE = 8, /* an InstructionStream begins with its map and its Code */
	STREAM_ALIGNMENT = 16,
	MAX_HEADER_SIZE = 128,
	MAX_CODE_SIZE = 2 << 20,
	SEARCH_STEP = 1024,
	HINT_SHIFT = 8,
	MAX_SEARCHES_SKIPPED = 512,
};

/* Gives the size of the instructions, or 0 unless the stream and its Code point to each other. */
static uint32_t stream_load(const struct v8_heap *heap, uint64_t stream, struct v8_code *code)
{
	const struct v8_layout *layout = heap->layout;
	bool is_own_stream = layout->code.stream < 0;
	uint64_t object = v8_as(heap, is_own_stream ? stream : v8_field(heap, stream, STREAM_CODE),
				layout->type.code);
	int64_t kind = v8_field_u32(heap, object, layout->code.flags) & (uint32_t)layout->kind_mask;

	*code = (struct v8_code){ object, is_own_stream ?
						  v8_address(stream, layout->code.start) :
						  v8_field(heap, object, layout->code.start) };
	if (!object || code->start - stream > MAX_HEADER_SIZE ||
	    (!is_own_stream && v8_field(heap, object, layout->code.stream) != stream))
		return 0;
	if (kind >= layout->baseline_kind)
		code->tier = (enum v8_tier)MIN(V8_TIER_BASELINE + kind - layout->baseline_kind,
					       V8_TIER_TURBOFAN);
	return v8_field_u32(heap, object, layout->code.size);
}

/* The nearest stream that begins before the address, or 0. */
static uint64_t stream_search(const struct v8_heap *heap, uint64_t address)
{
	/* Memory that is made to look like headers must not keep the thread waiting. */
	unsigned tries_left = 256;
	uint64_t words[SEARCH_STEP / V8_WORD];
	uint64_t part = address - address % SEARCH_STEP;
	struct v8_code code;

	for (; address - part < MAX_CODE_SIZE && look_read(heap->look, part, words, sizeof(words));
	     part -= SEARCH_STEP) {
		for (size_t offset = SEARCH_STEP; offset;) {
			offset -= STREAM_ALIGNMENT;

			const uint64_t *header = &words[offset / V8_WORD];
			if (part + offset > address || !v8_is_object(header[0]) ||
			    !v8_is_object(header[1]))
				continue;
			if (stream_load(heap, part + offset + 1, &code))
				return part + offset + 1;
			if (--tries_left == 0)
				return 0;
		}
	}
	return 0;
}

static bool stream_holds(const struct v8_heap *heap, uint64_t stream, uint64_t address,
			 struct v8_code *code)
{
	uint32_t size = address - stream < MAX_CODE_SIZE ? stream_load(heap, stream, code) : 0;

	return size && address - code->start < size;
}

bool v8_code_find(const struct v8_heap *heap, struct v8_code_hints *hints, uint64_t address,
		  struct v8_code *code)
{
	uint64_t place = hash_word((uint64_t)heap->look->pid << 40, address >> HINT_SHIFT);
	struct v8_code_hint *hint = &hints->by_place[place % COUNT_OF(hints->by_place)];

	if (stream_holds(heap, hint->stream, address, code))
		return true;
	if (hint->place != (uint32_t)(place >> 32))
		*hint = (struct v8_code_hint){ .place = (uint32_t)(place >> 32) };
	if (hint->searches_to_skip) {
		hint->searches_to_skip--;
		return false;
	}
	hint->stream = stream_search(heap, address);
	/* While the collector moves code, a search may fail that will soon succeed. */
	hint->pause = hint->stream ? 0 : (uint16_t)MIN(2 * hint->pause + 1, MAX_SEARCHES_SKIPPED);
	hint->searches_to_skip = hint->pause / 2;
	return stream_holds(heap, hint->stream, address, code);
}
