/*
 * The part of naming that any thread can do: asking an object about a location, and demangling what
 * it says. Only the owner can turn the answers into ids (symbolize.c).
 */
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "session/item.h"

#define MAX_INLINED 64

/* The locations of one function share this. */
struct symbol_answer {
	struct symbol symbol;
	/* As symbol_name.h spells them; NULL if that is left to the owner. */
	const char *name, *other_names;
	const struct function *function; /* the owner's, once it has made one */
};

struct answer {
	struct symbol_answer *symbol;
	const struct source_line *lines;
	struct symbol_answer **inlined; /* for each line but the last; or NULL */
	uint32_t line_count;
	bool has_lines; /* they were asked for */
};

/* Holds answers about one dso. Start with `mangled` set, and the rest zero. One thread. */
struct answers {
	bool mangled;
	struct id_map by_symbol;
	VECTOR(struct symbol_answer *) symbols;
	struct output scratch;
	struct arena arena;
};

/* These ask the object, and keep nothing. */
struct symbol symbol_ask(const struct location *location);
size_t lines_ask(const struct location *location, struct source_line lines[MAX_INLINED]);
/* What stands for the function that was inlined at a line. */
struct symbol symbol_of_inlined(const struct source_line *line);

/* The answer has the location's symbol, and lasts until answers_free(). */
MUST_CHECK struct error *answers_add(struct answers *answers, const struct location *location,
				     struct answer **answer);
MUST_CHECK struct error *answers_add_lines(struct answers *answers, const struct location *location,
					   struct answer *answer);
void answers_free(struct answers *answers);
