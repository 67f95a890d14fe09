/* One JVM's layouts and roots, from the vmStructs tables that it keeps for debuggers. */
#pragma once

#include "runtime/look.h"
#include "symbols/object.h"

/* Each is a field's offset, a static field's address or a type's size. */
enum vm_fact {
	VM_RELEASE,
	VM_MAJOR_VERSION,
	VM_CALL_STUB_RETURN,
	VM_CODE_HEAPS,
	VM_JAVA_HEAP,
	JAVA_HEAP_COLLECTIONS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_SEGMENT_MAP,
	HEAP_SEGMENT_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOCK_SIZEOF,
	BLOCK_IS_USED,
	BLOB_NAME,
	BLOB_SIZE,
	BLOB_CODE,
	BLOB_FRAME_SIZE,
	BLOB_FRAME_COMPLETE,
	NMETHOD_METHOD,
	NMETHOD_COMPILE_ID,
	NMETHOD_VERIFIED_ENTRY,
	NMETHOD_STUBS,
	NMETHOD_DEOPT_HANDLER,
	NMETHOD_DEOPT_MH_HANDLER,
	NMETHOD_ORIGINAL_PC,
	NMETHOD_PC_DESCS,
	NMETHOD_SCOPES,
	NMETHOD_METADATA,
	NMETHOD_DEPENDENCIES,
	NMETHOD_IMMUTABLE_DATA,
	NMETHOD_IMMUTABLE_SIZE,
	NMETHOD_MUTABLE_DATA,
	NMETHOD_MUTABLE_SIZE,
	PC_DESC_SIZEOF,
	PC_DESC_PC,
	PC_DESC_SCOPE,
	METHOD_CONST_METHOD,
	CONST_METHOD_SIZEOF,
	CONST_METHOD_POOL,
	CONST_METHOD_WORDS,
	CONST_METHOD_FLAGS,
	CONST_METHOD_CODE_SIZE,
	CONST_METHOD_NAME,
	POOL_SIZEOF,
	POOL_LENGTH,
	POOL_HOLDER,
	POOL_SOURCE_FILE,
	CLASS_SOURCE_FILE,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_BODY,
	VM_FACT_COUNT,
};

enum { VM_EXPORT_COUNT = 11, VM_MAX_CODE_HEAPS = 8 };

/* The first releases that write numbers with no zero byte, and keep debug data out of the code. */
enum { JDK_NO_ZERO_BYTES = 20, JDK_SPLIT_NMETHOD = 25 };

struct code_heap {
	uint64_t start, end; /* all that is reserved */
	uint64_t segment_map;
	unsigned segment_shift;
};

/* It does not change once vm_load() has given VM_READY. */
struct vm {
	uint64_t exports[VM_EXPORT_COUNT];
	bool has_facts;
	uint64_t facts[VM_FACT_COUNT];
	unsigned version;
	uint64_t call_stub_return; /* where Java code returns to the native code that called it */
	struct code_heap heaps[VM_MAX_CODE_HEAPS];
	size_t heap_count;
	char problem[200];
};

enum vm_state {
	VM_UNREADABLE, /* as it also is while the library is being loaded; `problem` is set */
	VM_STARTING,
	VM_READY,
	VM_REFUSED, /* for good; `problem` is set */
};

/* `vm` starts as all zeros. */
void vm_find_exports(struct vm *vm, struct object *object, uint64_t bias);
/* Call it again for as long as it gives one of the first two states. */
enum vm_state vm_load(struct vm *vm, struct look *look);

/* Each reads a field of the struct at `base`, and gives 0 if it cannot. */
static inline uint64_t vm_u64(const struct vm *vm, struct look *look, uint64_t base,
			      enum vm_fact field)
{
	return look_u64(look, base + vm->facts[field]);
}

static inline uint32_t vm_u32(const struct vm *vm, struct look *look, uint64_t base,
			      enum vm_fact field)
{
	return look_u32(look, base + vm->facts[field]);
}

static inline uint16_t vm_u16(const struct vm *vm, struct look *look, uint64_t base,
			      enum vm_fact field)
{
	uint16_t value;

	return look_read(look, base + vm->facts[field], &value, sizeof(value)) ? value : 0;
}

/* A C string, cut to fit; "" if it cannot be read or is not printable ASCII. */
void vm_read_text(struct look *look, uint64_t address, char *text, size_t size);

enum { VM_MAX_NUMBER_SIZE = 5 };

/* A number in the UNSIGNED5 form of the JVM's compressed streams. */
uint32_t vm_number(const struct vm *vm, struct cursor *stream);
