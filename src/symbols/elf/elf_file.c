#include "symbols/elf/elf_file.h"

#include <errno.h>

#include "base/text.h"

enum {
	ELF_COMPRESS_ZSTD = 2,
	NOTES_LIMIT = 64 * 1024,
	MEMBER_ALIGNMENT = 4096,
	MEMBER_DISTANCE_LIMIT = 128 * 1024 * 1024, /* from a member's header to its code */
};

/* Where the file header says that the section or program headers are. */
struct table {
	uint64_t offset, count;
	uint16_t entry_size;
};

struct section_reader elf_stretch(struct elf *elf, uint64_t offset, uint64_t size)
{
	return (struct section_reader){ .image = &elf->image,
					.offset = offset,
					.stored_size = size,
					.size = size,
					.swapped = elf->swapped };
}

static bool add_segment(struct elf *elf, struct cursor header)
{
	struct elf_segment segment = { .type = cursor_u32(&header) };

	if (elf->is_64)
		segment.flags = cursor_u32(&header);

	uint64_t offset = elf->base + elf_word(elf, &header);

	segment.address = elf_word(elf, &header);
	elf_word(elf, &header); /* the physical address */
	segment.reader = elf_stretch(elf, offset, elf_word(elf, &header));
	segment.memory_size = elf_word(elf, &header);
	if (!elf->is_64)
		segment.flags = cursor_u32(&header);
	return !header.failed && !error_discard(vector_push(&elf->segments, segment));
}

static bool add_section(struct elf *elf, struct cursor header)
{
	struct elf_section section = { .name = "", .name_offset = cursor_u32(&header) };

	section.type = cursor_u32(&header);
	section.flags = elf_word(elf, &header);
	section.address = elf_word(elf, &header);

	uint64_t offset = elf->base + elf_word(elf, &header);

	section.size = elf_word(elf, &header);
	section.link = cursor_u32(&header);
	if (section.type != SHT_NOBITS && section.type != SHT_NULL) {
		if (file_image_holds(&elf->image, offset, section.size))
			section.reader = elf_stretch(elf, offset, section.size);
		else
			elf->damaged = true;
	}
	return !header.failed && !error_discard(vector_push(&elf->sections, section));
}

static bool read_table(struct elf *elf, struct table table,
		       bool (*add)(struct elf *elf, struct cursor header))
{
	CLEANUP(section_reader_free)
	struct section_reader headers =
		elf_stretch(elf, elf->base + table.offset, table.count * table.entry_size);
	struct cursor cursor = section_cursor(&headers, 0, UINT64_MAX);

	for (uint64_t i = 0; i < table.count; i++)
		if (!add(elf, cursor_part(&cursor, table.entry_size)))
			return false;
	return true;
}

/* Narrows a compressed section to its stream, in the standard form or in GNU's older one. */
static void read_compression(struct elf *elf, struct elf_section *section)
{
	struct section_reader *reader = &section->reader;
	bool is_old = text_after(section->name, ".zdebug_");
	uint8_t header[sizeof(Elf64_Chdr)];
	size_t size = elf->is_64 && !is_old ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	struct cursor cursor = cursor_over(header, size);

	if (!is_old && !(section->flags & SHF_COMPRESSED))
		return;
	if (reader->size <= size || !file_image_read(&elf->image, reader->offset, size, header)) {
		*reader = (struct section_reader){ 0 };
		return;
	}
	cursor.swapped = elf->swapped;
	reader->compression =
		cursor_u32(&cursor) == ELF_COMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
	if (is_old) {
		cursor.swapped = BYTE_ORDER != BIG_ENDIAN;
		reader->size = cursor_u64(&cursor);
	} else {
		cursor_take(&cursor, elf->is_64 ? sizeof(uint32_t) : 0);
		reader->size = elf_word(elf, &cursor);
	}
	reader->offset += size;
	reader->stored_size -= size;
}

static bool read_sections(struct elf *elf, struct table table, uint32_t names_index)
{
	if (table.offset == 0)
		return true;
	/* Numbers that are too large for the file header are kept in the first section's. */
	if (table.count == 0 || names_index == SHN_XINDEX) {
		if (!read_table(elf, (struct table){ table.offset, 1, table.entry_size },
				add_section))
			return false;
		table.count = table.count ? table.count : (uint32_t)elf->sections.items[0].size;
		names_index = names_index == SHN_XINDEX ? elf->sections.items[0].link : names_index;
		elf->sections.count = 0;
	}
	if (!read_table(elf, table, add_section))
		return false;

	struct section_reader *names = elf_reader(elf_section_at(elf, names_index));

	vector_each(section, &elf->sections) {
		const char *name = section_text(names, section->name_offset);

		section->name = name ? name : "";
		if (&section->reader != names)
			read_compression(elf, section);
	}
	return true;
}

struct build_id elf_notes_build_id(struct cursor notes)
{
	struct build_id id = { 0 };

	while (cursor_left(&notes) > 0 && id.size == 0) {
		uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const char *name = cursor_take(&notes, ALIGN_UP(name_size, 4));
		const void *bytes = cursor_take(&notes, size);

		if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    memcmp(name, "GNU", name_size) == 0) {
			id.size = (uint8_t)MIN(size, sizeof(id.bytes));
			memcpy(id.bytes, bytes, id.size);
		}
		cursor_take(&notes, ALIGN_UP(size, 4) - size);
	}
	return id;
}

/* Only the start is read, and it is not kept: notes may be many, large and overlapping. */
static void read_notes(struct elf *elf, const struct section_reader *notes)
{
	CLEANUP(section_reader_free)
	struct section_reader start =
		elf_stretch(elf, notes->offset, MIN(notes->size, NOTES_LIMIT));

	if (elf->build_id.size == 0)
		elf->build_id = elf_notes_build_id(section_cursor(&start, 0, UINT64_MAX));
}

static void read_build_id(struct elf *elf)
{
	vector_each(section, &elf->sections)
		if (section->type == SHT_NOTE)
			read_notes(elf, &section->reader);
	vector_each(segment, &elf->segments)
		if (segment->type == PT_NOTE)
			read_notes(elf, &segment->reader);
}

/* The section holds what is loaded at its address, up to its size or the end of the segment. */
static bool add_loaded(struct elf *elf, struct elf_section section)
{
	vector_each(segment, &elf->segments) {
		uint64_t skipped = section.address - segment->address;

		if (segment->type != PT_LOAD || skipped >= segment->reader.size)
			continue;
		section.size = MIN(section.size, segment->reader.size - skipped);
		section.reader = elf_stretch(elf, segment->reader.offset + skipped, section.size);
		return !error_discard(vector_push(&elf->sections, section));
	}
	return false;
}

static void infer_unwind_tables(struct elf *elf, struct elf_segment *segment)
{
	enum { FOUR_BYTES_FROM_HERE = 0x1b };
	struct cursor header = section_cursor(&segment->reader, 0, 8);
	const uint8_t *encodings = cursor_take(&header, 4);
	uint64_t frames = segment->address + 4 + (uint64_t)(int32_t)cursor_u32(&header);

	if (!header.failed && encodings[1] == FOUR_BYTES_FROM_HERE &&
	    add_loaded(elf,
		       (struct elf_section){ ".eh_frame", .address = frames, .size = UINT64_MAX }))
		add_loaded(elf, (struct elf_section){ ".eh_frame_hdr", .address = segment->address,
						      .size = segment->reader.size });
}

/* Nothing gives the size of the symbol table, but it ends where the next of the tables starts. */
static uint64_t next_table(const struct elf *elf, struct cursor tags, uint64_t address)
{
	static const uint64_t tables[] = { DT_STRTAB,  DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF,
					   DT_VERNEED, DT_RELA, DT_REL,	     DT_JMPREL };
	uint64_t next = UINT64_MAX;

	for (uint64_t tag; (tag = elf_word(elf, &tags)) != DT_NULL;) {
		uint64_t value = elf_word(elf, &tags);

		for (size_t i = 0; i < COUNT_OF(tables); i++)
			if (tag == tables[i] && value > address)
				next = MIN(next, value);
	}
	return next;
}

static void infer_symbols(struct elf *elf, struct elf_segment *segment)
{
	struct cursor all = section_cursor(&segment->reader, 0, UINT64_MAX), tags = all;
	struct elf_section strings = { ".dynstr", .type = SHT_STRTAB };
	struct elf_section symbols = { ".dynsym", .type = SHT_DYNSYM,
				       .link = (uint32_t)elf->sections.count };

	for (uint64_t tag; (tag = elf_word(elf, &tags)) != DT_NULL;) {
		uint64_t value = elf_word(elf, &tags);

		if (tag == DT_STRTAB)
			strings.address = value;
		else if (tag == DT_STRSZ)
			strings.size = value;
		else if (tag == DT_SYMTAB)
			symbols.address = value;
	}

	uint64_t end = next_table(elf, all, symbols.address);

	symbols.size = end - symbols.address;
	if (symbols.address && end != UINT64_MAX && add_loaded(elf, strings))
		add_loaded(elf, symbols);
}

/* A program needs no section headers to run: some tools strip them, and a cut file loses them. */
static void infer_sections(struct elf *elf)
{
	elf->sections_are_inferred = true;
	vector_each(segment, &elf->segments) {
		if (segment->type == PT_GNU_EH_FRAME && !elf_section(elf, ".eh_frame"))
			infer_unwind_tables(elf, segment);
		else if (segment->type == PT_DYNAMIC && !elf_section(elf, ".dynstr"))
			infer_symbols(elf, segment);
	}
}

static bool read_headers(struct elf *elf)
{
	uint8_t bytes[sizeof(Elf64_Ehdr)];
	struct cursor header = cursor_over(bytes + EI_NIDENT, sizeof(bytes) - EI_NIDENT);
	struct table segments, sections;

	if (!file_image_read(&elf->image, elf->base, sizeof(bytes), bytes) ||
	    memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return false;
	elf->is_64 = bytes[EI_CLASS] == ELFCLASS64;
	elf->swapped = (bytes[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	header.swapped = elf->swapped;
	elf->type = cursor_u16(&header);
	elf->machine = cursor_u16(&header);
	cursor_u32(&header); /* the version */
	elf->entry = elf_word(elf, &header);
	segments.offset = elf_word(elf, &header);
	sections.offset = elf_word(elf, &header);
	cursor_take(&header, 6); /* the flags, and this header's size */
	segments.entry_size = cursor_u16(&header);
	segments.count = cursor_u16(&header);
	sections.entry_size = cursor_u16(&header);
	sections.count = cursor_u16(&header);

	if (!read_table(elf, segments, add_segment))
		return false;
	if (!read_sections(elf, sections, cursor_u16(&header))) {
		elf->damaged = true;
		elf->sections.count = 0;
	}
	if (elf->sections.count == 0)
		infer_sections(elf);
	read_build_id(elf);
	return true;
}

static struct elf *elf_from(struct file_image image, uint64_t base)
{
	struct elf *elf = calloc(1, sizeof(*elf));

	if (!elf) {
		file_image_close(&image);
		return NULL;
	}
	elf->image = image;
	elf->base = base;
	if (read_headers(elf))
		return elf;
	elf_close(elf);
	errno = ENOEXEC;
	return NULL;
}

struct elf *elf_open(const char *path)
{
	struct file_image image;

	if (file_image_open(&image, path))
		return elf_from(image, 0);
	file_image_close(&image);
	return NULL;
}

/* A member that can be mapped is aligned in any kind of archive, so no directory need be read. */
static bool member_find(struct file_image *image, uint64_t offset, uint64_t *base)
{
	char magic[SELFMAG];

	for (*base = offset - offset % MEMBER_ALIGNMENT;
	     *base > 0 && offset - *base < MEMBER_DISTANCE_LIMIT &&
	     file_image_read(image, *base, SELFMAG, magic);
	     *base -= MEMBER_ALIGNMENT) {
		if (memcmp(magic, ELFMAG, SELFMAG) == 0)
			return true;
	}
	errno = ENOEXEC;
	return false;
}

struct elf *elf_open_member(const char *path, uint64_t offset)
{
	struct file_image image;
	uint64_t base;

	if (file_image_open(&image, path) && member_find(&image, offset, &base))
		return elf_from(image, base);
	file_image_close(&image);
	return NULL;
}

struct elf *elf_open_memory(struct bytes bytes)
{
	return elf_from(file_image_over(bytes), 0);
}

void elf_close(struct elf *elf)
{
	if (!elf)
		return;
	vector_each(section, &elf->sections)
		section_reader_free(&section->reader);
	vector_each(segment, &elf->segments)
		section_reader_free(&segment->reader);
	vector_free(&elf->sections);
	vector_free(&elf->segments);
	file_image_close(&elf->image);
	free(elf->buffer);
	free(elf);
}

/* ".zdebug_info" stands for ".debug_info". */
static bool section_is_named(const struct elf_section *section, const char *name)
{
	return text_after(section->name, ".zdebug_") ? text_equal(section->name + 2, name + 1) :
						       text_equal(section->name, name);
}

struct elf_section *elf_section(struct elf *elf, const char *name)
{
	if (elf)
		vector_each(section, &elf->sections)
			if (section->reader.size > 0 && section_is_named(section, name))
				return section;
	return NULL;
}

struct elf_section *elf_section_of_type(struct elf *elf, uint32_t type)
{
	if (elf)
		vector_each(section, &elf->sections)
			if (section->reader.size > 0 && section->type == type)
				return section;
	return NULL;
}

struct elf_section *elf_section_at(struct elf *elf, uint64_t index)
{
	return elf && index < elf->sections.count ? &elf->sections.items[index] : NULL;
}

bool elf_address_of(const struct elf *elf, uint64_t offset, uint64_t *address)
{
	vector_each(segment, &elf->segments) {
		uint64_t skipped = offset - segment->reader.offset;

		if (segment->type == PT_LOAD && skipped < segment->reader.size) {
			*address = segment->address + skipped;
			return true;
		}
	}
	return false;
}

static struct elf_segment *segment_at(const struct elf *elf, uint64_t address)
{
	vector_each(segment, &elf->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->reader.size)
			return segment;
	return NULL;
}

bool elf_offset_of(const struct elf *elf, uint64_t address, uint64_t *offset)
{
	const struct elf_segment *segment = segment_at(elf, address);

	if (segment)
		*offset = address - segment->address + segment->reader.offset;
	return segment != NULL;
}

struct cursor elf_loaded_at(struct elf *elf, uint64_t address, uint64_t size)
{
	struct elf_segment *segment = segment_at(elf, address);

	return segment ? section_cursor(&segment->reader, address - segment->address, size) :
			 section_cursor(NULL, 0, 0);
}

bool elf_peek_at(struct elf *elf, uint64_t address, void *into, size_t size)
{
	struct elf_segment *segment = segment_at(elf, address);

	return segment && section_peek(&segment->reader, address - segment->address, into, size);
}
