#include "runtime/python/layout.h"

#define COMMON_LAYOUT                                                           \
	.next_thread = 8, .object_type = 8, .bytes_size = 16, .bytes_data = 32, \
	.string_length = 16, .string_state = 32, .string_kind_shift = 2

/* These hold for every release of a minor version, and for its debug build. */
static const struct python_layout fixed_layouts[] = {
	{ 9, COMMON_LAYOUT, .first_interpreter = 32, .first_thread = 8, .thread_id = 176,
	  .current_frame = 24, .ascii_data = 48, .compact_data = 72, .frame = { 24, 32, 104 },
	  .code = { 112, 104, 40, 120 } },
	{ 10, COMMON_LAYOUT, .first_interpreter = 32, .first_thread = 8, .thread_id = 176,
	  .current_frame = 24, .c_frame = 48, .previous_c_frame = 8, .ascii_data = 48,
	  .compact_data = 72, .frame = { 24, 32, 96 }, .code = { 112, 104, 40, 120 } },
	{ 11, COMMON_LAYOUT, .first_interpreter = 40, .first_thread = 16, .thread_id = 152,
	  .current_frame = 8, .c_frame = 56, .previous_c_frame = 16, .ascii_data = 48,
	  .compact_data = 72, .frame = { 48, 32, 56, 68 }, .code = { 128, 112, 72, 136, 0, 184 } },
	{ 12, COMMON_LAYOUT, .first_interpreter = 40, .first_thread = 72, .thread_id = 136,
	  .current_frame = 0, .c_frame = 56, .previous_c_frame = 8, .ascii_data = 40,
	  .compact_data = 56, .frame = { 8, 0, 56, 70 }, .code = { 128, 112, 68, 136, 92, 192 } },
};

/* Which word of _Py_DebugOffsets has a field, in 3.13 and in 3.14; 0 if none. */
static const struct published_field {
	size_t member;
	uint8_t word[2];
	uint32_t max;
} published_fields[] = {
#define FIELD(member) offsetof(struct python_layout, member)
	{ FIELD(first_interpreter), { 5, 5 }, 1 << 20 },
	{ FIELD(next_interpreter), { 8, 8 }, 1 << 20 },
	{ FIELD(first_thread), { 9, 9 }, 1 << 20 },
	{ FIELD(next_thread), { 21, 24 }, 1 << 20 },
	{ FIELD(current_frame), { 23, 26 }, 1 << 20 },
	{ FIELD(frame.previous), { 29, 32 }, PYTHON_MAX_FIELD },
	{ FIELD(frame.code), { 30, 33 }, PYTHON_MAX_FIELD },
	{ FIELD(frame.position), { 31, 34 }, PYTHON_MAX_FIELD },
	{ FIELD(frame.entry_mark), { 33, 36 }, PYTHON_MAX_FIELD },
	{ FIELD(frame.bytecode_copy), { 0, 38 }, PYTHON_MAX_FIELD },
	{ FIELD(code.file), { 35, 40 }, PYTHON_MAX_FIELD },
	{ FIELD(code.name), { 37, 42 }, PYTHON_MAX_FIELD },
	{ FIELD(code.line_table), { 38, 43 }, PYTHON_MAX_FIELD },
	{ FIELD(code.first_line), { 39, 44 }, PYTHON_MAX_FIELD / 2 },
	{ FIELD(code.bytecode), { 43, 48 }, 1 << 20 },
	{ FIELD(code.bytecode_copies), { 0, 49 }, 1 << 20 },
	{ FIELD(object_type), { 45, 51 }, PYTHON_MAX_FIELD },
	{ FIELD(bytes_size), { 65, 75 }, PYTHON_MAX_FIELD },
	{ FIELD(bytes_data), { 66, 76 }, PYTHON_MAX_FIELD },
	{ FIELD(string_state), { 68, 78 }, PYTHON_MAX_FIELD },
	{ FIELD(string_length), { 69, 79 }, PYTHON_MAX_FIELD },
	{ FIELD(ascii_data), { 70, 80 }, PYTHON_MAX_FIELD },
#undef FIELD
};

static bool published_read(struct look *look, uint64_t runtime_state, struct python_layout *layout)
{
	enum { COOKIE, VERSION, IS_FREE_THREADED, WORDS = 81 };
	uint64_t words[WORDS];

	if (!look_read(look, runtime_state, words, sizeof(words)) ||
	    memcmp(&words[COOKIE], "xdebugpy", sizeof(words[COOKIE])) != 0 ||
	    words[VERSION] >> 16 != (3 << 8 | layout->minor))
		return false;
	for (size_t i = 0; i < COUNT_OF(published_fields); i++) {
		const struct published_field *field = &published_fields[i];
		uint8_t word = field->word[layout->minor - 13];
		uint32_t value = word ? (uint32_t)MIN(words[word], field->max) : 0;

		if (value == field->max)
			return false;
		memcpy((uint8_t *)layout + field->member, &value, sizeof(value));
	}
	/* These are not published. Five counts lie between the first line and the version. */
	layout->code.version = layout->code.first_line + 24;
	layout->compact_data = layout->ascii_data + 16;
	layout->string_kind_shift = layout->minor >= 14 && words[IS_FREE_THREADED] ? 8 : 2;
	return true;
}

bool python_layout_read(struct look *look, uint32_t minor, uint64_t runtime_state,
			struct python_layout *layout)
{
	if (minor - PYTHON_MIN_MINOR < COUNT_OF(fixed_layouts)) {
		*layout = fixed_layouts[minor - PYTHON_MIN_MINOR];
		return true;
	}
	*layout = (struct python_layout){ minor };
	return published_read(look, runtime_state, layout);
}
