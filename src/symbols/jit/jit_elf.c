#include "symbols/jit/jit_elf.h"

#include <dwarf.h>
#include <elf.h>

#include "base/hash.h"
#include "base/text.h"

enum { MAX_SECTIONS = 11, TEXT_SECTION = 1, DWARF_VERSION = 4 };

struct builder {
	struct output *file;
	struct output names; /* of the sections and the symbol */
	Elf64_Shdr sections[MAX_SECTIONS];
	uint16_t count;
};

static void builder_free(struct builder *builder)
{
	output_free(&builder->names);
}

static void string_write(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text) + 1);
}

static void u16_write(struct output *output, uint16_t value)
{
	output_bytes(output, &value, sizeof(value));
}

static void sleb_write(struct output *output, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		output_char(output, (char)(value | 0x80));
	output_char(output, (char)(value & 0x7f));
}

/* DWARF puts the length of a part before it. */
static size_t length_begin(struct output *output)
{
	output_u32(output, 0);
	return output->size;
}

static void length_end(struct output *output, size_t start)
{
	uint32_t length = (uint32_t)(output->size - start);

	if (!output->failure)
		memcpy(output->data + start - sizeof(length), &length, sizeof(length));
}

static void file_align(struct output *file, size_t alignment)
{
	output_repeat(file, '\0', (ptrdiff_t)(-file->size % alignment));
}

/* Ends the section before it. */
static void section_begin(struct builder *builder, const char *name, Elf64_Shdr section)
{
	Elf64_Shdr *last = &builder->sections[builder->count - 1];

	last->sh_size = last->sh_type ? builder->file->size - last->sh_offset : 0;
	section.sh_addralign = section.sh_addralign ?: 1;
	file_align(builder->file, section.sh_addralign);
	section.sh_name = (uint32_t)builder->names.size;
	section.sh_offset = builder->file->size;
	section.sh_addr = section.sh_flags & SHF_ALLOC ? section.sh_offset : 0;
	string_write(&builder->names, name);
	builder->sections[builder->count++] = section;
}

static void code_write(struct builder *builder, const struct jit_image *image)
{
	Elf64_Shdr section = { .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR };

	section_begin(builder, ".text", section);
	output_bytes(builder->file, image->code.data, image->code.size);
	if (image->unwinding.size == 0)
		return;

	size_t frames_size = image->unwinding.size - image->unwinding_header_size;

	section.sh_flags = SHF_ALLOC;
	section.sh_addralign = 8;
	section_begin(builder, ".eh_frame", section);
	output_bytes(builder->file, image->unwinding.data, frames_size);
	section.sh_addralign = 1;
	section_begin(builder, ".eh_frame_hdr", section);
	output_bytes(builder->file, image->unwinding.data + frames_size,
		     image->unwinding_header_size);
}

static bool line_begins_file(struct jit_lines lines, size_t index)
{
	return index == 0 || !text_equal(lines.items[index].file, lines.items[index - 1].file);
}

/* The table has a file for each run of lines from one, so a name may come more than once. */
static void line_header_write(struct output *file, struct jit_lines lines)
{
	/* Sizes of instructions, is_stmt, the special opcodes (unused), and the others' operands.
	 */
	static const uint8_t parameters[] = {
		1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
	};

	u16_write(file, DWARF_VERSION);

	size_t start = length_begin(file);

	output_bytes(file, parameters, sizeof(parameters));
	output_char(file, '\0'); /* there are no folders */
	for (size_t i = 0; i < lines.count; i++) {
		if (!line_begins_file(lines, i))
			continue;
		string_write(file, lines.items[i].file);
		output_repeat(file, '\0', 3); /* its folder, time and size */
	}
	output_char(file, '\0');
	length_end(file, start);
}

static void line_program_write(struct output *file, const struct jit_code *code)
{
	struct jit_line last = { .number = 1 };
	size_t start = length_begin(file);
	uint64_t files = 0;

	line_header_write(file, code->lines);
	output_bytes(file, (uint8_t[]){ 0, 1 + sizeof(uint64_t), DW_LNE_set_address }, 3);
	output_u64(file, JIT_ELF_CODE_OFFSET);
	for (size_t i = 0; i < code->lines.count && code->lines.items[i].offset < code->size; i++) {
		struct jit_line line = code->lines.items[i];

		if (line_begins_file(code->lines, i)) {
			output_char(file, DW_LNS_set_file);
			output_uleb(file, ++files);
		}
		output_char(file, DW_LNS_advance_pc);
		output_uleb(file, line.offset - last.offset);
		output_char(file, DW_LNS_advance_line);
		sleb_write(file, (int64_t)line.number - last.number);
		output_char(file, DW_LNS_copy);
		last = line;
	}
	output_char(file, DW_LNS_advance_pc);
	output_uleb(file, code->size - last.offset);
	output_bytes(file, (uint8_t[]){ 0, 1, DW_LNE_end_sequence }, 3);
	length_end(file, start);
}

/* Readers find lines through a unit. It has no entries below it: the symbol names the code. */
static void lines_write(struct builder *builder, const struct jit_code *code)
{
	/* clang-format off */
	static const uint8_t abbreviations[] = {
		1, DW_TAG_compile_unit, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data8,
		DW_AT_stmt_list, DW_FORM_sec_offset,
		0, 0, 0,
	};
	/* clang-format on */
	const Elf64_Shdr section = { .sh_type = SHT_PROGBITS };
	struct output *file = builder->file;

	section_begin(builder, ".debug_line", section);
	line_program_write(file, code);
	section_begin(builder, ".debug_abbrev", section);
	output_bytes(file, abbreviations, sizeof(abbreviations));
	section_begin(builder, ".debug_info", section);

	size_t start = length_begin(file);

	u16_write(file, DWARF_VERSION);
	output_u32(file, 0); /* the offset of the abbreviations */
	output_char(file, sizeof(uint64_t));
	output_uleb(file, abbreviations[0]);
	string_write(file, code->lines.items[0].file);
	output_u64(file, JIT_ELF_CODE_OFFSET);
	output_u64(file, code->size);
	output_u32(file, 0); /* the offset of the lines */
	length_end(file, start);
}

/* A hash of the name and of the file so far: equal files have equal ids, as caches expect. */
static struct build_id build_id_write(struct builder *builder, const char *name)
{
	struct output *file = builder->file;
	uint64_t words[3], seed = hash_bytes(0, name, strlen(name));

	for (size_t i = 0; i < COUNT_OF(words); i++)
		seed = words[i] = hash_bytes(seed + 1, file->data, file->size);

	struct build_id id = build_id_from(words, sizeof(words));
	const Elf64_Nhdr note = { sizeof(ELF_NOTE_GNU), id.size, NT_GNU_BUILD_ID };

	section_begin(builder, ".note.gnu.build-id",
		      (Elf64_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 });
	output_bytes(file, &note, sizeof(note));
	string_write(file, ELF_NOTE_GNU);
	output_bytes(file, id.bytes, id.size);
	return id;
}

/* These are the last sections. The one table of strings also names the sections. */
static void symbol_write(struct builder *builder, const struct jit_code *code)
{
	const Elf64_Sym symbols[2] = { [1] = { .st_name = (uint32_t)builder->names.size,
					       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
					       .st_shndx = TEXT_SECTION,
					       .st_value = JIT_ELF_CODE_OFFSET,
					       .st_size = code->size } };

	string_write(&builder->names, code->name);
	section_begin(builder, ".symtab",
		      (Elf64_Shdr){ .sh_type = SHT_SYMTAB,
				    .sh_link = builder->count + 1U,
				    .sh_info = 1,
				    .sh_addralign = 8,
				    .sh_entsize = sizeof(*symbols) });
	output_bytes(builder->file, symbols, sizeof(symbols));
	section_begin(builder, ".strtab", (Elf64_Shdr){ .sh_type = SHT_STRTAB });
	output_bytes(builder->file, builder->names.data, builder->names.size);
	builder->sections[builder->count - 1].sh_size = builder->names.size;
}

static struct error *headers_write(struct builder *builder, const struct jit_image *image)
{
	struct output *file = builder->file;

	file_align(file, 8);

	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = image->machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(Elf64_Ehdr),
		.e_shoff = file->size,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = builder->count,
		.e_shstrndx = (uint16_t)(builder->count - 1),
	};
	/* perf's unwinder takes the start of such a mapping for the start of the first segment. */
	const Elf64_Phdr segment = { .p_type = PT_LOAD,
				     .p_flags = PF_R | PF_X,
				     .p_offset = JIT_ELF_CODE_OFFSET,
				     .p_vaddr = JIT_ELF_CODE_OFFSET,
				     .p_paddr = JIT_ELF_CODE_OFFSET,
				     .p_filesz = image->code.size,
				     .p_memsz = image->code.size,
				     .p_align = 8 };

	output_bytes(file, builder->sections, builder->count * sizeof(Elf64_Shdr));
	TRY(output_flush(&builder->names));
	TRY(output_flush(file));
	memcpy(file->data, &header, sizeof(header));
	memcpy(file->data + sizeof(header), &segment, sizeof(segment));
	return NULL;
}

struct error *jit_elf_write(const struct jit_code *code, const struct jit_image *image,
			    struct output *file, struct build_id *build_id)
{
	CLEANUP(builder_free) struct builder builder = { file, .count = 1 };

	string_write(&builder.names, "");
	output_repeat(file, '\0', JIT_ELF_CODE_OFFSET);
	code_write(&builder, image);
	if (code->lines.count > 0)
		lines_write(&builder, code);
	TRY(output_flush(file));
	*build_id = build_id_write(&builder, code->name);
	symbol_write(&builder, code);
	return headers_write(&builder, image);
}
