#include "wire/tracing.h"

static struct bytes take_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *data = cursor_take(cursor, size);

	return (struct bytes){ data, data ? size : 0 };
}

struct tracing_walk tracing_walk_begin(struct bytes data)
{
	static const char magic[] = "\x17\x08\x44tracing";
	struct tracing_walk walk = { .cursor = cursor_over(data.data, data.size) };
	struct cursor *cursor = &walk.cursor;
	const void *start = cursor_take(cursor, sizeof(magic) - 1);

	if (start && memcmp(start, magic, sizeof(magic) - 1) != 0)
		cursor_fail(cursor);
	cursor_text(cursor); /* the version */
	cursor->swapped = walk.big_endian = cursor_u8(cursor);
	walk.long_size = cursor_u8(cursor);
	walk.page_size = cursor_u32(cursor);
	cursor_text(cursor);
	cursor_take(cursor, cursor_u64(cursor)); /* header_page */
	cursor_text(cursor);
	cursor_take(cursor, cursor_u64(cursor)); /* header_event */
	walk.system = "ftrace";
	walk.in_ftrace = true;
	walk.formats_left = cursor_u32(cursor);
	return walk;
}

/* The rest of the line that begins with the label, if the cursor is at such a line. */
static struct bytes take_line(struct cursor *cursor, const char *label)
{
	const void *start = cursor_take(cursor, strlen(label));
	const uint8_t *end = memchr(cursor->at, '\n', cursor_left(cursor));

	if (!start || !end || memcmp(start, label, strlen(label)) != 0)
		return (struct bytes){ cursor->at, 0 };
	struct bytes rest = take_bytes(cursor, (uint64_t)(end - cursor->at));
	cursor_u8(cursor);
	return rest;
}

bool tracing_walk_next(struct tracing_walk *walk, struct tracepoint_format *format)
{
	struct cursor *cursor = &walk->cursor;

	while (!walk->formats_left && !cursor->failed) {
		if (walk->in_ftrace)
			walk->systems_left = cursor_u32(cursor);
		walk->in_ftrace = false;
		if (!walk->systems_left) {
			walk->kallsyms = take_bytes(cursor, cursor_u32(cursor));
			walk->printk_formats = take_bytes(cursor, cursor_u32(cursor));
			return false;
		}
		walk->systems_left--;
		walk->system = cursor_text(cursor);
		walk->formats_left = cursor_u32(cursor);
	}
	walk->formats_left--;
	*format = (struct tracepoint_format){ .system = walk->system };
	format->text = take_bytes(cursor, cursor_u64(cursor));

	struct cursor text = cursor_over(format->text.data, format->text.size);
	format->name = take_line(&text, "name: ");
	struct bytes digits = take_line(&text, "ID: ");
	for (size_t i = 0; i < digits.size; i++)
		format->id = format->id * 10 + (uint8_t)(digits.data[i] - '0');
	return !cursor->failed;
}

bool tracing_find(struct bytes data, uint64_t id, struct tracepoint_format *format)
{
	for (struct tracing_walk walk = tracing_walk_begin(data); tracing_walk_next(&walk, format);)
		if (format->id == id)
			return true;
	return false;
}
