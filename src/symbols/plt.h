/*
 * The stubs through which a program calls other libraries. They have no symbols, and each linker
 * lays them out in its own way, so a stub is decoded: it is named after the slot that it jumps by.
 */
#pragma once

#include "symbols/elf/elf_file.h"

struct plt_stub {
	uint64_t address, size;
	const char *target; /* NULL if it calls an indirect function of this same file */
	uint64_t resolver; /* the address of that function's resolver */
};

bool plt_is_section(const struct elf_section *section);
bool plt_find(struct elf *elf, uint64_t address, struct plt_stub *stub);
/* The import that the instruction at the address jumps to, by its slot in the GOT; or NULL. */
const char *plt_target_of_jump(struct elf *elf, uint64_t address);
