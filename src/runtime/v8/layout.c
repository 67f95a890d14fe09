#include "runtime/v8/layout.h"

#include <elf.h>
#include <stdio.h>

#include "base/text.h"

/* What the constants of each version lack. */
static const struct v8_layout versions[] = {
	{ 10, 2, .script.url = 104, .marker = { .fast_construct = -1, .regexp = -1 },
	  .bytecode.positions = 32,
	  .code = { .deopt_data = 16, .positions = 24, .stream = -1, .relocations = 8 },
	  .deopt = { .literals = 2, .id = 5, .shared = 6, .inlinings = 7 } },
	{ 11, 3, .script.url = 112, .marker.fast_construct = -1, .bytecode.positions = 32,
	  .code = { .stream = 32, .start = 40, .flags = 48, .size = 56, .relocations = 8 } },
	{ 12, 4, .script.url = 112, .bytecode.positions = 24,
	  .code = { .deopt_data = 8, .positions = 16 } },
	{ 13, 6, .script.url = 112, .has_known_translations = true, .safepoint_count = 4,
	  .bytecode.positions = 24, .code = { .deopt_data = 8, .positions = 16 } },
};

#define AT(member) offsetof(struct v8_layout, member)

/* A name goes on with the field's type, which changes between versions. None of these is 0. */
static const struct constant {
	const char *prefix;
	size_t offset;
} constants[] = {
	{ "type_Code__", AT(type.code) },
	{ "type_BytecodeArray__", AT(type.bytecode) },
	{ "type_ScopeInfo__", AT(type.scope) },
	{ "type_Script__", AT(type.script) },
	{ "type_SharedFunctionInfo__", AT(type.shared) },
	{ "frametype_EntryFrame", AT(marker.entry) },
	{ "frametype_ConstructEntryFrame", AT(marker.construct_entry) },
	{ "frametype_ExitFrame", AT(marker.exit) },
	{ "frametype_BuiltinExitFrame", AT(marker.builtin_exit) },
	{ "frametype_InternalFrame", AT(marker.internal) },
	{ "frametype_ConstructFrame", AT(marker.construct) },
	{ "frametype_FastConstructFrame", AT(marker.fast_construct) },
	{ "frametype_IrregexpFrame", AT(marker.regexp) },
	{ "frametype_WasmFrame", AT(marker.wasm) },
	{ "off_fp_context", AT(slot.context) },
	{ "off_fp_function", AT(slot.function) },
	{ "off_fp_bytecode_array", AT(slot.bytecode) },
	{ "off_fp_bytecode_offset", AT(slot.bytecode_offset) },
	{ "InterpreterBytecodeArrayRegister", AT(reg.bytecode) },
	{ "InterpreterBytecodeOffsetRegister", AT(reg.bytecode_offset) },
	{ "class_SharedFunctionInfo__name_or_scope_info__", AT(shared.scope) },
	{ "class_SharedFunctionInfo__script_", AT(shared.script) },
	{ "class_SharedFunctionInfo__flags__", AT(shared.flags) },
	{ "class_Script__source__", AT(script.source) },
	{ "class_Script__name__", AT(script.name) },
	{ "class_Script__line_ends__", AT(script.line_ends) },
	{ "class_BytecodeArray__data__", AT(bytecode.data) },
	{ "class_Code__deoptimization_data__", AT(code.deopt_data) },
	{ "class_Code__source_position_table__", AT(code.positions) },
	{ "class_Code__instruction_stream__", AT(code.stream) },
	{ "class_Code__instruction_start__", AT(code.start) },
	{ "class_Code__flags__", AT(code.flags) },
	{ "class_Code__instruction_size__", AT(code.size) },
	{ "DeoptimizationDataLiteralArrayIndex", AT(deopt.literals) },
	{ "DeoptimizationDataOptimizationIdIndex", AT(deopt.id) },
	{ "DeoptimizationDataSharedFunctionInfoIndex", AT(deopt.shared) },
	{ "DeoptimizationDataWrappedSharedFunctionInfoIndex", AT(deopt.shared) },
	{ "DeoptimizationDataInliningPositionsIndex", AT(deopt.inlinings) },
	{ "class_Map__instance_type__", AT(map_type) },
	{ "class_JSFunction__shared__", AT(function_shared) },
	{ "CodeKindBaseline", AT(baseline_kind) },
	{ "CodeKindFieldMask", AT(kind_mask) },
	{ "scopeinfo_idx_first_vars", AT(scope_variables) },
};

#define CONSTANT_PREFIX "v8dbg_"

static struct bytes bytes_at(struct object *object, uint64_t address, size_t size)
{
	uint64_t offset;

	return object_offset_of(object, address, &offset) ? object_code(object, offset, size) :
							    (struct bytes){ 0 };
}

static int32_t int_at(struct object *object, uint64_t address)
{
	int32_t value = 0;
	struct bytes bytes = bytes_at(object, address, sizeof(value));

	if (bytes.size == sizeof(value))
		memcpy(&value, bytes.data, sizeof(value));
	return value;
}

static int32_t int_named(struct object *object, const char *name)
{
	uint64_t address;

	return object_find_export(object, name, &address) ? int_at(object, address) : 0;
}

static bool constant_visit(void *context, const char *name, uint64_t address, UNUSED uint64_t size)
{
	uint64_t *addresses = context;

	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		if (text_after(name + strlen(CONSTANT_PREFIX), constants[i].prefix))
			addresses[i] = address;
	}
	return true;
}

/* Gives the name of one that is missing or out of range, or NULL. */
static const char *constants_load(struct v8_layout *layout, struct object *object)
{
	enum { MAX_CONSTANT = 4096 };
	uint64_t addresses[COUNT_OF(constants)] = { 0 };

	object_each_export(object, CONSTANT_PREFIX, constant_visit, addresses);
	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		if (addresses[i])
			*(int32_t *)((char *)layout + constants[i].offset) =
				int_at(object, addresses[i]);
	}
	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		int32_t value = *(int32_t *)((char *)layout + constants[i].offset);

		if (value == 0 || value < -MAX_CONSTANT || value > MAX_CONSTANT)
			return constants[i].prefix;
	}
	return NULL;
}

/*
 * Not every build exports the table of sizes. Each of its rows begins with the four prefixes and
 * the seven breakpoints, whose operands cover every shape and so do not change.
 */
static const uint8_t row_starts[V8_OPERAND_SCALES][11] = {
	{ 1, 1, 1, 1, 1, 2, 3, 4, 5, 5, 6 },
	{ 1, 1, 1, 1, 1, 3, 5, 7, 9, 7, 9 },
	{ 1, 1, 1, 1, 1, 5, 9, 13, 17, 11, 15 },
};

static bool bytecode_sizes_take(struct v8_layout *layout, struct bytes table)
{
	const size_t known = sizeof(row_starts[0]), widest = sizeof(layout->bytecode_sizes[0]);

	if (!table.data || table.size < sizeof(layout->bytecode_sizes))
		return false;
	const uint8_t *second = memmem(table.data, widest + known, row_starts[1], known);
	size_t count = second ? (size_t)(second - table.data) : 0;

	if (memcmp(table.data + 2 * count, row_starts[2], known) != 0)
		return false;
	for (size_t row = 0; row < V8_OPERAND_SCALES; row++)
		memcpy(layout->bytecode_sizes[row], table.data + row * count, count);
	return true;
}

/* The search goes back from the end of the read-only data, which comes before the unwind tables. */
static void bytecode_sizes_load(struct v8_layout *layout, struct object *object)
{
	enum { PART = 16 << 10, MAX_DATA_SIZE = 128 << 20 };
	const size_t known = sizeof(row_starts[0]), size = sizeof(layout->bytecode_sizes);
	uint64_t address, end;

	if (object_find_export(object, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
			       &address)) {
		bytecode_sizes_take(layout, bytes_at(object, address, size));
		return;
	}
	end = object_unwind_data(object).eh_frame_hdr.address;
	for (address = end - PART; address < end && end - address < MAX_DATA_SIZE;
	     address -= PART) {
		struct bytes part = bytes_at(object, address, PART + known);
		const uint8_t *found =
			part.size ? memmem(part.data, part.size, row_starts[0], known) : NULL;

		if (found &&
		    bytecode_sizes_take(
			    layout,
			    bytes_at(object, address + (uint64_t)(found - part.data), size)))
			return;
	}
}

bool v8_layout_load(struct v8_layout *layout, struct object *object, char problem[V8_PROBLEM_SIZE])
{
	enum { UNCOMPRESSED_SMI_SHIFT = 31 };
	int32_t major = int_named(object, "_ZN2v88internal7Version6major_E");
	int32_t minor = int_named(object, "_ZN2v88internal7Version6minor_E");
	const struct v8_layout *version = NULL;
	const char *missing;

	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		if (versions[i].major == major && versions[i].minor == minor)
			version = &versions[i];
	}
	if (!version) {
		snprintf(problem, V8_PROBLEM_SIZE,
			 "V8 %d.%d is not known; those of Node 18, 20, 22 and 24 are", major,
			 minor);
		return false;
	}
	*layout = *version;
	if (object_unwind_data(object).machine != EM_X86_64) {
		snprintf(problem, V8_PROBLEM_SIZE, "V8's frames are known only on x86-64");
	} else if (int_named(object, CONSTANT_PREFIX "SmiShiftSize") != UNCOMPRESSED_SMI_SHIFT) {
		snprintf(problem, V8_PROBLEM_SIZE, "this build of V8 compresses pointers");
	} else if ((missing = constants_load(layout, object))) {
		snprintf(problem, V8_PROBLEM_SIZE, "this build of V8 has no usable %s%s",
			 CONSTANT_PREFIX, missing);
	} else {
		bytecode_sizes_load(layout, object);
		return true;
	}
	return false;
}
