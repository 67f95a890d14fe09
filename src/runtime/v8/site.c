#include "runtime/v8/site.h"

#include "base/hash.h"
#include "runtime/v8/exit.h"
#include "runtime/v8/translation.h"

/* The offset of the check that comes before a function's first bytecode. */
enum { ENTRY_OFFSET = -1 };

static uint64_t zigzag_next(struct v8_bytes *bytes)
{
	uint64_t value = v8_bytes_varint(bytes);

	return value >> 1 ^ -(value & 1);
}

/* The table's last position at or before the offset. A step's sign only marks a statement. */
static uint64_t position_find(const struct v8_heap *heap, uint64_t table, int64_t offset)
{
	struct v8_bytes bytes = v8_bytes_of(heap, table, V8_ARRAY_DATA);
	uint64_t position = 0;

	for (int64_t at = ENTRY_OFFSET; v8_bytes_remain(&bytes);) {
		at += (uint32_t)(v8_bytes_varint(&bytes) >> 1);
		if (at > offset)
			break;
		position += zigzag_next(&bytes);
	}
	return bytes.failed ? 0 : position;
}

static bool site_recall(const struct v8_sites *sites, uint64_t key, struct v8_site *site)
{
	const struct v8_cached_site *cached = &sites->by_key[key % COUNT_OF(sites->by_key)];

	if (cached->key != key || !cached->count)
		return false;
	site->count = cached->count;
	memcpy(site->frames, cached->frames, sizeof(cached->frames));
	return true;
}

/* A line that is missing may be there at the next look, since V8 makes its tables lazily. */
static void site_remember(struct v8_sites *sites, uint64_t key, const struct v8_site *site)
{
	struct v8_cached_site *cached = &sites->by_key[key % COUNT_OF(sites->by_key)];

	for (size_t i = 0; i < site->count; i++) {
		if (i == V8_CACHED_INLINED || !site->frames[i].line)
			return;
	}
	*cached = (struct v8_cached_site){ key, site->count };
	memcpy(cached->frames, site->frames, site->count * sizeof(site->frames[0]));
}

static bool frame_in_bytecode(const struct v8_names *names, const struct v8_shared *shared,
			      uint64_t bytecode, int64_t offset, struct v8_frame *frame)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t table = v8_field(heap, bytecode, heap->layout->bytecode.positions);
	/* In place of a table that it has not made, V8 keeps a small integer or an oddball. */
	bool is_known = offset >= ENTRY_OFFSET && offset < v8_length(heap, bytecode);
	uint64_t position = is_known ? position_find(heap, table, offset) : 0;

	return v8_frame_at(names, shared, v8_position_in_script(position), frame);
}

bool v8_site_interpreted(const struct v8_names *names, struct v8_sites *sites,
			 const struct v8_shared *shared, uint64_t bytecode, int64_t offset,
			 struct v8_site *site)
{
	uint64_t key = hash_word(shared->key, (uint64_t)offset);

	if (bytecode && site_recall(sites, key, site))
		return true;
	bytecode = v8_as(&names->heap, bytecode, names->heap.layout->type.bytecode);
	site->count = 1;
	if (!frame_in_bytecode(names, shared, bytecode, offset, site->frames))
		return false;
	site_remember(sites, key, site);
	return true;
}

/* Passes over one bytecode, and gives its size with any prefix; 0 if it is none. */
static unsigned bytecode_skip(const struct v8_layout *layout, struct v8_bytes *bytecodes)
{
	enum { PREFIX_COUNT = 4 }; /* wide and extra wide, and the same as breakpoints */
	uint8_t first = v8_bytes_next(bytecodes);
	bool has_prefix = first < PREFIX_COUNT;
	unsigned size = has_prefix ?
				layout->bytecode_sizes[1 + first % 2][v8_bytes_next(bytecodes)] :
				layout->bytecode_sizes[0][first];

	for (unsigned i = 1; i < size; i++)
		v8_bytes_next(bytecodes);
	return size && !bytecodes->failed ? size + has_prefix : 0;
}

/* The table gives the size of the prologue's machine code, and then that of each bytecode's. */
static int64_t bytecode_offset_of(const struct v8_heap *heap, uint64_t bytecode,
				  const struct v8_code *code, uint64_t address)
{
	uint64_t table = v8_field(heap, code->object, heap->layout->code.positions);
	struct v8_bytes sizes = v8_bytes_of(heap, table, V8_ARRAY_DATA);
	struct v8_bytes bytecodes = v8_bytes_of(heap, bytecode, heap->layout->bytecode.data);
	int64_t offset = ENTRY_OFFSET, next = 0;

	for (uint64_t end = code->start + v8_bytes_varint(&sizes); end <= address;
	     end += v8_bytes_varint(&sizes)) {
		unsigned size = bytecode_skip(heap->layout, &bytecodes);

		if (!size || !v8_bytes_remain(&sizes))
			return INT64_MAX;
		offset = next;
		next += size;
	}
	return offset;
}

bool v8_site_baseline(const struct v8_names *names, struct v8_sites *sites,
		      const struct v8_shared *shared, uint64_t bytecode, const struct v8_code *code,
		      uint64_t address, struct v8_site *site)
{
	uint64_t key = hash_word(hash_word(shared->key, code->start), address);

	if (site_recall(sites, key, site))
		return true;
	bytecode = v8_as(&names->heap, bytecode, names->heap.layout->type.bytecode);
	site->count = 1;
	if (!frame_in_bytecode(names, shared, bytecode,
			       bytecode_offset_of(&names->heap, bytecode, code, address),
			       site->frames))
		return false;
	site_remember(sites, key, site);
	return true;
}

/* From V8 13, it is behind a wrapper. */
static uint64_t outer_function_of(const struct v8_heap *heap, uint64_t data)
{
	enum { WRAPPER_SHARED = 8 };
	uint64_t object = v8_element(heap, data, heap->layout->deopt.shared);

	return v8_as(heap, object, heap->layout->type.shared) ?:
		       v8_field(heap, object, WRAPPER_SHARED);
}

static bool frame_push(const struct v8_names *names, uint64_t function, uint64_t position,
		       struct v8_site *site)
{
	struct v8_shared shared;

	return site->count < V8_MAX_INLINED && v8_shared_load(names, function, &shared) &&
	       v8_frame_at(names, &shared, v8_position_in_script(position),
			   &site->frames[site->count++]);
}

static bool site_unfold(const struct v8_names *names, uint64_t data, uint64_t position,
			struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t inlinings = v8_element(heap, data, heap->layout->deopt.inlinings);
	uint64_t literals = v8_element(heap, data, heap->layout->deopt.literals);
	uint64_t outer = outer_function_of(heap, data);
	struct {
		uint64_t call_position;
		int32_t literal; /* -1 where the function was inlined into itself */
	} inlining;

	site->count = 0;
	for (int64_t index; (index = v8_position_inlining(position)) >= 0;
	     position = inlining.call_position) {
		int64_t offset = index * (int64_t)sizeof(inlining);

		if (offset >= v8_length(heap, inlinings) ||
		    !look_read(heap->look, v8_address(inlinings, V8_ARRAY_DATA + offset), &inlining,
			       sizeof(inlining)) ||
		    !frame_push(names,
				inlining.literal == -1 ?
					outer :
					v8_element(heap, literals, inlining.literal),
				position, site))
			return false;
	}
	return frame_push(names, outer, position, site);
}

static bool site_translate(const struct v8_names *names, uint64_t data, uint64_t exit_index,
			   struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	struct v8_translated frames[V8_MAX_INLINED];
	struct v8_shared shared;

	site->count = v8_translation_read(heap, data, exit_index, frames, COUNT_OF(frames));
	for (size_t i = 0; i < site->count; i++) {
		const struct v8_translated *frame = &frames[site->count - 1 - i];
		uint64_t bytecode = v8_as(heap, frame->bytecode, heap->layout->type.bytecode);

		if (!v8_shared_load(names, frame->shared, &shared) ||
		    !frame_in_bytecode(names, &shared, bytecode, frame->offset, &site->frames[i]))
			return false;
	}
	return site->count > 0;
}

static bool site_in_code(const struct v8_names *names, const struct v8_code *code, uint64_t data,
			 uint64_t pc, bool is_return, struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	struct v8_exits exits = v8_exits_of(heap, code, data);

	if (pc < exits.start && code->tier == V8_TIER_TURBOFAN) {
		uint64_t table = v8_field(heap, code->object, heap->layout->code.positions);

		return site_unfold(
			names, data,
			position_find(heap, table, (int64_t)(pc - is_return - code->start)), site);
	}
	uint64_t exit = pc < exits.start ? v8_exit_near(&exits, pc, is_return) : pc;

	if (exit && heap->layout->has_known_translations)
		return site_translate(names, data, v8_exit_index(&exits, exit), site);
	return site_unfold(names, data, exit ? v8_exit_position(&exits, exit) : 0, site);
}

bool v8_site_optimized(const struct v8_names *names, struct v8_sites *sites,
		       const struct v8_code *code, uint64_t pc, bool is_return,
		       struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t data = v8_field(heap, code->object, heap->layout->code.deopt_data);
	uint64_t id = v8_element(heap, data, heap->layout->deopt.id);
	uint64_t key =
		hash_word(hash_word(hash_word(names->seed, id), code->start + is_return), pc);

	if (site_recall(sites, key, site))
		return true;
	if (!site_in_code(names, code, data, pc, is_return, site))
		return false;
	site_remember(sites, key, site);
	return true;
}
