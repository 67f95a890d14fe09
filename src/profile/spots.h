/* Places in code, told apart only as finely as a view asks. A location is resolved once. */
#pragma once

#include "base/interner.h"
#include "profile/names.h"

/* What can tell two samples, or two frames, apart. */
enum aspect {
	ASPECT_MODULE = 1 << 0,
	ASPECT_FUNCTION = 1 << 1,
	ASPECT_FILE = 1 << 2,
	ASPECT_LINE = 1 << 3, /* where there is no line, the address stands in */
	ASPECT_ADDRESS = 1 << 4,

	ASPECT_COMM = 1 << 5,
	ASPECT_PROCESS = 1 << 6,
	ASPECT_THREAD = 1 << 7,
	ASPECT_COMMAND_LINE = 1 << 8,
};

#define CODE_ASPECTS (ASPECT_COMM - 1)

/* The first frame that was seen there. What no aspect needs may be NULL. */
struct spot {
	struct location location; /* a copy, which saves each row of a table a cache miss */
	const struct function *function;
	const char *file;
	uint32_t line;
	uint32_t site; /* the first spot that belongs in the same row of a table */
	uint32_t label; /* the first spot that is the same node of a call tree */
};

struct spot_options {
	unsigned site_aspects, label_aspects;
	bool inlines; /* inlined functions are frames of their own */
	bool modules_by_path; /* otherwise ASPECT_MODULE takes those of one name as one */
};

struct spot_index {
	VECTOR(uint32_t) firsts; /* the first spot of each class, plus one */
	struct interner classes; /* unused where a function's or a module's id is the class */
};

struct location_spots {
	uint32_t own; /* the innermost line, in the function whose machine code this is */
	uint32_t first, count; /* in `frames` */
};

/* Start as { .session = session, .options = options }. */
struct spots {
	struct session *session;
	struct spot_options options;
	VECTOR(struct spot) list; /* by id */
	VECTOR(uint32_t) frames; /* spot ids: a run for each location, outermost first */
	VECTOR(struct location_spots) by_location;
	struct interner module_names;
	VECTOR(uint32_t) name_of_module;
	struct spot_index all, sites, labels;
};

/* Resolves the session's locations that are new since the last call, on all threads. */
MUST_CHECK struct error *spots_update(struct spots *spots);
void spots_free(struct spots *spots);
