/* What the parts of the CPython reader share. */
#pragma once

#include "base/hash.h"
#include "runtime/python/layout.h"
#include "runtime/runtime.h"

/* One process's interpreter. Addresses are the process's own. */
struct python {
	struct runtime runtime;
	struct object *object;
	uint64_t bias;
	/* Begins every key of the readers' caches, so that no other process finds its entries. */
	uint64_t seed;
	uint64_t runtime_state, version_address, eval_start, eval_size;
	struct {
		uint64_t code, string, bytes, function, cell, dict, tuple;
		uint64_t property, class_method, static_method;
	} types;
	uint32_t old_minor; /* before 3.11, which has Py_Version; 0 if it is older than 3.9 */
	_Atomic uint64_t eval_frame_size; /* 0 until one has been seen */
	_Atomic uint32_t failures;
	_Atomic bool has_worked;
};

struct python_frame {
	uint64_t address, code;
	uint64_t position; /* a pointer into the bytecode, or before 3.11 an index */
	uint32_t bytecode_copy;
	/* The native frame of the eval loop that runs it; their number if the walk ended before. */
	uint32_t host;
	uint64_t function; /* from look_function(); 0 for a frame that Python itself hides */
	uint32_t line;
};

enum {
	PYTHON_MAX_CHARACTERS = 4096,
	PYTHON_MAX_LINE_TABLE = 1 << 20,
	PYTHON_CACHE_SIZE = 1 << 14,
};

/* UTF-8, and a NUL. */
struct python_text {
	char bytes[4 * PYTHON_MAX_CHARACTERS + 1];
};

/* A reader's scratch, which serves every process. */
struct python_reader {
	struct python *python;
	struct look *look;
	const struct walk_frame *native;
	size_t native_count;

	struct python_layout layout;
	uint64_t layout_seed; /* of the process that the layout is from */
	/* One more than fits, so that the stack is marked as cut. */
	struct python_frame frames[CHAIN_MAX_USER_FRAMES + 1];
	size_t frame_count;
	struct python_text name, file;
	uint64_t file_address, file_hash; /* of `file`, in this look */
	uint8_t line_table[PYTHON_MAX_LINE_TABLE];

	/* A key is a hash of all that its value depends on. A new entry replaces the old one. */
	struct python_cache_entry {
		uint64_t key, value;
	} cache[PYTHON_CACHE_SIZE];
};

static inline struct python_cache_entry *python_cache_entry(struct python_reader *reader,
							    uint64_t key)
{
	return &reader->cache[(key ^ key >> 32) % PYTHON_CACHE_SIZE];
}

static inline uint64_t python_type_of(struct python_reader *reader, uint64_t object)
{
	return look_u64(reader->look, object + reader->layout.object_type);
}

/* The address of the frame's own instruction. */
static inline uint64_t native_instruction(const struct walk_frame *frame)
{
	return frame->address - frame->is_return;
}

/* Not for the loop's cold part, which has no symbol in a stripped binary. */
static inline bool python_is_eval(const struct python *python, const struct walk_frame *frame)
{
	return native_instruction(frame) - python->eval_start < python->eval_size;
}
