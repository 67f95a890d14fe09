/* The headers of an ELF file of either class and byte order, and its sections. One thread. */
#pragma once

#include <elf.h>

#include "base/build_id.h"
#include "base/vector.h"
#include "symbols/elf/section_reader.h"

struct elf_section {
	const char *name;
	uint32_t name_offset, type, link;
	uint64_t flags, address;
	uint64_t size; /* as the header has it: also for a section that takes no room in the file */
	struct section_reader reader;
};

struct elf_segment {
	uint32_t type, flags;
	uint64_t address, memory_size;
	struct section_reader reader;
};

struct elf {
	struct file_image image;
	bool is_64, swapped;
	bool damaged; /* its section headers are cut off or unreadable */
	bool sections_are_inferred; /* it has no headers for them, so no indexes either */
	uint16_t type, machine;
	uint64_t entry;
	uint64_t base; /* where it begins in an archive. The readers' offsets include this. */
	struct build_id build_id;
	VECTOR(struct elf_section) sections;
	VECTOR(struct elf_segment) segments;
	void *buffer; /* freed with the rest */
};

/* These give NULL with errno set; ENOEXEC means that it is not ELF. */
struct elf *elf_open(const char *path);
/* The ELF file that is stored whole and page-aligned in an archive, at or before `offset`. */
struct elf *elf_open_member(const char *path, uint64_t offset);
/* The bytes must outlast it. */
struct elf *elf_open_memory(struct bytes bytes);
void elf_close(struct elf *elf);
DEFINE_CLEANUP(struct elf, elf_close)

/* The first section of that name with bytes in the file. These accept NULL and may give NULL. */
struct elf_section *elf_section(struct elf *elf, const char *name);
struct elf_section *elf_section_of_type(struct elf *elf, uint32_t type);
struct elf_section *elf_section_at(struct elf *elf, uint64_t index);

/* Any part of the file, for the caller to free. */
struct section_reader elf_stretch(struct elf *elf, uint64_t offset, uint64_t size);

static inline struct section_reader *elf_reader(struct elf_section *section)
{
	return section ? &section->reader : NULL;
}

static inline struct cursor elf_cursor(struct elf_section *section)
{
	return section_cursor(elf_reader(section), 0, UINT64_MAX);
}

/* An address, offset or size: 4 or 8 bytes, by the file's class. */
static inline uint64_t elf_word(const struct elf *elf, struct cursor *cursor)
{
	return elf->is_64 ? cursor_u64(cursor) : cursor_u32(cursor);
}

bool elf_address_of(const struct elf *elf, uint64_t offset, uint64_t *address);
bool elf_offset_of(const struct elf *elf, uint64_t address, uint64_t *offset);
/* Over what is loaded at the address, up to `size` bytes. */
struct cursor elf_loaded_at(struct elf *elf, uint64_t address, uint64_t size);
/* As section_peek(). */
bool elf_peek_at(struct elf *elf, uint64_t address, void *into, size_t size);

/* From ELF notes, such as a note segment or /sys/kernel/notes; all zeros if they have none. */
struct build_id elf_notes_build_id(struct cursor notes);
