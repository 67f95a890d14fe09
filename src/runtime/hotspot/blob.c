#include "runtime/hotspot/blob.h"

#include "base/hash.h"
#include "base/text.h"

enum { MAX_FRAME_WORDS = 1 << 20 };

static const struct {
	const char *name;
	enum blob_kind kind;
} kinds[] = {
	{ "nmethod", BLOB_NMETHOD },
	{ "native nmethod", BLOB_NMETHOD },
	{ "Interpreter", BLOB_INTERPRETER },
	{ "I2C/C2I adapters", BLOB_ADAPTER },
	{ "MethodHandles adapters", BLOB_ADAPTER },
	{ "vtable chunks", BLOB_DISPATCH },
	{ "InlineCacheBuffer", BLOB_DISPATCH },
};

const struct code_heap *code_heap_of(const struct vm *vm, uint64_t address)
{
	for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++) {
		if (address >= heap->start && address < heap->end)
			return heap;
	}
	return NULL;
}

/* The map has a byte for each segment, which says how far back to go towards its block's first. */
static uint64_t block_find(const struct code_heap *heap, struct look *look, uint64_t address)
{
	/* Blocks that were merged leave short hops, until the JVM tidies the map after 10,000. */
	enum { FREE = 0xff, MAX_HOPS = 1 << 14 };
	uint64_t segment = (address - heap->start) >> heap->segment_shift;

	for (unsigned hops = 0; hops < MAX_HOPS; hops++) {
		uint8_t back;

		if (!look_read(look, heap->segment_map + segment, &back, 1) || back == FREE ||
		    back > segment)
			return 0;
		if (back == 0)
			return heap->start + (segment << heap->segment_shift);
		segment -= back;
	}
	return 0;
}

uint64_t blob_identity(const struct vm *vm, struct look *look, uint64_t start, enum blob_kind kind)
{
	uint64_t block = start - vm->facts[BLOCK_SIZEOF];
	uint8_t is_used;

	if (!look_read(look, block + vm->facts[BLOCK_IS_USED], &is_used, 1) || is_used != 1)
		return 0;
	uint64_t id = kind == BLOB_NMETHOD ? vm_u32(vm, look, start, NMETHOD_COMPILE_ID) : 0;
	uint64_t identity = hash_word(1, id << 32 | vm_u32(vm, look, start, BLOB_SIZE));

	if (kind == BLOB_NMETHOD)
		identity = hash_word(identity, vm_u64(vm, look, start, NMETHOD_METHOD));
	return hash_word(identity, vm_u64(vm, look, start, BLOB_NAME)) | 1;
}

static uint64_t offset_add(const struct vm *vm, struct look *look, const struct blob *blob,
			   uint64_t base, enum vm_fact field)
{
	return base + vm_u32(vm, look, blob->start, field);
}

/* The debug data follows the code. */
static void whole_nmethod_read(const struct vm *vm, struct look *look, struct blob *blob)
{
	uint64_t start = blob->start, scopes = vm_u64(vm, look, start, NMETHOD_SCOPES);
	uint64_t pc_descs = offset_add(vm, look, blob, start, NMETHOD_PC_DESCS);

	blob->verified_entry = vm_u64(vm, look, start, NMETHOD_VERIFIED_ENTRY);
	blob->deopt_handlers[0] = vm_u64(vm, look, start, NMETHOD_DEOPT_HANDLER);
	blob->deopt_handlers[1] = vm_u64(vm, look, start, NMETHOD_DEOPT_MH_HANDLER);
	blob->metadata =
		(struct extent){ offset_add(vm, look, blob, start, NMETHOD_METADATA), scopes };
	blob->scopes = (struct extent){ scopes, pc_descs };
	blob->pc_descs = (struct extent){ pc_descs,
					  offset_add(vm, look, blob, start, NMETHOD_DEPENDENCIES) };
}

/* The debug data is in the C heap, where the metadata follows the relocations. */
static void split_nmethod_read(const struct vm *vm, struct look *look, struct blob *blob)
{
	uint64_t start = blob->start, fixed = vm_u64(vm, look, start, NMETHOD_IMMUTABLE_DATA);
	uint64_t changing = vm_u64(vm, look, start, NMETHOD_MUTABLE_DATA);
	uint64_t scopes = offset_add(vm, look, blob, fixed, NMETHOD_SCOPES);

	blob->verified_entry = blob->code + vm_u16(vm, look, start, NMETHOD_VERIFIED_ENTRY);
	blob->deopt_handlers[0] = offset_add(vm, look, blob, start, NMETHOD_DEOPT_HANDLER);
	blob->deopt_handlers[1] = offset_add(vm, look, blob, start, NMETHOD_DEOPT_MH_HANDLER);
	blob->metadata =
		(struct extent){ offset_add(vm, look, blob, changing, NMETHOD_METADATA),
				 offset_add(vm, look, blob, changing, NMETHOD_MUTABLE_SIZE) };
	blob->scopes = (struct extent){ scopes,
					offset_add(vm, look, blob, fixed, NMETHOD_IMMUTABLE_SIZE) };
	blob->pc_descs =
		(struct extent){ offset_add(vm, look, blob, fixed, NMETHOD_PC_DESCS), scopes };
}

static void nmethod_read(const struct vm *vm, struct look *look, struct blob *blob)
{
	blob->method = vm_u64(vm, look, blob->start, NMETHOD_METHOD);
	blob->stubs = offset_add(vm, look, blob, blob->start, NMETHOD_STUBS);
	/* A native method's wrapper has no stubs, and may say so with an offset of 0. */
	if (blob->stubs <= blob->code)
		blob->stubs = blob->end;
	blob->original_pc_offset = (int32_t)vm_u32(vm, look, blob->start, NMETHOD_ORIGINAL_PC);
	if (vm->version >= JDK_SPLIT_NMETHOD)
		split_nmethod_read(vm, look, blob);
	else
		whole_nmethod_read(vm, look, blob);
}

bool blob_find(const struct vm *vm, struct look *look, uint64_t address, struct blob *blob)
{
	const struct code_heap *heap = code_heap_of(vm, address);
	uint64_t block = heap ? block_find(heap, look, address) : 0;
	uint64_t start = block + vm->facts[BLOCK_SIZEOF];
	bool is_split = vm->version >= JDK_SPLIT_NMETHOD;

	if (!block)
		return false;
	uint32_t frame_words = vm_u32(vm, look, start, BLOB_FRAME_SIZE);
	int32_t complete = is_split ? (int16_t)vm_u16(vm, look, start, BLOB_FRAME_COMPLETE) :
				      (int32_t)vm_u32(vm, look, start, BLOB_FRAME_COMPLETE);

	*blob = (struct blob){ .kind = BLOB_STUB, .start = start };
	blob->end = offset_add(vm, look, blob, start, BLOB_SIZE);
	blob->code = is_split ? offset_add(vm, look, blob, start, BLOB_CODE) :
				vm_u64(vm, look, start, BLOB_CODE);
	blob->frame_complete = blob->code + (uint64_t)MAX(complete, 0);
	blob->frame_size = frame_words < MAX_FRAME_WORDS ? frame_words * sizeof(uint64_t) : 0;
	if (blob->code < start || address < blob->code || address >= blob->end)
		return false;
	vm_read_text(look, vm_u64(vm, look, start, BLOB_NAME), blob->name, sizeof(blob->name));
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (text_equal(blob->name, kinds[i].name))
			blob->kind = kinds[i].kind;
	}
	if (blob->kind == BLOB_NMETHOD)
		nmethod_read(vm, look, blob);
	return *blob->name;
}
