/* A program needs no section headers to run: some tools strip them, and a cut file loses them. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Gives a file with no sections those that the loader knows: unwind tables and dynamic symbols. */
void elf_infer_sections(struct elf *elf);
