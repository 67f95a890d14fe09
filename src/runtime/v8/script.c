#include "runtime/v8/script.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/text.h"

/* Fields that have no constant, by their distance from one that has. */
enum { LINE_OFFSET_AFTER_NAME = 8, ID_AFTER_LINE_ENDS = 8 };

enum { MAX_SOURCE_UNITS = 30 << 20, MAX_LINES = 2 << 20, MAX_CACHE_SIZE = 12 << 20 };
/* What an entry is taken to cost besides its lines, so that tiny scripts fill the cache too. */
enum { ENTRY_COST = 1024 };

uint64_t v8_script_key(const struct v8_heap *heap, uint64_t script)
{
	uint64_t id = v8_field(heap, script, heap->layout->script.line_ends + ID_AFTER_LINE_ENDS);

	return hash_word(hash_word(hash_seed(), script), id);
}

/* A module is named by its URL. */
static void url_to_path(char *text)
{
	const char *from = text_after(text, "file:///");

	if (!from)
		return;
	for (from--; *from; text++) {
		bool is_escape =
			from[0] == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);
		long byte = is_escape ? strtol((char[]){ from[1], from[2], '\0' }, NULL, 16) : 0;

		*text = (char)(byte ?: *from);
		from += byte ? 3 : 1;
	}
	*text = '\0';
}

void v8_script_file(const struct v8_heap *heap, uint64_t script, char *file, size_t size)
{
	uint64_t name = v8_field(heap, script, heap->layout->script.name);

	if (v8_string_length(heap, name) <= 0)
		name = v8_field(heap, script, heap->layout->script.url);
	v8_string_to_utf8(heap, name, file, size);
	url_to_path(file);
}

/* As ECMAScript counts them. A source that is too large is given no lines. */
static bool lines_find(const struct v8_heap *heap, uint64_t source, struct v8_lines *lines)
{
	enum { PART = 4096, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
	int64_t length = v8_string_length(heap, source);
	uint16_t units[PART + 1];

	if (length < 0 || length > MAX_SOURCE_UNITS)
		return length > 0;
	for (uint32_t start = 0; start < length; start += PART) {
		uint32_t count = (uint32_t)MIN(length - start, PART + 1);

		if (!v8_string_read(heap, source, start, count, units))
			return false;
		for (uint32_t i = 0; i < MIN(count, PART); i++) {
			uint16_t unit = units[i];

			if (LIKELY(unit > '\r' && unit < LINE_SEPARATOR))
				continue;
			if ((unit == '\n' || unit == LINE_SEPARATOR ||
			     unit == PARAGRAPH_SEPARATOR ||
			     (unit == '\r' && (i + 1 == count || units[i + 1] != '\n'))) &&
			    error_discard(vector_push(&lines->ends, start + i)))
				return false;
		}
		if (lines->ends.count > MAX_LINES)
			return true;
	}
	return !error_discard(vector_push(&lines->ends, (uint32_t)length));
}

static uint32_t line_at(const struct v8_lines *lines, uint32_t position)
{
	size_t low = 0, high = lines->ends.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines->ends.items[middle] < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < lines->ends.count ? (uint32_t)low + 1 : 0;
}

void v8_scripts_clear(struct v8_scripts *scripts)
{
	vector_each(lines, &scripts->lines)
		vector_free(&lines->ends);
	vector_free(&scripts->lines);
	id_map_free(&scripts->by_key);
	scripts->by_key = (struct id_map){ 0 };
	scripts->size = 0;
}

/* With the lock held. It takes the lines, unless it gives false. */
static bool lines_keep(struct v8_scripts *scripts, uint64_t key, const struct v8_lines *lines)
{
	size_t size = ENTRY_COST + lines->ends.count * sizeof(uint32_t);

	if (scripts->size + size > MAX_CACHE_SIZE)
		v8_scripts_clear(scripts);
	if (error_discard(vector_reserve(&scripts->lines, scripts->lines.count + 1)) ||
	    error_discard(id_map_set(&scripts->by_key, key, (uint32_t)scripts->lines.count)))
		return false;
	scripts->lines.items[scripts->lines.count++] = *lines;
	scripts->size += size;
	return true;
}

static uint32_t line_in_source(struct v8_scripts *scripts, const struct v8_heap *heap,
			       uint64_t script, uint32_t position)
{
	uint64_t key = v8_script_key(heap, script);
	struct v8_lines lines = { 0 };

	pthread_mutex_lock(&scripts->lock);
	uint32_t index = id_map_get(&scripts->by_key, key);
	uint32_t line = index == NO_ID ? 0 : line_at(&scripts->lines.items[index], position);
	pthread_mutex_unlock(&scripts->lock);
	if (index != NO_ID)
		return line;

	bool is_kept = false;
	if (lines_find(heap, v8_field(heap, script, heap->layout->script.source), &lines)) {
		line = line_at(&lines, position);
		pthread_mutex_lock(&scripts->lock);
		is_kept = lines_keep(scripts, key, &lines);
		pthread_mutex_unlock(&scripts->lock);
	}
	if (!is_kept)
		vector_free(&lines.ends);
	return line;
}

uint32_t v8_script_line(struct v8_scripts *scripts, const struct v8_heap *heap, uint64_t script,
			uint32_t position)
{
	int64_t line = line_in_source(scripts, heap, script, position);
	int64_t lines_before =
		v8_smi(v8_field(heap, script, heap->layout->script.name + LINE_OFFSET_AFTER_NAME));

	return line ? (uint32_t)MAX(line + lines_before, 0) : 0;
}
