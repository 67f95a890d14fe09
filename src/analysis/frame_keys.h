/* Places in code, told apart only as finely as a view asks. A location is resolved once. */
#pragma once

#include "base/interner.h"
#include "session/symbolize.h"

/* What can tell two samples, or two frames, apart. */
enum group_key {
	GROUP_KEY_DSO = 1 << 0,
	GROUP_KEY_FUNCTION = 1 << 1,
	GROUP_KEY_FILE = 1 << 2,
	GROUP_KEY_LINE = 1 << 3, /* where there is no line, the address stands in */
	GROUP_KEY_ADDRESS = 1 << 4,

	GROUP_KEY_COMM = 1 << 5,
	GROUP_KEY_PROCESS = 1 << 6,
	GROUP_KEY_THREAD = 1 << 7,
	GROUP_KEY_COMMAND_LINE = 1 << 8,
	GROUP_KEY_HOST = 1 << 9,
};

#define CODE_GROUP_KEYS (GROUP_KEY_COMM - 1)

/* The first frame that was seen there. A member that no group key needs may be NULL. */
struct frame_key {
	struct location location; /* a copy, which saves each row of a histogram a cache miss */
	const struct function *function;
	const char *file;
	uint32_t line;
	uint32_t entry_key; /* the first frame key that belongs in the same entry */
	uint32_t label; /* the first frame key that is the same node of a call tree */
};

struct frame_key_options {
	unsigned entry_group_keys, label_group_keys;
	bool inlines; /* inlined functions are frames of their own */
	bool dsos_by_path; /* otherwise GROUP_KEY_DSO takes those of one name as one */
};

struct frame_key_index {
	VECTOR(uint32_t) firsts; /* the first frame key of each class, plus one */
	struct interner classes; /* unused where a function's or a dso's id is the class */
};

struct location_frame_keys {
	uint32_t own; /* the innermost line, in the function whose machine code this is */
	uint32_t first, count; /* in `frames` */
};

/* Start as { .session = session, .options = options }. */
struct frame_keys {
	struct session *session;
	struct frame_key_options options;
	VECTOR(struct frame_key) list; /* by id */
	VECTOR(uint32_t) frames; /* frame key ids: a run for each location, outermost first */
	VECTOR(struct location_frame_keys) by_location;
	struct interner dso_names;
	VECTOR(uint32_t) name_of_dso;
	struct frame_key_index all, entry_keys, labels;
};

/* Resolves the session's locations that are new since the last call, on all threads. */
MUST_CHECK struct error *frame_keys_update(struct frame_keys *frame_keys);
void frame_keys_free(struct frame_keys *frame_keys);
