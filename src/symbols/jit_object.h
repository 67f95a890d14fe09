/* The questions that only JIT code needs, under the rules of object.h. */
#pragma once

#include "base/error.h"
#include "symbols/symbol.h"

/* Whether the name at an offset can depend on the time, as when a JIT reuses memory. */
bool object_is_timed(struct object *object);
/* Stands for the code that was at the offset at that time; 0 if the time does not tell. */
uint64_t object_epoch(struct object *object, uint64_t offset, uint64_t time);

/* As object_lines(), for JIT code, whose one line comes from a jitdump. */
bool object_jit_line(struct object *object, uint64_t address, uint64_t epoch,
		     struct source_line *line);

/* With the object's lock held: its symbol, and the code that it had from its parent. */
struct jit_code;
struct symbol jit_object_symbol(struct object *object, uint64_t address, uint64_t epoch);
bool jit_object_inherited(struct object *object, uint64_t address, struct jit_code *code);
/* With the lock held: the epoch that stands for this answer. What it points to must last. */
struct jit_lines;
MUST_CHECK struct error *jit_object_add_epoch(struct object *object, const struct symbol *symbol,
					      const struct jit_lines *lines, uint64_t *epoch);
