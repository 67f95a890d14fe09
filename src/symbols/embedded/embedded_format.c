#include "symbols/embedded/embedded_format.h"

#include <endian.h>
#include <zlib.h>

enum { VERSION = 1, REASON_MASK = 0x1f, IS_DUMPED = 0x20, HAS_TIMES = 0x40, IS_INHERITED = 0x80 };

/* The optional parts that follow an object's names. */
enum { PART_JIT = 1, PART_DISTINCTIONS = 2 };

static void write_counted(struct output *output, const void *data, size_t size)
{
	output_uleb(output, size);
	output_bytes(output, data, size);
}

static void write_name(const struct embedded_name *name, uint64_t previous_start,
		       struct output *output)
{
	const struct jit_code *code = &name->code;
	bool has_times = code->by != TIME_UNKNOWN;
	uint64_t step = code->start - previous_start;

	output_uleb(output, name->gap | (name->is_dumped ? IS_DUMPED : 0) |
				    (has_times ? HAS_TIMES : 0) |
				    (name->is_inherited ? IS_INHERITED : 0));
	output_uleb(output, step << 1 ^ -(step >> 63));
	output_uleb(output, code->size);
	if (has_times) {
		output_uleb(output, code->after);
		output_uleb(output, code->by - code->after);
	}
	output_bytes(output, code->name, strlen(code->name) + 1);
}

/* Each line's file is "" if it is that of the line before. */
static void write_jit_lines(const struct embedded_object *object, struct output *output)
{
	const char *file = "";

	output_uleb(output, object->has_cycle_times);
	vector_each(name, &object->names) {
		struct jit_lines lines = name->code.lines;

		if (lines.count == 0)
			continue;
		output_uleb(output, lines.count);
		output_uleb(output, (uint64_t)(name - object->names.items));
		for (const struct jit_line *line = lines.items; line < lines.items + lines.count;
		     line++) {
			output_uleb(output, line->offset);
			output_uleb(output, *line->file ? line->number : 0);
			if (strcmp(line->file, file) != 0)
				output_text(output, line->file);
			output_char(output, '\0');
			file = *line->file ? line->file : file;
		}
	}
	output_uleb(output, 0);
}

static void write_jit_part(const struct embedded_object *object, struct output *output)
{
	AUTO_OUTPUT struct output part = { 0 };
	bool is_needed = object->has_cycle_times;

	vector_each(name, &object->names)
		is_needed |= name->code.lines.count > 0;
	if (!is_needed)
		return;
	write_jit_lines(object, &part);
	if (error_discard(output_flush(&part)))
		return;
	output_uleb(output, PART_JIT);
	write_counted(output, part.data, part.size);
}

static void write_distinctions_part(const struct embedded_object *object, struct output *output)
{
	AUTO_OUTPUT struct output part = { 0 };

	vector_each(name, &object->names) {
		const char *folded = name->folded ? name->folded : "";

		if (!name->is_overloaded && !name->folded)
			continue;
		output_uleb(&part,
			    (uint64_t)(name - object->names.items) << 1 | name->is_overloaded);
		output_bytes(&part, folded, strlen(folded) + 1);
	}
	if (error_discard(output_flush(&part)) || part.size == 0)
		return;
	output_uleb(output, PART_DISTINCTIONS);
	write_counted(output, part.data, part.size);
}

static void write_object(const struct embedded_object *object, struct output *output)
{
	uint64_t previous_start = 0;

	write_counted(output, object->key.data, object->key.size);
	output_uleb(output, object->since);
	write_counted(output, object->build_id.bytes, object->build_id.size);
	output_uleb(output, object->fingerprint.size);
	output_uleb(output, object->fingerprint.checksum);
	output_uleb(output, object->absence);
	output_uleb(output, object->runtime);
	output_uleb(output, object->names.count);
	vector_each(name, &object->names) {
		write_name(name, previous_start, output);
		previous_start = name->code.start;
	}
	write_jit_part(object, output);
	write_distinctions_part(object, output);
}

struct error *embedded_names_write(const struct embedded_object *objects, size_t count,
				   struct output *output)
{
	AUTO_OUTPUT struct output whole = { 0 };
	AUTO_OUTPUT struct output one = { 0 };

	output_uleb(&whole, VERSION);
	for (size_t i = 0; i < count; i++) {
		one.size = 0;
		write_object(&objects[i], &one);
		write_counted(&whole, one.data, one.size);
	}
	TRY(output_flush(&one));
	TRY(output_flush(&whole));
	output_bytes(output, whole.data, whole.size);
	output_u32(output, htole32((uint32_t)crc32_z(0, (const uint8_t *)whole.data, whole.size)));
	return NULL;
}

/* A reason that a later version has added still means that there is no name. */
static enum unresolved_reason reason_from(uint64_t number)
{
	return number < NAME_GAP_COUNT ? (enum unresolved_reason)number : NAME_NO_SYMBOL;
}

static struct embedded_name read_name(struct cursor *input, uint64_t previous_start)
{
	uint64_t head = cursor_uleb(input), step = cursor_uleb(input);
	struct embedded_name name = { .gap = reason_from(head & REASON_MASK),
				      .is_dumped = head & IS_DUMPED,
				      .is_inherited = head & IS_INHERITED,
				      .code.by = TIME_UNKNOWN };

	name.code.start = previous_start + (step >> 1 ^ -(step & 1));
	name.code.size = cursor_uleb(input);
	if (head & HAS_TIMES) {
		name.code.after = cursor_uleb(input);
		name.code.by = name.code.after + cursor_uleb(input);
	}
	name.code.name = cursor_text(input);
	return name;
}

static struct error *damaged(void)
{
	return error_new(ERROR_DAMAGED, "the names that the recording keeps are damaged");
}

static struct error *read_jit_lines(struct cursor *input, struct embedded_object *object,
				    struct arena *arena)
{
	const char *file = "";

	object->has_cycle_times = cursor_uleb(input);
	for (uint64_t count; (count = cursor_uleb(input)) > 0 && !input->failed;) {
		uint64_t index = cursor_uleb(input);

		if (index >= object->names.count || count > cursor_left(input))
			return damaged();

		struct jit_line *lines = arena_allocate(arena, count, sizeof(*lines));

		TRY_ALLOCATE(lines);
		for (struct jit_line *line = lines; line < lines + count; line++) {
			line->offset = (uint32_t)cursor_uleb(input);
			line->number = (uint32_t)cursor_uleb(input);
			line->file = cursor_text(input);
			line->file = file = *line->file ? line->file : file;
		}
		object->names.items[index].code.lines = (struct jit_lines){ lines, count };
	}
	return input->failed ? damaged() : NULL;
}

static struct error *read_distinctions(struct cursor *input, struct embedded_object *object)
{
	while (cursor_left(input) > 0) {
		uint64_t head = cursor_uleb(input);
		const char *folded = cursor_text(input);

		if (input->failed || head >> 1 >= object->names.count)
			return damaged();
		object->names.items[head >> 1].is_overloaded = head & 1;
		object->names.items[head >> 1].folded = *folded ? folded : NULL;
	}
	return NULL;
}

/* A part that this version does not know is passed over. */
static struct error *read_object(struct cursor input, struct embedded_object *object,
				 struct arena *arena)
{
	object->key.size = cursor_uleb(&input);
	object->key.data = cursor_take(&input, object->key.size);
	object->since = cursor_uleb(&input);

	struct cursor id = cursor_part(&input, cursor_uleb(&input));

	object->build_id.size = (uint8_t)MIN(cursor_left(&id), sizeof(object->build_id.bytes));
	cursor_copy(&id, object->build_id.bytes, object->build_id.size);
	object->fingerprint.size = cursor_uleb(&input);
	object->fingerprint.checksum = (uint32_t)cursor_uleb(&input);
	object->absence = reason_from(cursor_uleb(&input));
	object->runtime = (uint32_t)cursor_uleb(&input);
	for (uint64_t left = cursor_uleb(&input), start = 0; left > 0 && !input.failed; left--) {
		TRY(vector_push(&object->names, read_name(&input, start)));
		start = vector_last(&object->names)->code.start;
	}
	while (!input.failed && cursor_left(&input) > 0) {
		uint64_t kind = cursor_uleb(&input);
		struct cursor part = cursor_part(&input, cursor_uleb(&input));

		if (kind == PART_JIT)
			TRY(read_jit_lines(&part, object, arena));
		else if (kind == PART_DISTINCTIONS)
			TRY(read_distinctions(&part, object));
	}
	return input.failed ? damaged() : NULL;
}

static struct error *add_object(struct embedded_names *embedded, struct cursor input)
{
	uint32_t key;

	TRY(vector_extend(&embedded->objects, embedded->objects.count + 1));

	struct embedded_object *object = vector_last(&embedded->objects);

	TRY(read_object(input, object, &embedded->lines));
	TRY(interner_add(&embedded->keys, object->key.data, object->key.size, &key));
	if (key == embedded->last_by_key.count)
		TRY(vector_push(&embedded->last_by_key, NO_ID));
	object->earlier = embedded->last_by_key.items[key];
	embedded->last_by_key.items[key] = (uint32_t)embedded->objects.count - 1;
	return NULL;
}

struct error *embedded_names_read(struct bytes bytes, struct embedded_names *embedded)
{
	struct cursor whole = cursor_over(bytes.data, bytes.size);
	struct cursor input = cursor_part(&whole, bytes.size - sizeof(uint32_t));

	if (le32toh(cursor_u32(&whole)) != crc32_z(0, input.at, cursor_left(&input)) ||
	    whole.failed)
		return damaged();
	if (cursor_uleb(&input) != VERSION)
		return error_new(
			ERROR_UNSUPPORTED,
			"the names that the recording keeps are from a later version of tacho");
	while (cursor_left(&input) > 0)
		TRY(add_object(embedded, cursor_part(&input, cursor_uleb(&input))));
	return NULL;
}

const struct embedded_object *embedded_names_find(const struct embedded_names *embedded,
						  struct bytes key, uint64_t time)
{
	uint32_t id = interner_find(&embedded->keys, key.data, key.size);

	if (id == NO_ID)
		return NULL;

	const struct embedded_object *best = NULL;

	for (uint32_t at = embedded->last_by_key.items[id]; at != NO_ID;
	     at = embedded->objects.items[at].earlier)
		if (!best ||
		    version_is_nearer(embedded->objects.items[at].since, best->since, time))
			best = &embedded->objects.items[at];
	return best;
}

void embedded_names_free(struct embedded_names *embedded)
{
	vector_each(object, &embedded->objects)
		vector_free(&object->names);
	vector_free(&embedded->objects);
	vector_free(&embedded->last_by_key);
	interner_free(&embedded->keys);
	arena_free(&embedded->lines);
}
