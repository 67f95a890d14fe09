/*
 * Where one build of V8 keeps things. The binary's v8dbg_* constants give most of it, and a row for
 * each known version gives what they leave out. Offsets are bytes from the start of an object.
 */
#pragma once

#include "symbols/object.h"

enum { V8_OPERAND_SCALES = 3, V8_PROBLEM_SIZE = 128 };

struct v8_layout {
	int32_t major, minor;
	bool has_known_translations; /* see translation.h */
	struct {
		int32_t code, bytecode, scope, script, shared;
	} type;
	/* What a frame that is no function's has in place of a context. */
	struct {
		int32_t entry, construct_entry, exit, builtin_exit, internal, construct;
		int32_t fast_construct, regexp, wasm;
	} marker;
	/* From the frame pointer. */
	struct {
		int32_t context, function, bytecode, bytecode_offset;
	} slot;
	struct {
		int32_t bytecode, bytecode_offset;
	} reg;
	struct {
		int32_t scope, script, flags;
	} shared; /* SharedFunctionInfo */
	struct {
		int32_t source, name, line_ends, url;
	} script;
	struct {
		int32_t data, positions;
	} bytecode;
	struct {
		int32_t deopt_data, positions, flags, size;
		/* If `stream` is -1, the object holds its instructions, from `start` on. */
		int32_t stream, start;
		int32_t relocations; /* 0 if they are in the InstructionStream */
	} code;
	/* Indexes into DeoptimizationData. */
	struct {
		int32_t literals, id, shared, inlinings;
	} deopt;
	int32_t map_type, function_shared, baseline_kind, kind_mask;
	int32_t safepoint_count; /* in the header of Maglev's table */
	int32_t scope_variables; /* the index of the first field that not every ScopeInfo has */
	/* The size of each bytecode, by the scale of its operands; 0 for one that does not exist.
	 */
	uint8_t bytecode_sizes[V8_OPERAND_SCALES][256];
};

/* If it gives false, `problem` says why. */
bool v8_layout_load(struct v8_layout *layout, struct object *object, char problem[V8_PROBLEM_SIZE]);
