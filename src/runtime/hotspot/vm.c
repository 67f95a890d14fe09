#include "runtime/hotspot/vm.h"

#include <elf.h>
#include <stdio.h>

#include "base/text.h"

enum { MAX_ROWS = 8192, MAX_NAME = 48, MAX_OFFSET = 4096 };

#define NO_FACT UINT64_MAX

enum export {
	FIELDS,
	FIELD_STRIDE,
	FIELD_TYPE,
	FIELD_NAME,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
};

static const char *const export_names[VM_EXPORT_COUNT] = {
	[FIELDS] = "gHotSpotVMStructs",
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPES] = "gHotSpotVMTypes",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

/* The tables leave out encodings and the slots of a frame, so only tested releases are read. */
static const uint8_t known_versions[] = { 11, 17, 21, 25 };

/* Where each fact is in the tables, from one known release to another. No field means the size. */
static const struct source {
	enum vm_fact fact;
	const char *type, *field;
	uint8_t first, last; /* 0 for no bound */
} sources[] = {
	{ VM_RELEASE, "Abstract_VM_Version", "_s_vm_release" },
	{ VM_MAJOR_VERSION, "Abstract_VM_Version", "_vm_major_version" },
	{ VM_CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address" },
	{ VM_CODE_HEAPS, "CodeCache", "_heaps" },
	{ VM_JAVA_HEAP, "Universe", "_collectedHeap" },
	{ JAVA_HEAP_COLLECTIONS, "CollectedHeap", "_total_collections" },
	{ ARRAY_LENGTH, "GenericGrowableArray", "_len", 11, 11 },
	{ ARRAY_LENGTH, "GrowableArrayBase", "_len", 17 },
	{ ARRAY_DATA, "GrowableArray<int>", "_data" },
	{ HEAP_MEMORY, "CodeHeap", "_memory" },
	{ HEAP_SEGMENT_MAP, "CodeHeap", "_segmap" },
	{ HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size" },
	{ SPACE_LOW, "VirtualSpace", "_low_boundary" },
	{ SPACE_HIGH, "VirtualSpace", "_high_boundary" },
	{ BLOCK_SIZEOF, "HeapBlock", "" },
	{ BLOCK_IS_USED, "HeapBlock::Header", "_used" },
	{ BLOB_NAME, "CodeBlob", "_name" },
	{ BLOB_SIZE, "CodeBlob", "_size" },
	{ BLOB_CODE, "CodeBlob", "_code_begin", 11, 21 },
	{ BLOB_CODE, "CodeBlob", "_code_offset", 25 },
	{ BLOB_FRAME_SIZE, "CodeBlob", "_frame_size" },
	{ BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset" },
	{ NMETHOD_METHOD, "CompiledMethod", "_method", 11, 21 },
	{ NMETHOD_METHOD, "nmethod", "_method", 25 },
	{ NMETHOD_COMPILE_ID, "nmethod", "_compile_id" },
	{ NMETHOD_VERIFIED_ENTRY, "nmethod", "_verified_entry_point", 11, 21 },
	{ NMETHOD_VERIFIED_ENTRY, "nmethod", "_verified_entry_offset", 25 },
	{ NMETHOD_STUBS, "nmethod", "_stub_offset" },
	{ NMETHOD_DEOPT_HANDLER, "CompiledMethod", "_deopt_handler_begin", 11, 21 },
	{ NMETHOD_DEOPT_HANDLER, "nmethod", "_deopt_handler_offset", 25 },
	{ NMETHOD_DEOPT_MH_HANDLER, "CompiledMethod", "_deopt_mh_handler_begin", 11, 21 },
	{ NMETHOD_DEOPT_MH_HANDLER, "nmethod", "_deopt_mh_handler_offset", 25 },
	{ NMETHOD_ORIGINAL_PC, "nmethod", "_orig_pc_offset" },
	{ NMETHOD_PC_DESCS, "nmethod", "_scopes_pcs_offset" },
	{ NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin", 11, 21 },
	{ NMETHOD_SCOPES, "nmethod", "_scopes_data_offset", 25 },
	{ NMETHOD_METADATA, "nmethod", "_metadata_offset", 11, 21 },
	{ NMETHOD_METADATA, "CodeBlob", "_relocation_size", 25 },
	{ NMETHOD_DEPENDENCIES, "nmethod", "_dependencies_offset", 11, 21 },
	{ NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data", 25 },
	{ NMETHOD_IMMUTABLE_SIZE, "nmethod", "_immutable_data_size", 25 },
	{ NMETHOD_MUTABLE_DATA, "CodeBlob", "_mutable_data", 25 },
	{ NMETHOD_MUTABLE_SIZE, "CodeBlob", "_mutable_data_size", 25 },
	{ PC_DESC_SIZEOF, "PcDesc", "" },
	{ PC_DESC_PC, "PcDesc", "_pc_offset" },
	{ PC_DESC_SCOPE, "PcDesc", "_scope_decode_offset" },
	{ METHOD_CONST_METHOD, "Method", "_constMethod" },
	{ CONST_METHOD_SIZEOF, "ConstMethod", "" },
	{ CONST_METHOD_POOL, "ConstMethod", "_constants" },
	{ CONST_METHOD_WORDS, "ConstMethod", "_constMethod_size" },
	{ CONST_METHOD_FLAGS, "ConstMethod", "_flags", 11, 17 },
	{ CONST_METHOD_FLAGS, "ConstMethod", "_flags._flags", 21 },
	{ CONST_METHOD_CODE_SIZE, "ConstMethod", "_code_size" },
	{ CONST_METHOD_NAME, "ConstMethod", "_name_index" },
	{ POOL_SIZEOF, "ConstantPool", "" },
	{ POOL_LENGTH, "ConstantPool", "_length" },
	{ POOL_HOLDER, "ConstantPool", "_pool_holder" },
	{ POOL_SOURCE_FILE, "ConstantPool", "_source_file_name_index", 17 },
	{ CLASS_SOURCE_FILE, "InstanceKlass", "_source_file_name_index", 11, 11 },
	{ CLASS_NAME, "Klass", "_name" },
	{ SYMBOL_LENGTH, "Symbol", "_length" },
	{ SYMBOL_BODY, "Symbol", "_body" },
};

void vm_find_exports(struct vm *vm, struct object *object, uint64_t bias)
{
	for (size_t i = 0; i < VM_EXPORT_COUNT; i++) {
		uint64_t address;

		if (object_find_export(object, export_names[i], &address))
			vm->exports[i] = address + bias;
	}
}

void vm_read_text(struct look *look, uint64_t address, char *text, size_t size)
{
	/* An aligned piece never crosses into a page that may be missing. */
	enum { PIECE = 32 };

	for (size_t at = 0; at < size - 1;) {
		size_t end = MIN(at + PIECE - (address + at) % PIECE, size - 1);
		bool is_read = look_read(look, address + at, text + at, end - at);

		for (; at < end; at++) {
			if (is_read && !text[at])
				return;
			if (!is_read || text[at] < ' ' || text[at] > '~') {
				text[0] = 0;
				return;
			}
		}
	}
	text[size - 1] = 0;
}

uint32_t vm_number(const struct vm *vm, struct cursor *stream)
{
	enum { FIRST_HIGH_BYTE = 192, BITS_A_BYTE = 6 };
	uint32_t excluded = vm->version >= JDK_NO_ZERO_BYTES, sum = 0;

	for (unsigned i = 0; i < VM_MAX_NUMBER_SIZE; i++) {
		uint32_t byte = cursor_u8(stream);

		sum += (byte - excluded) << (i * BITS_A_BYTE);
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}

static bool type_is_wanted(const char *type)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		if (text_equal(sources[i].type, type))
			return true;
	}
	return false;
}

static void row_take(uint64_t *values, const char *type, const char *field, uint64_t value)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		if (text_equal(sources[i].field, field) && text_equal(sources[i].type, type))
			values[i] = value;
	}
}

static void fields_read(struct look *look, const uint64_t *table, uint64_t *values)
{
	uint64_t row = table[FIELDS], last_name = 0;
	char type[MAX_NAME], field[MAX_NAME];
	bool is_wanted = false;

	for (size_t i = 0; i < MAX_ROWS; i++, row += table[FIELD_STRIDE]) {
		uint64_t name = look_u64(look, row + table[FIELD_TYPE]);

		if (!name)
			return;
		if (name != last_name) {
			vm_read_text(look, last_name = name, type, sizeof(type));
			is_wanted = type_is_wanted(type);
		}
		if (!is_wanted)
			continue;
		bool is_static = look_u32(look, row + table[FIELD_IS_STATIC]);
		uint64_t value =
			look_u64(look, row + table[is_static ? FIELD_ADDRESS : FIELD_OFFSET]);

		vm_read_text(look, look_u64(look, row + table[FIELD_NAME]), field, sizeof(field));
		if (*field && (is_static || value < MAX_OFFSET))
			row_take(values, type, field, value);
	}
}

static void sizes_read(struct look *look, const uint64_t *table, uint64_t *values)
{
	uint64_t row = table[TYPES], name;
	char type[MAX_NAME];

	for (size_t i = 0; i < MAX_ROWS && (name = look_u64(look, row + table[TYPE_NAME]));
	     i++, row += table[TYPE_STRIDE]) {
		uint64_t size = look_u64(look, row + table[TYPE_SIZE]);

		vm_read_text(look, name, type, sizeof(type));
		if (size > 0 && size < MAX_OFFSET)
			row_take(values, type, "", size);
	}
}

/* Gives the first source that the release should have and lacks, or NULL. */
static const struct source *facts_take(struct vm *vm, const uint64_t *values)
{
	const struct source *missing = NULL;

	for (const struct source *source = sources; source < sources + COUNT_OF(sources);
	     source++) {
		if (vm->version < source->first || (source->last && vm->version > source->last))
			continue;
		if (values[source - sources] != NO_FACT)
			vm->facts[source->fact] = values[source - sources];
		else if (!missing)
			missing = source;
	}
	return missing;
}

static enum vm_state facts_load(struct vm *vm, struct look *look)
{
	uint64_t table[VM_EXPORT_COUNT], values[COUNT_OF(sources)];
	char release[MAX_NAME];

	for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
		table[i] = look_u64(look, vm->exports[i]);
	memset(values, 0xff, sizeof(values));
	memset(vm->facts, 0, sizeof(vm->facts));
	if (table[FIELD_STRIDE] && table[TYPE_STRIDE]) {
		fields_read(look, table, values);
		sizes_read(look, table, values);
	}
	facts_take(vm, values);
	/* The tables are filled in as the library is loaded, and the call stub is made after that.
	 */
	if (!vm->facts[VM_CALL_STUB_RETURN] || !vm_u64(vm, look, 0, VM_CALL_STUB_RETURN)) {
		snprintf(vm->problem, sizeof(vm->problem),
			 "the JVM's vmStructs tables cannot be read");
		return vm->facts[VM_CALL_STUB_RETURN] ? VM_STARTING : VM_UNREADABLE;
	}
	vm->version = vm_u32(vm, look, 0, VM_MAJOR_VERSION);
	vm_read_text(look, vm_u64(vm, look, 0, VM_RELEASE), release, sizeof(release));
	if (vm->version <= UINT8_MAX &&
	    memchr(known_versions, (int)vm->version, sizeof(known_versions)) &&
	    !facts_take(vm, values))
		return VM_READY;
	snprintf(vm->problem, sizeof(vm->problem),
		 "this JVM (HotSpot %s) is not one of JDK 11, 17, 21 and 25, whose layouts are "
		 "known",
		 release);
	return VM_REFUSED;
}

static bool heaps_load(struct vm *vm, struct look *look)
{
	enum { MIN_SHIFT = 4, MAX_SHIFT = 12 };
	uint64_t array = vm_u64(vm, look, 0, VM_CODE_HEAPS);
	uint64_t pointers = vm_u64(vm, look, array, ARRAY_DATA);
	size_t count = vm_u32(vm, look, array, ARRAY_LENGTH);

	if (count > VM_MAX_CODE_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t heap = look_u64(look, pointers + i * sizeof(uint64_t));
		uint64_t memory = heap + vm->facts[HEAP_MEMORY];
		struct code_heap *read = &vm->heaps[i];

		*read = (struct code_heap){
			.start = vm_u64(vm, look, memory, SPACE_LOW),
			.end = vm_u64(vm, look, memory, SPACE_HIGH),
			.segment_map =
				vm_u64(vm, look, heap + vm->facts[HEAP_SEGMENT_MAP], SPACE_LOW),
			.segment_shift = vm_u32(vm, look, heap, HEAP_SEGMENT_SHIFT),
		};
		if (read->start >= read->end || read->segment_shift < MIN_SHIFT ||
		    read->segment_shift > MAX_SHIFT)
			return false;
	}
	vm->heap_count = count;
	return count > 0;
}

enum vm_state vm_load(struct vm *vm, struct look *look)
{
	if (look->arch->elf_machine != EM_X86_64) {
		snprintf(vm->problem, sizeof(vm->problem), "Java frames are read only on x86-64");
		return VM_REFUSED;
	}
	if (!vm->has_facts) {
		if (vm->facts[VM_CALL_STUB_RETURN] && !vm_u64(vm, look, 0, VM_CALL_STUB_RETURN))
			return VM_STARTING;
		enum vm_state state = facts_load(vm, look);

		if (state != VM_READY)
			return state;
		vm->has_facts = true;
	}
	vm->call_stub_return = vm_u64(vm, look, 0, VM_CALL_STUB_RETURN);
	if (vm->call_stub_return && heaps_load(vm, look))
		return VM_READY;
	snprintf(vm->problem, sizeof(vm->problem), "the JVM's code cache does not parse");
	return VM_UNREADABLE;
}
