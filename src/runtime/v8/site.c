#include "runtime/v8/site.h"

#include "base/hash.h"

/* The offset of the check that comes before a function's first bytecode. */
enum { ENTRY_OFFSET = -1 };

/* A SourcePosition: a flag, then a position and an inlining's index, each plus 1. 0 is none. */
static int64_t position_in_script(uint64_t position)
{
	return position & 1 ? V8_NO_POSITION : (int64_t)(position >> 1 & 0x3fffffff) - 1;
}

static int64_t position_inlining(uint64_t position)
{
	return (int64_t)(position >> 31 & 0xffff) - 1;
}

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

static bool site_in_bytecode(const struct v8_names *names, const struct v8_shared *shared,
			     uint64_t bytecode, int64_t offset, struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t table = v8_field(heap, bytecode, heap->layout->bytecode.positions);
	/* In place of a table that it has not made, V8 keeps a small integer or an oddball. */
	bool is_known = offset >= ENTRY_OFFSET && offset < v8_length(heap, bytecode);
	uint64_t position = is_known ? position_find(heap, table, offset) : 0;

	site->count = 1;
	return v8_frame_at(names, shared, position_in_script(position), site->frames);
}

bool v8_site_interpreted(const struct v8_names *names, struct v8_sites *sites,
			 const struct v8_shared *shared, uint64_t bytecode, int64_t offset,
			 struct v8_site *site)
{
	uint64_t key = hash_word(shared->key, (uint64_t)offset);

	if (bytecode && site_recall(sites, key, site))
		return true;
	if (!site_in_bytecode(names, shared, bytecode, offset, site))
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
	if (!site_in_bytecode(names, shared, bytecode,
			      bytecode_offset_of(&names->heap, bytecode, code, address), site))
		return false;
	site_remember(sites, key, site);
	return true;
}

/* What follows the inlining positions in DeoptimizationData, by its distance from them. */
enum { EXITS_START = 1, FIRST_ENTRY = 4, ENTRY_SIZE = 3, ENTRY_RETURN = 2, EXIT_SIZE = 4 };

/*
 * When V8 discards code that is on the stack, it points the return address to an exit at the code's
 * end. For a return address, gives an offset inside the call, or -1 if that is not recorded.
 */
static int64_t call_offset_of(const struct v8_heap *heap, uint64_t data, int64_t offset)
{
	int32_t base = heap->layout->deopt.inlinings;
	int64_t exits = v8_smi(v8_element(heap, data, base + EXITS_START));

	if (exits <= 0 || offset < exits)
		return offset - 1;
	int64_t entry = base + FIRST_ENTRY + (offset - exits) / EXIT_SIZE * ENTRY_SIZE;
	int64_t original = v8_smi(v8_element(heap, data, entry + ENTRY_RETURN));

	return original > 0 && original <= exits ? original - 1 : -1;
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
	       v8_frame_at(names, &shared, position_in_script(position),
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
	for (int64_t index; (index = position_inlining(position)) >= 0;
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

bool v8_site_optimized(const struct v8_names *names, struct v8_sites *sites,
		       const struct v8_code *code, uint64_t address, bool is_return,
		       struct v8_site *site)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t data = v8_field(heap, code->object, heap->layout->code.deopt_data);
	uint64_t id = v8_element(heap, data, heap->layout->deopt.id);
	uint64_t key =
		hash_word(hash_word(hash_word(names->seed, id), code->start + is_return), address);
	int64_t offset = (int64_t)(address - code->start);

	if (site_recall(sites, key, site))
		return true;
	if (is_return)
		offset = call_offset_of(heap, data, offset + 1);
	uint64_t table = v8_field(heap, code->object, heap->layout->code.positions);
	if (!site_unfold(names, data, offset < 0 ? 0 : position_find(heap, table, offset), site))
		return false;
	site_remember(sites, key, site);
	return true;
}
