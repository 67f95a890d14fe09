/* The encoding of the names that a recording keeps. See docs/reference/file-format.md. */
#pragma once

#include "base/interner.h"
#include "symbols/jit/jit_table.h"
#include "symbols/locate/build_match.h"

struct embedded_name {
	struct jit_code
		code; /* the name is "" unless `gap` is NAME_FOUND; only JIT code has times */
	enum unresolved_reason gap;
	bool is_dumped; /* from a jitdump */
	bool is_overloaded; /* these two are as in struct symbol */
	const char *folded;
	bool is_inherited; /* JIT code that the process had from its parent */
};

struct embedded_object {
	struct bytes key; /* tells it from the others, along with `since` */
	uint64_t since; /* the time of its first mapping */
	struct build_id build_id;
	struct fingerprint fingerprint;
	enum unresolved_reason absence; /* why the recorder had no file; NAME_FOUND if it had */
	uint32_t runtime; /* which JIT it is: see runtime.h */
	bool has_cycle_times; /* as in struct jit */
	VECTOR(struct embedded_name) names;
	uint32_t earlier; /* when read: the one before it with the same key, or NO_ID */
};

/* Of the objects with one key, a mapping belongs to the last that began by then, or the first. */
static inline bool version_is_nearer(uint64_t since, uint64_t other, uint64_t time)
{
	return other > time ? since < other : since > other && since <= time;
}

/* What was read. It points into the bytes. All zeros is empty. */
struct embedded_names {
	VECTOR(struct embedded_object) objects;
	struct arena lines;
	struct interner keys;
	VECTOR(uint32_t) last_by_key;
};

/* Gives ERROR_DAMAGED, or ERROR_UNSUPPORTED for a later version. It must be freed either way. */
MUST_CHECK struct error *embedded_names_read(struct bytes bytes, struct embedded_names *embedded);
/* The one that a mapping of that time belongs to, or NULL. */
const struct embedded_object *embedded_names_find(const struct embedded_names *embedded,
						  struct bytes key, uint64_t time);
void embedded_names_free(struct embedded_names *embedded);

MUST_CHECK struct error *embedded_names_write(const struct embedded_object *objects, size_t count,
					      struct output *output);
