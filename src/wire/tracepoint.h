/*
 * The fields of a tracepoint or a probe, as typed values. Look a field up once for each event, and
 * then read it from each sample's raw bytes. A getter never reads outside those bytes.
 */
#pragma once

#include "base/cursor.h"
#include "wire/recording.h"

enum field_kind { FIELD_INTEGER, FIELD_STRING, FIELD_ARRAY };

/* The last two are a word that gives the length and the offset of the value. */
enum field_place {
	FIELD_INLINE,
	FIELD_DATA_LOC, /* the offset is from the start of the raw bytes */
	FIELD_REL_LOC, /* the offset is from the end of that word */
};

struct tracepoint_field {
	const char *name;
	const char *type; /* as declared, such as "const char *" */
	enum field_kind kind;
	enum field_place place;
	uint32_t offset, size; /* an inline field of size 0 takes the rest of the raw bytes */
	uint32_t element_size; /* of an array; 1 if the format does not imply it */
	bool is_signed;
	bool is_common; /* every tracepoint has it */
	bool swapped; /* the raw bytes have the other byte order */
};

/* All zeros has no fields. */
struct tracepoint {
	const char *name; /* "SYSTEM:NAME" from the format, whatever the event is called; or NULL */
	VECTOR(struct tracepoint_field) fields;
	struct arena arena;
};

#define AUTO_TRACEPOINT CLEANUP(tracepoint_free)

/* An event that is no tracepoint, or whose format is not in the recording, gets no fields. */
MUST_CHECK struct error *tracepoint_parse(const struct recording *recording,
					  const struct recorded_event *event,
					  struct tracepoint *tracepoint);
/* The same from the text of a format file. It gives no name. */
MUST_CHECK struct error *tracepoint_parse_text(struct bytes text, uint32_t long_size, bool swapped,
					       struct tracepoint *tracepoint);
void tracepoint_free(struct tracepoint *tracepoint);

/* The tracepoints of a recording's events, each parsed when first asked for. All zeros is empty. */
struct tracepoint_table {
	VECTOR(struct tracepoint) by_event;
};

/* The tracepoint is valid until the next call, and its fields for as long as the table. */
MUST_CHECK struct error *tracepoint_of(struct tracepoint_table *table,
				       const struct recording *recording,
				       const struct recorded_event *event,
				       const struct tracepoint **tracepoint);
void tracepoint_table_free(struct tracepoint_table *table);

/* NULL if there is none of that name. */
const struct tracepoint_field *tracepoint_field(const struct tracepoint *tracepoint,
						const char *name);
/* The same for a name as a user gives it: "FIELD", "NAME.FIELD" or "SYSTEM:NAME.FIELD". */
const struct tracepoint_field *tracepoint_field_qualified(const struct tracepoint *tracepoint,
							  const char *event_name, const char *name);

/* The value of a string or an array; empty if it is not wholly within the raw bytes. */
struct bytes field_bytes(const struct tracepoint_field *field, struct bytes raw);
/* A string, up to its NUL and without it. Empty for NULL. */
struct bytes field_string(const struct tracepoint_field *field, struct bytes raw);
size_t field_element_count(const struct tracepoint_field *field, struct bytes raw);
/* An element of an array of integers; 0 if there is no such element. */
uint64_t field_element(const struct tracepoint_field *field, struct bytes raw, size_t index);

static inline uint64_t field_word(const struct tracepoint_field *field, struct bytes bytes,
				  uint64_t offset, uint32_t size)
{
	struct cursor cursor = cursor_over(bytes.data, bytes.size);

	cursor.swapped = field->swapped;
	cursor_take(&cursor, offset);
	uint64_t word = size == 8 ? cursor_u64(&cursor) :
			size == 4 ? cursor_u32(&cursor) :
			size == 2 ? cursor_u16(&cursor) :
				    cursor_u8(&cursor);
	uint64_t sign = field->is_signed ? UINT64_C(1) << ((8 * size - 1) & 63) : 0;
	return (word ^ sign) - sign;
}

/* With its sign extended. 0 for NULL, for another kind, and if the raw bytes end too soon. */
static inline uint64_t field_integer(const struct tracepoint_field *field, struct bytes raw)
{
	if (!field || field->kind != FIELD_INTEGER)
		return 0;
	return field_word(field, raw, field->offset, field->size);
}

/* Probes that were opened through their own PMU have no format, and so no fields. */
static inline bool event_has_trace(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW);
}
