#include "wire/tracepoint.h"

#include <ctype.h>

#include "base/text.h"
#include "wire/tracing.h"

static bool is_word_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static uint32_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	uint64_t number = found ? strtoull(found + strlen(label), NULL, 10) : 0;

	return (uint32_t)MIN(number, UINT32_MAX);
}

/* A dynamic array's format gives only the type of its elements. */
static uint32_t type_size(const char *type, uint32_t long_size)
{
	static const struct {
		const char *part;
		uint32_t size;
	} sizes[] = { { "64", 8 }, { "long long", 8 }, { "32", 4 },    { "16", 2 },
		      { "8", 1 },  { "long", 0 },      { "short", 2 }, { "int", 4 } };

	if (strchr(type, '*'))
		return long_size;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		if (strstr(type, sizes[i].part))
			return sizes[i].size ?: long_size;
	}
	return 1;
}

/* `bounds` is what follows the name, as in "[16]"; NULL for a field that has none. */
static void field_classify(struct tracepoint_field *field, const char *bounds, uint32_t long_size)
{
	const char *type = field->type;
	char *end = NULL;
	uint64_t count = bounds ? strtoull(bounds + 1, &end, 0) : 0;

	field->place = text_after(type, "__data_loc") ? FIELD_DATA_LOC :
		       text_after(type, "__rel_loc")  ? FIELD_REL_LOC :
							FIELD_INLINE;
	if (!bounds && field->place == FIELD_INLINE && is_word_size(field->size))
		return;
	bool is_text = strstr(type, "char") && !strstr(type, "unsigned") && !strchr(type, '*');
	field->kind = is_text ? FIELD_STRING : FIELD_ARRAY;
	if (count && *end == ']' && field->size % count == 0 && is_word_size(field->size / count))
		field->element_size = (uint32_t)(field->size / count);
	else
		field->element_size = type_size(type, long_size);
}

/* A line is like "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;". It is cut in place. */
static bool field_parse(char *line, uint32_t long_size, struct tracepoint_field *field)
{
	char *type = (char *)text_after(line + strspn(line, " \t"), "field:");
	char *end = type ? strchr(type, ';') : NULL;
	const char *bounds = NULL;

	if (!end)
		return false;
	field->offset = number_after(end, "offset:");
	field->size = number_after(end, "size:");
	field->is_signed = number_after(end, "signed:");
	while (end && end > type && end[-1] == ']')
		bounds = end = memrchr(type, '[', (size_t)(end - type));
	char *name = end;
	while (name && name > type && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
		name--;
	if (name == end || name == type)
		return false;
	/* The type moves back over its label, which makes room for its NUL. */
	size_t length = (size_t)(name - type) - (name[-1] == ' ');
	field->type = memmove(line, type, length);
	line[length] = '\0';
	field_classify(field, bounds, long_size);
	*end = '\0';
	field->name = name;
	return true;
}

struct error *tracepoint_parse_text(struct bytes text, uint32_t long_size, bool swapped,
				    struct tracepoint *tracepoint)
{
	char *rest = arena_text_span(&tracepoint->arena, (const char *)text.data, text.size);

	TRY_ALLOCATE(rest);
	/* The common fields come first, and end with an empty line. */
	bool is_common = true;
	for (char *line; (line = strsep(&rest, "\n")) && !text_after(line, "print fmt:");) {
		struct tracepoint_field field = { .is_common = is_common, .swapped = swapped };

		is_common = is_common && *line;
		if (field_parse(line, long_size, &field))
			TRY(vector_push(&tracepoint->fields, field));
	}
	return NULL;
}

struct error *tracepoint_parse(const struct recording *recording,
			       const struct recorded_event *event, struct tracepoint *tracepoint)
{
	struct tracing_walk walk = tracing_walk_begin(recording->tracing_data);
	struct tracepoint_format format;

	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !tracing_find(recording->tracing_data, event->attr.config, &format))
		return NULL;
	TRY_ALLOCATE(tracepoint->name =
			     arena_format(&tracepoint->arena, "%.255s:%.*s", format.system,
					  (int)MIN(format.name.size, 255), format.name.data));
	return tracepoint_parse_text(format.text, walk.long_size == 4 ? 4 : 8, walk.cursor.swapped,
				     tracepoint);
}

void tracepoint_free(struct tracepoint *tracepoint)
{
	vector_free(&tracepoint->fields);
	arena_free(&tracepoint->arena);
}

struct error *tracepoint_of(struct tracepoint_table *table, const struct recording *recording,
			    const struct recorded_event *event,
			    const struct tracepoint **tracepoint)
{
	for (size_t index = table->by_event.count; index <= event->index; index++) {
		TRY(vector_extend(&table->by_event, index + 1));
		TRY(tracepoint_parse(recording, recording->events.items[index],
				     &table->by_event.items[index]));
	}
	*tracepoint = &table->by_event.items[event->index];
	return NULL;
}

void tracepoint_table_free(struct tracepoint_table *table)
{
	vector_each(tracepoint, &table->by_event)
		tracepoint_free(tracepoint);
	vector_free(&table->by_event);
}

const struct tracepoint_field *tracepoint_field(const struct tracepoint *tracepoint,
						const char *name)
{
	vector_each(field, &tracepoint->fields) {
		if (text_equal(field->name, name))
			return field;
	}
	return NULL;
}

const struct tracepoint_field *tracepoint_field_qualified(const struct tracepoint *tracepoint,
							  const char *event_name, const char *name)
{
	const char *dot = strrchr(name, '.'), *colon = strchr(event_name, ':');
	const char *own = colon && !strchr(name, ':') ? colon + 1 : event_name;

	if (dot && text_after(name, own) != dot)
		return NULL;
	return tracepoint_field(tracepoint, dot ? dot + 1 : name);
}

struct bytes field_bytes(const struct tracepoint_field *field, struct bytes raw)
{
	struct cursor cursor = cursor_over(raw.data, raw.size);
	uint64_t offset = field->offset, size = field->size;

	if (field->place != FIELD_INLINE) {
		uint32_t word = (uint32_t)field_word(field, raw, offset, sizeof(word));

		offset = (word & 0xffff) +
			 (field->place == FIELD_REL_LOC ? offset + sizeof(word) : 0);
		size = word >> 16;
	}
	cursor_take(&cursor, offset);
	if (field->place == FIELD_INLINE && size == 0)
		size = cursor_left(&cursor);
	struct cursor value = cursor_part(&cursor, size);
	return (struct bytes){ value.at, cursor_left(&value) };
}

struct bytes field_string(const struct tracepoint_field *field, struct bytes raw)
{
	if (!field)
		return (struct bytes){ (const uint8_t *)"", 0 };
	struct bytes text = field_bytes(field, raw);

	text.size = strnlen((const char *)text.data, text.size);
	return text;
}

size_t field_element_count(const struct tracepoint_field *field, struct bytes raw)
{
	return field->kind == FIELD_ARRAY ? field_bytes(field, raw).size / field->element_size : 0;
}

uint64_t field_element(const struct tracepoint_field *field, struct bytes raw, size_t index)
{
	if (!field || field->kind != FIELD_ARRAY || index >= raw.size)
		return 0;
	return field_word(field, field_bytes(field, raw), (uint64_t)index * field->element_size,
			  field->element_size);
}
