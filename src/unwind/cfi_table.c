#include "unwind/cfi_table.h"

/* How a pointer is encoded: a format in the low bits, and what it is relative to above them. */
enum {
	POINTER_ABSOLUTE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT = 0x0f,
	POINTER_FROM_HERE = 0x10,
	POINTER_FROM_HEADER = 0x30,
};

/* One row of .eh_frame_hdr, relative to that section's address. */
struct linker_row {
	int32_t start, entry;
};

struct raw_entry {
	struct cursor body;
	bool is_common;
	uint64_t common_offset; /* of a function's entry */
	uint64_t next_offset;
};

/* What a common entry says about the layout of the entries that refer to it. */
struct entry_layout {
	uint8_t pointer_encoding;
	bool has_augmentation;
};

static uint64_t number_read(const struct cfi_table *table, struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT) {
	case POINTER_ABSOLUTE:
		return table->section.is_32_bit ? cursor_u32(cursor) : cursor_u64(cursor);
	case POINTER_U64:
	case POINTER_S64:
		return cursor_u64(cursor);
	case POINTER_ULEB:
		return cursor_uleb(cursor);
	case POINTER_SLEB:
		return (uint64_t)cursor_sleb(cursor);
	case POINTER_U16:
		return cursor_u16(cursor);
	case POINTER_S16:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case POINTER_U32:
		return cursor_u32(cursor);
	case POINTER_S32:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static uint64_t offset_of(const struct cfi_table *table, const struct cursor *cursor)
{
	return (uint64_t)(cursor->at - table->section.bytes.data);
}

static uint64_t pointer_read(const struct cfi_table *table, struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = table->section.address + offset_of(table, cursor);
	uint8_t base = encoding & ~POINTER_FORMAT;

	if (base != POINTER_ABSOLUTE && base != POINTER_FROM_HERE)
		cursor_fail(cursor);
	return number_read(table, cursor, encoding) + (base == POINTER_FROM_HERE ? here : 0);
}

/* As much of the range as the section has. */
static bool section_load(const struct cfi_section *section, uint64_t offset, uint64_t size)
{
	return !section->load || offset >= section->bytes.size ||
	       section->load(section->source,
			     (struct bytes){ section->bytes.data + offset,
					     MIN(size, section->bytes.size - offset) });
}

/* Gives false at the end of the section. */
static bool raw_entry_read(const struct cfi_table *table, uint64_t offset, struct raw_entry *entry)
{
	struct cursor cursor = cursor_over(table->section.bytes.data, table->section.bytes.size);

	if (!section_load(&table->section, offset, sizeof(uint32_t) + sizeof(uint64_t)))
		return false;
	cursor_take(&cursor, offset);
	uint64_t length = cursor_u32(&cursor);
	bool wide = length == UINT32_MAX;
	entry->body = cursor_part(&cursor, wide ? cursor_u64(&cursor) : length);
	if (cursor.failed ||
	    !section_load(&table->section, offset, offset_of(table, &cursor) - offset))
		return false;
	uint64_t here = offset_of(table, &entry->body);
	uint64_t id =
		wide && table->is_debug_frame ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
	entry->is_common = id == (!table->is_debug_frame ? 0 : wide ? UINT64_MAX : UINT32_MAX);
	entry->common_offset = table->is_debug_frame ? id : here - id;
	entry->next_offset = offset_of(table, &cursor);
	return true;
}

static bool augmentation_read(const struct cfi_table *table, struct cursor *body,
			      const char *letters, struct cfi_entry *entry,
			      struct entry_layout *layout)
{
	*layout = (struct entry_layout){ .has_augmentation = letters[0] == 'z' };
	if (!layout->has_augmentation)
		return letters[0] == '\0';
	struct cursor data = cursor_part(body, cursor_uleb(body));
	for (const char *letter = letters + 1; *letter; letter++) {
		if (*letter == 'R')
			layout->pointer_encoding = cursor_u8(&data);
		else if (*letter == 'P')
			number_read(table, &data, cursor_u8(&data));
		else if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'S')
			entry->is_signal_frame = true;
		else if (*letter != 'B' && *letter != 'G') /* arm64's signing key and memory tags */
			return false;
	}
	return !data.failed;
}

static bool common_entry_read(const struct cfi_table *table, uint64_t offset,
			      struct cfi_entry *entry, struct entry_layout *layout)
{
	struct raw_entry raw;

	if (!raw_entry_read(table, offset, &raw) || !raw.is_common)
		return false;
	struct cursor *body = &raw.body;
	uint8_t version = cursor_u8(body);
	const char *letters = cursor_text(body);
	/* From version 4 on come the sizes of an address and of a segment selector. */
	if (version >= 4 && cursor_u16(body) != (table->section.is_32_bit ? 4 : 8))
		return false;
	entry->code_factor = cursor_uleb(body);
	entry->data_factor = cursor_sleb(body);
	entry->return_register = version == 1 ? cursor_u8(body) : cursor_uleb(body);
	if (!augmentation_read(table, body, letters, entry, layout))
		return false;
	entry->common_program = (struct bytes){ body->at, cursor_left(body) };
	return !body->failed;
}

static bool entry_read(const struct cfi_table *table, struct raw_entry *raw,
		       struct cfi_entry *entry)
{
	struct cursor *body = &raw->body;
	struct entry_layout layout;

	*entry = (struct cfi_entry){ 0 };
	if (raw->is_common || !common_entry_read(table, raw->common_offset, entry, &layout))
		return false;
	entry->start = pointer_read(table, body, layout.pointer_encoding);
	entry->size = number_read(table, body, layout.pointer_encoding);
	if (layout.has_augmentation)
		cursor_take(body, cursor_uleb(body));
	entry->program = (struct bytes){ body->at, cursor_left(body) };
	return !body->failed;
}

static int index_entry_compare(const void *a, const void *b)
{
	const struct cfi_index_entry *left = a, *right = b;

	return left->start != right->start ? COMPARE(left->start, right->start) :
					     COMPARE(left->offset, right->offset);
}

static struct error *index_build(struct cfi_table *table)
{
	struct raw_entry raw;
	struct cfi_entry entry;

	if (section_load(&table->section, 0, UINT64_MAX))
		table->section.load = NULL;
	for (uint64_t offset = 0; raw_entry_read(table, offset, &raw); offset = raw.next_offset) {
		/* A linker points the entries of the functions that it dropped at address 0. */
		if (entry_read(table, &raw, &entry) && entry.start != 0 && entry.size != 0)
			TRY(vector_push(&table->index,
					(struct cfi_index_entry){ entry.start, offset }));
	}
	vector_sort(&table->index, index_entry_compare);
	return NULL;
}

static bool linker_index_use(struct cfi_table *table, struct cfi_section header)
{
	struct cursor cursor = cursor_over(header.bytes.data, header.bytes.size);
	uint8_t version = cursor_u8(&cursor), section_encoding = cursor_u8(&cursor);
	uint8_t count_encoding = cursor_u8(&cursor), row_encoding = cursor_u8(&cursor);

	number_read(table, &cursor, section_encoding);
	uint64_t count = number_read(table, &cursor, count_encoding);
	const uint8_t *rows = cursor_take_array(&cursor, count, sizeof(struct linker_row));
	if (cursor.failed || version != 1 || row_encoding != (POINTER_FROM_HEADER | POINTER_S32))
		return false;
	table->linker_index =
		(struct cfi_section){ { rows, count * sizeof(struct linker_row) }, header.address };
	return count > 0;
}

struct error *cfi_table_open_eh_frame(struct cfi_table *table, struct cfi_section section,
				      struct cfi_section header)
{
	*table = (struct cfi_table){ .section = section };
	return linker_index_use(table, header) ? NULL : index_build(table);
}

struct error *cfi_table_open_debug_frame(struct cfi_table *table, struct cfi_section section)
{
	*table = (struct cfi_table){ .section = section, .is_debug_frame = true };
	return index_build(table);
}

static struct cfi_index_entry index_at(const struct cfi_table *table, size_t position)
{
	uint64_t base = table->linker_index.address;
	struct linker_row row;

	if (table->index.count)
		return table->index.items[position];
	memcpy(&row, table->linker_index.bytes.data + position * sizeof(row), sizeof(row));
	return (struct cfi_index_entry){ base + (uint64_t)row.start,
					 base + (uint64_t)row.entry - table->section.address };
}

static void index_prefetch(const struct cfi_table *table, size_t position)
{
	if (!table->index.count)
		__builtin_prefetch(table->linker_index.bytes.data +
				   position * sizeof(struct linker_row));
}

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
	size_t low = 0, high = table->index.count +
			       table->linker_index.bytes.size / sizeof(struct linker_row);
	struct raw_entry raw;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		index_prefetch(table, low + (middle - low) / 2);
		index_prefetch(table, middle + (high - middle) / 2);
		if (index_at(table, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && raw_entry_read(table, index_at(table, low - 1).offset, &raw) &&
	       entry_read(table, &raw, entry) && address - entry->start < entry->size;
}

void cfi_table_close(struct cfi_table *table)
{
	vector_free(&table->index);
	*table = (struct cfi_table){ 0 };
}
