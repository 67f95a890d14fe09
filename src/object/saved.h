/* The encoding of the names that a recording keeps. docs/symbols.md gives the layout. */
#pragma once

#include "base/interner.h"
#include "object/identity.h"
#include "object/jit_table.h"

struct saved_name {
	struct jit_code code; /* the name is "" in a gap; only JIT code has times */
	enum name_gap gap;
	bool is_dumped; /* from a jitdump */
	bool is_overloaded; /* these two are as in struct symbol */
	const char *folded;
	bool is_inherited; /* JIT code that the process had from its parent */
};

struct saved_object {
	struct bytes key; /* tells it from the others, along with `since` */
	uint64_t since; /* the time of its first mapping */
	struct build_id build_id;
	struct fingerprint fingerprint;
	enum name_gap absence; /* why the recorder had no file; NAME_FOUND if it had */
	uint32_t runtime; /* which JIT it is: see runtime.h */
	bool has_cycle_times; /* as in struct jit */
	VECTOR(struct saved_name) names;
	uint32_t earlier; /* when read: the one before it with the same key, or NO_ID */
};

/* Of the objects with one key, a mapping belongs to the last that began by then, or the first. */
static inline bool version_is_nearer(uint64_t since, uint64_t other, uint64_t time)
{
	return other > time ? since < other : since > other && since <= time;
}

/* What was read. It points into the bytes. All zeros is empty. */
struct saved_names {
	VECTOR(struct saved_object) objects;
	struct arena lines;
	struct interner keys;
	VECTOR(uint32_t) last_by_key;
};

/* Gives ERROR_DAMAGED, or ERROR_UNSUPPORTED for a later version. It must be freed either way. */
MUST_CHECK struct error *saved_names_read(struct bytes bytes, struct saved_names *saved);
/* The one that a mapping of that time belongs to, or NULL. */
const struct saved_object *saved_names_find(const struct saved_names *saved, struct bytes key,
					    uint64_t time);
void saved_names_free(struct saved_names *saved);

MUST_CHECK struct error *saved_names_write(const struct saved_object *objects, size_t count,
					   struct output *output);
