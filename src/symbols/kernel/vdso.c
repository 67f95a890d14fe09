#include "symbols/kernel/vdso.h"

#include "symbols/elf_symbols.h"

enum { STUB_SIZE_LIMIT = 32 };

struct inner_search {
	struct binary *binary;
	uint64_t address;
	struct symbol found;
};

/* Where the function's last instruction jumps to, or 0. */
static uint64_t jump_target(struct elf *elf, struct symbol stub)
{
	uint64_t end = stub.start + stub.size;

	if (elf->machine == EM_X86_64 && stub.size >= 5) {
		struct cursor code = elf_loaded_at(elf, end - 5, 5);

		return cursor_u8(&code) == 0xe9 ? end + (uint64_t)(int32_t)cursor_u32(&code) : 0;
	}
	if (elf->machine == EM_AARCH64 && stub.size >= 4) {
		struct cursor code = elf_loaded_at(elf, end - 4, 4);
		uint32_t branch = cursor_u32(&code);

		return branch >> 26 == 5 ? end - 4 + (uint64_t)((int32_t)(branch << 6) / 16) : 0;
	}
	return 0;
}

static bool follow_stub(void *context, UNUSED const char *name, uint64_t address)
{
	struct inner_search *search = context;
	struct elf *elf = binary_elf(search->binary);
	struct symbol stub = binary_symbol(search->binary, address);
	uint64_t target = stub.size <= STUB_SIZE_LIMIT ? jump_target(elf, stub) : 0;
	uint64_t size = target ? elf_unwind_bounds(elf, target).size : 0;

	if (search->address - target >= size)
		return true;
	/* A function that two of them share has no claim to either name. */
	if (search->found.name && search->found.name != stub.name) {
		search->found = (struct symbol){ .gap = NAME_NO_SYMBOL };
		return false;
	}
	search->found = (struct symbol){ stub.name, target, size };
	return true;
}

struct symbol vdso_inner_symbol(struct binary *binary, uint64_t address)
{
	struct inner_search search = { binary, address, { .gap = NAME_NO_SYMBOL } };

	binary_each_function(binary, follow_stub, &search);
	return search.found;
}
