#include "runtime/hotspot/scope.h"

static uint64_t extent_size(struct extent extent)
{
	return extent.end > extent.start ? MIN(extent.end - extent.start, UINT32_MAX) : 0;
}

struct pc_desc pc_desc_find(struct jvm_look *jvm, const struct blob *nmethod, uint64_t address)
{
	const struct vm *vm = jvm->vm;
	uint64_t rows = nmethod->pc_descs.start, stride = vm->facts[PC_DESC_SIZEOF];
	uint64_t count = extent_size(nmethod->pc_descs) / stride, low = 0, high = count;
	int64_t wanted = (int64_t)(address - nmethod->code);

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if ((int32_t)vm_u32(vm, jvm->look, rows + middle * stride, PC_DESC_PC) < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count)
		return (struct pc_desc){ 0 };
	return (struct pc_desc){
		nmethod->code + vm_u32(vm, jvm->look, rows + low * stride, PC_DESC_PC),
		vm_u32(vm, jvm->look, rows + low * stride, PC_DESC_SCOPE),
	};
}

/* A scope is three numbers: its caller's scope, and its method's and bytecode's index plus 1. */
size_t scopes_read(struct jvm_look *jvm, const struct blob *nmethod, uint32_t scope,
		   struct java_frame *frames)
{
	uint64_t method_count = extent_size(nmethod->metadata) / sizeof(uint64_t);

	for (size_t count = 0; count < MAX_SCOPES && scope < extent_size(nmethod->scopes);) {
		uint8_t bytes[3 * VM_MAX_NUMBER_SIZE];
		size_t size = MIN(extent_size(nmethod->scopes) - scope, sizeof(bytes));
		struct cursor stream = cursor_over(bytes, size);
		struct method method;

		if (!look_read(jvm->look, nmethod->scopes.start + scope, bytes, size))
			return 0;
		uint32_t caller = vm_number(jvm->vm, &stream);
		uint32_t method_index = vm_number(jvm->vm, &stream) - 1;
		uint32_t place = vm_number(jvm->vm, &stream);
		uint64_t slot = nmethod->metadata.start + method_index * sizeof(uint64_t);

		if (stream.failed || caller >= scope || method_index >= method_count ||
		    !method_find(jvm, look_u64(jvm->look, slot), &method))
			return 0;
		/* A place of 0 is the method's entry, before its first bytecode. */
		frames[count++] = method_frame(jvm, &method, place ? place - 1 : 0);
		if (caller == 0)
			return count;
		scope = caller;
	}
	return 0;
}
