/* Names for locations. Each distinct location is looked up once, and only as deeply as is asked. */
#pragma once

#include "session/session.h"
#include "symbols/name_store.h"

enum function_kind {
	FUNCTION_NAMED,
	FUNCTION_INLINED, /* one for each name in a dso, wherever it was inlined */
	FUNCTION_UNNAMED, /* bounded by its unwind range if it has one, and else a single address */
	FUNCTION_CUT, /* the mark that stands in for missing callers */
};

struct function {
	uint32_t id;
	uint32_t name_id; /* dense, and equal for equal names: for views that merge by name */
	enum function_kind kind;
	enum unresolved_reason gap; /* why it is FUNCTION_UNNAMED */
	/* As symbol_name_write() gives it; "0x0000000000001130" (its start) if unnamed; "[cut:
	 * REASON]". */
	const char *name;
	const char *linkage_name; /* as the object has it, still mangled; NULL if there is none */
	/* Other names that a user may ask for: see function_other_names_each(). Never NULL. */
	const char *other_names;
	bool is_folded; /* several functions share this code, and `name` lists them */
	const struct dso *dso;
	uint64_t start, size; /* offsets, as in struct symbol; 0 for an inlined function */
};

/* Declares `name` as each other name: "scale" for "scale(int)", or each folded function. */
#define function_other_names_each(name, function) \
	for (const char *(name) = (function)->other_names; *(name); (name) += strlen(name) + 1)

/* A location is one of these, or several if calls were inlined there. */
struct source_frame {
	const struct function *function;
	const char *file; /* or NULL. Equal names are the same pointer. */
	uint32_t line;
	uint32_t start_line; /* where `function` is defined, or 0 */
};

struct source_frames {
	const struct source_frame *frames; /* innermost first; the last is names_function()'s */
	uint32_t count; /* at least 1 */
};

/* The function whose machine code holds the location. Needs no debug information. */
MUST_CHECK struct error *names_function(struct session *session, const struct location *location,
					const struct function **function);
MUST_CHECK struct error *names_source(struct session *session, const struct location *location,
				      struct source_frames *source);

/* Looks up every location so far, one dso to a thread, so that the calls above are cheap. */
MUST_CHECK struct error *names_prepare(struct session *session, enum name_detail detail);

/* For a recorder: gives the store the names of every location so far. */
MUST_CHECK struct error *names_keep(struct session *session, struct name_store *store);
