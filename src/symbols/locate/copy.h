/* Evidence about a file that is offered as a copy of one which ran, and has no id to show. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/mapping.h"

/* Whether loading the file would have made a mapping with that offset and size. */
bool copy_fits_mapping(const struct elf *copy, const struct object_mapping *mapping);
/* Stripping a file, or moving its debug information out, leaves its code the same. */
bool copy_has_code_of(struct elf *copy, struct elf *original);
