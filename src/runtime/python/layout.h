/* Where one build of CPython keeps what a stack is read from. Offsets are bytes in a 64-bit build.
 */
#pragma once

#include "runtime/look.h"

#define PYTHON_MIN_MINOR 9
#define PYTHON_MAX_MINOR 14
/* The fields that are read of a frame or a code object all begin below this. */
#define PYTHON_MAX_FIELD 256

struct python_layout {
	uint32_t minor;
	uint32_t first_interpreter, next_interpreter, first_thread, next_thread, thread_id;
	/* From a thread state to its innermost frame. 3.11 and 3.12 go from its C frame. */
	uint32_t current_frame;
	/* 3.10 to 3.12 keep a record on the C stack for each call of the eval loop. */
	uint32_t c_frame, previous_c_frame;
	uint32_t object_type, bytes_size, bytes_data;
	uint32_t string_length, string_state, string_kind_shift, ascii_data, compact_data;
	struct python_frame_layout {
		uint32_t previous, code, position;
		uint32_t entry_mark; /* is_entry in 3.11, and then the owner */
		uint32_t bytecode_copy; /* which of the code's copies a free thread runs, or 0 */
	} frame;
	struct {
		uint32_t name, file, first_line, line_table;
		uint32_t version; /* from 3.12, each code object has a number of its own */
		uint32_t bytecode, bytecode_copies;
	} code;
};

/*
 * For a supported minor version. From 3.13 it reads the offsets that _PyRuntime begins with, and
 * gives false if they are absent or make no sense.
 */
bool python_layout_read(struct look *look, uint32_t minor, uint64_t runtime_state,
			struct python_layout *layout);

/* The start of a frame or a code object, fetched in one read. */
struct python_fields {
	uint8_t bytes[PYTHON_MAX_FIELD + sizeof(uint64_t)];
};

static inline uint64_t field_u64(const struct python_fields *fields, uint32_t offset)
{
	uint64_t value;

	memcpy(&value, fields->bytes + offset, sizeof(value));
	return value;
}

static inline uint32_t field_u32(const struct python_fields *fields, uint32_t offset)
{
	uint32_t value;

	memcpy(&value, fields->bytes + offset, sizeof(value));
	return value;
}
