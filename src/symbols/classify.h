/* What kind of object a mapping is of, what it is called, and what tells it from the others. */
#pragma once

#include "base/arena.h"
#include "symbols/mapping.h"

enum object_kind mapping_kind(const struct object_mapping *mapping);
bool mapping_is_jitdump(const struct object_mapping *mapping);
/* A file that `inject --jit` made of one entry of a jitdump. */
bool mapping_is_jitted(const struct object_mapping *mapping);
/* It may hold an ELF file or a JIT's code: only its contents can tell. */
bool mapping_is_memfd(const struct object_mapping *mapping);

/* Appends the key. Recordings keep it, so it must stay the same in every version. */
void mapping_write_key(const struct object_mapping *mapping, enum object_kind kind,
		       struct output *key);
/* The mapping's path must last as long as the arena. */
MUST_CHECK struct error *mapping_describe(const struct object_mapping *mapping,
					  enum object_kind kind, struct arena *arena,
					  struct object_info *info);
/* Without the kernel's " (deleted)". NULL when memory runs out. */
const char *mapping_file_path(const struct object_mapping *mapping, struct arena *arena);
/* Whether all objects with this key are one build, whenever they were mapped. */
bool key_has_build_id(struct bytes key);
