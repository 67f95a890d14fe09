#include "symbols/plt.h"

#include "base/text.h"
#include "symbols/elf_symbols.h"

enum { STUB_SIZE_LIMIT = 24 };

/* What a stub's instructions say. */
struct decoded {
	uint64_t size;
	uint64_t slot; /* the address of its entry in the GOT; 0 if it only pushes `index` */
	uint32_t index; /* of its relocation in .rela.plt */
};

struct relocation {
	uint64_t slot, symbol, addend;
};

bool plt_is_section(const struct elf_section *section)
{
	return (section->flags & SHF_EXECINSTR) &&
	       (text_after(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

/* Passes over the bytes if they come next. */
static bool accept(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
	       cursor_take(code, size);
}

static bool decode_x86(struct elf *elf, struct cursor code, uint64_t address, struct decoded *stub)
{
	const uint8_t *start = code.at;
	bool has_landing_pad =
		accept(&code, "\xf3\x0f\x1e\xfa") || accept(&code, "\xf3\x0f\x1e\xfb");

	if (has_landing_pad &&
	    accept(&code, "\x68")) { /* push $INDEX: the lazy half of an IBT stub */
		*stub = (struct decoded){ .size = 16, .index = cursor_u32(&code) };
		return elf->machine == EM_X86_64 && !code.failed;
	}
	if (accept(&code, "\x41\xbb")) /* mov $INDEX, %r11d */
		cursor_u32(&code);
	accept(&code, "\xf2"); /* bnd */
	if (accept(&code,
		   "\xff\x25")) { /* jmp *SLOT, which x86-64 counts from the next instruction */
		stub->slot = (uint64_t)(int32_t)cursor_u32(&code);
		stub->slot = elf->machine == EM_386 ? (uint32_t)stub->slot :
						      stub->slot + address + (code.at - start);
	} else if (elf->machine == EM_386 && accept(&code, "\xff\xa3")) { /* jmp *SLOT(%ebx) */
		struct elf_section *got = elf_section(elf, ".got.plt");

		got = got ? got : elf_section(elf, ".got");
		stub->slot = (uint32_t)(cursor_u32(&code) + (got ? got->address : 0));
	} else {
		return false;
	}
	stub->size = code.at - start > 8 || accept(&code, "\x68") ? 16 : 8;
	return !code.failed && stub->slot != 0;
}

static bool decode_arm64(struct cursor code, uint64_t address, struct decoded *stub)
{
	const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
	const uint8_t *start = code.at;

	code.swapped = BYTE_ORDER == BIG_ENDIAN; /* instructions are little-endian in any file */

	uint32_t adrp = cursor_u32(&code);

	if (adrp == bti_c) {
		adrp = cursor_u32(&code);
		address += sizeof(adrp);
	}

	uint32_t ldr = cursor_u32(&code);

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return false;

	int64_t pages = (adrp >> 29 & 3) | (adrp >> 5 & 0x7ffff) << 2;

	pages -= pages & (1 << 20) ? 1 << 21 : 0;
	stub->slot = (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) +
		     (uint64_t)(ldr >> 10 & 0xfff) * 8;
	while (cursor_u32(&code) != br_x17 && !code.failed)
		continue;
	stub->size = (uint64_t)(code.at - start);
	return !code.failed && stub->slot != 0;
}

static bool decode(struct elf *elf, struct elf_section *section, uint64_t offset,
		   struct decoded *stub)
{
	struct cursor code = section_cursor(&section->reader, offset, STUB_SIZE_LIMIT);

	if (elf->machine == EM_AARCH64)
		return decode_arm64(code, section->address + offset, stub);
	return (elf->machine == EM_X86_64 || elf->machine == EM_386) &&
	       decode_x86(elf, code, section->address + offset, stub);
}

static bool find_relocation(struct elf *elf, struct elf_section *section,
			    const struct decoded *stub, struct relocation *found)
{
	struct cursor cursor = elf_cursor(section);

	for (uint32_t index = 0; cursor_left(&cursor) > 0; index++) {
		found->slot = elf_word(elf, &cursor);
		found->symbol = elf_word(elf, &cursor) >> (elf->is_64 ? 32 : 8);
		found->addend = section->type == SHT_RELA ? elf_word(elf, &cursor) : 0;
		if (stub->slot ? found->slot == stub->slot : index == stub->index)
			return !cursor.failed;
	}
	return false;
}

static bool name_stub(struct elf *elf, const struct decoded *decoded, struct plt_stub *stub)
{
	/* The general tables can be megabytes long, and only a few stubs need them. */
	static const char *const tables[] = { ".rela.plt", ".rel.plt", ".rela.iplt", ".rela.dyn",
					      ".rel.dyn" };
	struct symbol_table symbols = symbol_table_of(elf, elf_section_of_type(elf, SHT_DYNSYM));
	struct relocation relocation;

	for (size_t i = 0; i < (decoded->slot ? COUNT_OF(tables) : 1); i++) {
		if (!find_relocation(elf, elf_section(elf, tables[i]), decoded, &relocation))
			continue;

		struct elf_symbol symbol = symbol_table_get(&symbols, relocation.symbol);

		stub->target = symbol_table_name(&symbols, &symbol);
		stub->resolver = relocation.symbol ? 0 : relocation.addend;
		return stub->target || stub->resolver;
	}
	return false;
}

/* Tries each place where a stub that holds the offset could start, the farthest first. */
static bool find_in_section(struct elf *elf, struct elf_section *section, uint64_t offset,
			    struct plt_stub *stub)
{
	uint64_t step = elf->machine == EM_AARCH64 ? 4 : 8, nearest = offset - offset % step;
	uint64_t start = nearest - MIN(nearest, STUB_SIZE_LIMIT - step);

	for (struct decoded decoded = { 0 }; start <= nearest; start += step) {
		if (decode(elf, section, start, &decoded) && offset - start < decoded.size &&
		    name_stub(elf, &decoded, stub)) {
			stub->address = section->address + start;
			stub->size = decoded.size;
			return true;
		}
	}
	return false;
}

bool plt_find(struct elf *elf, uint64_t address, struct plt_stub *stub)
{
	vector_each(section, &elf->sections)
		if (address - section->address < section->reader.size && plt_is_section(section))
			return find_in_section(elf, section, address - section->address, stub);
	return false;
}

const char *plt_target_of_jump(struct elf *elf, uint64_t address)
{
	enum { JUMP_SIZE = 6 };
	struct elf_section *got = elf_section(elf, ".got");
	struct decoded jump;
	struct plt_stub stub;

	/* A slot elsewhere is a variable of the program's, which may change. */
	if (got && elf->machine == EM_X86_64 &&
	    decode_x86(elf, elf_loaded_at(elf, address, JUMP_SIZE), address, &jump) &&
	    jump.slot - got->address < got->reader.size && name_stub(elf, &jump, &stub))
		return stub.target;
	return NULL;
}
