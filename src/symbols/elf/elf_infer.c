#include "symbols/elf/elf_infer.h"

/* The section holds what is loaded at its address, up to its size or the end of the segment. */
static bool add_loaded(struct elf *elf, struct elf_section section)
{
	vector_each(segment, &elf->segments) {
		uint64_t skipped = section.address - segment->address;

		if (segment->type != PT_LOAD || skipped >= segment->contents.size)
			continue;
		section.size = MIN(section.size, segment->contents.size - skipped);
		section.contents =
			elf_stretch(elf, segment->contents.offset + skipped, section.size);
		return !error_discard(vector_push(&elf->sections, section));
	}
	return false;
}

static void infer_unwind_tables(struct elf *elf, struct elf_segment *segment)
{
	enum { FOUR_BYTES_FROM_HERE = 0x1b };
	struct cursor header = section_cursor(&segment->contents, 0, 8);
	const uint8_t *encodings = cursor_take(&header, 4);
	uint64_t frames = segment->address + 4 + (uint64_t)(int32_t)cursor_u32(&header);

	if (!header.failed && encodings[1] == FOUR_BYTES_FROM_HERE &&
	    add_loaded(elf,
		       (struct elf_section){ ".eh_frame", .address = frames, .size = UINT64_MAX }))
		add_loaded(elf, (struct elf_section){ ".eh_frame_hdr", .address = segment->address,
						      .size = segment->contents.size });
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
	struct cursor all = section_cursor(&segment->contents, 0, UINT64_MAX), tags = all;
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

void elf_infer_sections(struct elf *elf)
{
	elf->sections_are_inferred = true;
	vector_each(segment, &elf->segments) {
		if (segment->type == PT_GNU_EH_FRAME && !elf_section(elf, ".eh_frame"))
			infer_unwind_tables(elf, segment);
		else if (segment->type == PT_DYNAMIC && !elf_section(elf, ".dynstr"))
			infer_symbols(elf, segment);
	}
}
