/* One piece of a JIT's code as an ELF file, with its name, its lines and its unwinding rules. */
#pragma once

#include "base/build_id.h"
#include "symbols/jit/jit_formats.h"

/* Where the code is in the file, and also its address there. */
enum { JIT_ELF_CODE_OFFSET = 0x80 };

/* The file is 64-bit, in the host's byte order. `file` is an empty memory output. */
MUST_CHECK struct error *jit_elf_write(const struct jit_code *code, const struct jit_image *image,
				       struct output *file, struct build_id *build_id);
