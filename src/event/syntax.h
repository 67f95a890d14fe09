/* The grammar of -e, with no knowledge of what the names mean. Results live in the given arena. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

/* A piece of the text, without its quotes. */
struct syntax_word {
	const char *text; /* NULL if it was left out */
	size_t at;
};

struct term {
	struct syntax_word name, value;
	struct term *next;
};

enum spec_kind {
	SPEC_NAME, /* name, or name/terms/ where the name may be a PMU's */
	SPEC_PAIR, /* name:second, a tracepoint unless `second` proves to be modifiers */
	SPEC_BREAKPOINT, /* mem:name/length:second */
	SPEC_UPROBE, /* uprobe:name:second */
	SPEC_KPROBE, /* kprobe:second */
	SPEC_SDT, /* name:second, where the name begins with sdt_ */
};

struct spec_group {
	struct syntax_word name, modifiers;
};

/* One event as it was typed. */
struct spec {
	enum spec_kind kind;
	struct syntax_word whole, name, second, length, modifiers;
	bool on_return; /* uretprobe or kretprobe */
	struct syntax_word term_text; /* what stands between the slashes */
	struct term *terms;
	struct syntax_word fetches; /* of a probe; they are not part of `whole` */
	const struct spec_group *group; /* NULL outside braces */
	struct spec *next;
};

/* On failure, `blame` is the offset of the fault in the text. */
MUST_CHECK struct error *syntax_parse(const char *text, struct arena *arena, struct spec **first,
				      size_t *blame);
/* A bare list of terms, as in a PMU's events folder. */
MUST_CHECK struct error *syntax_parse_terms(const char *text, struct arena *arena,
					    struct term **first);
