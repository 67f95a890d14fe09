#include "event/syntax.h"

#include <ctype.h>

#include "base/text.h"

/* What ends each kind of word. Anything else may be part of one, and is judged when looked up. */
#define SPACES " \t\r\n"
#define ENDS_NAME SPACES ",/:{}='"
#define ENDS_TERM SPACES ",/{}='"
#define ENDS_VALUE SPACES ",/{}'"
#define ENDS_PATH ":"

struct scanner {
	const char *text;
	size_t at;
	struct arena *arena;
	struct spec **tail;
};

static char peek(const struct scanner *scanner)
{
	return scanner->text[scanner->at];
}

static bool accept(struct scanner *scanner, const char *token)
{
	if (!text_after(scanner->text + scanner->at, token))
		return false;
	scanner->at += strlen(token);
	return true;
}

static void spaces_skip(struct scanner *scanner)
{
	scanner->at += strspn(scanner->text + scanner->at, SPACES);
}

/* Takes a token that white space may surround. */
static bool accept_spaced(struct scanner *scanner, const char *token)
{
	size_t start = scanner->at;

	spaces_skip(scanner);
	if (!accept(scanner, token)) {
		scanner->at = start;
		return false;
	}
	spaces_skip(scanner);
	return true;
}

static struct error *expected(struct scanner *scanner, const char *what)
{
	spaces_skip(scanner);
	if (!peek(scanner))
		return error_new(ERROR_USAGE, "expected %s, but the text ends", what);
	return error_new(ERROR_USAGE, "expected %s before '%.20s'", what,
			 scanner->text + scanner->at);
}

/* The word is the text from `start` to the scanner's place. */
static struct error *word_keep(struct scanner *scanner, size_t start, struct syntax_word *word)
{
	word->at = start;
	word->text = arena_text_span(scanner->arena, scanner->text + start, scanner->at - start);
	return word->text ? NULL : error_no_memory();
}

static struct error *quoted_scan(struct scanner *scanner, const char *what,
				 struct syntax_word *word)
{
	size_t start = scanner->at;

	scanner->at += strcspn(scanner->text + start, "'");
	if (scanner->at == start)
		return expected(scanner, what);
	TRY(word_keep(scanner, start, word));
	return accept(scanner, "'") ? NULL : expected(scanner, "a closing quote");
}

static struct error *word_scan(struct scanner *scanner, const char *ends, const char *what,
			       struct syntax_word *word)
{
	size_t start = scanner->at;

	if (accept(scanner, "'"))
		return quoted_scan(scanner, what, word);
	scanner->at += strcspn(scanner->text + start, ends);
	return scanner->at > start ? word_keep(scanner, start, word) : expected(scanner, what);
}

static struct error *terms_scan(struct scanner *scanner, struct term **tail)
{
	do {
		struct term *term;

		TRY_ALLOCATE(term = *tail = arena_new(scanner->arena, struct term));
		tail = &term->next;
		spaces_skip(scanner);
		TRY(word_scan(scanner, ENDS_TERM, "a term", &term->name));
		if (accept_spaced(scanner, "="))
			TRY(word_scan(scanner, ENDS_VALUE, "a value", &term->value));
		/* event=NAME is another way to write NAME. */
		if (term->value.text && text_equal(term->name.text, "event") &&
		    isalpha((unsigned char)term->value.text[0]))
			*term = (struct term){ .name = term->value };
	} while (accept_spaced(scanner, ","));
	spaces_skip(scanner);
	return NULL;
}

/* The optional end of every event: /terms/ and modifiers, which need no colon after a slash. */
static struct error *suffix_scan(struct scanner *scanner, struct spec *spec)
{
	if (accept(scanner, "/")) {
		size_t start = scanner->at;

		if (peek(scanner) != '/')
			TRY(terms_scan(scanner, &spec->terms));
		TRY(word_keep(scanner, start, &spec->term_text));
		if (!accept(scanner, "/"))
			return expected(scanner, "',' or the closing '/'");
		if (!strchr(ENDS_NAME, peek(scanner)))
			return word_scan(scanner, ENDS_NAME, "modifiers", &spec->modifiers);
	}
	if (accept(scanner, ":"))
		return word_scan(scanner, ENDS_NAME, "modifiers", &spec->modifiers);
	return NULL;
}

/* Takes the token only if one of the characters follows it. */
static bool accept_before(struct scanner *scanner, char token, const char *characters)
{
	const char *next = scanner->text + scanner->at;

	if (next[0] != token || !next[1] || !strchr(characters, next[1]))
		return false;
	scanner->at++;
	return true;
}

static struct error *breakpoint_scan(struct scanner *scanner, struct spec *spec)
{
	spec->kind = SPEC_BREAKPOINT;
	TRY(word_scan(scanner, ENDS_NAME, "an address", &spec->name));
	if (accept_before(scanner, '/', "0123456789"))
		TRY(word_scan(scanner, ENDS_NAME, "a length", &spec->length));
	if (accept_before(scanner, ':', "rwx"))
		TRY(word_scan(scanner, ENDS_NAME, "r, w or x", &spec->second));
	return NULL;
}

/* As a name, but with the "::" of C++ and Rust, and the colon of a line or a USDT probe. */
static struct error *function_scan(struct scanner *scanner, struct syntax_word *word)
{
	size_t start = scanner->at;

	if (accept(scanner, "'"))
		return quoted_scan(scanner, "a function", word);
	do
		scanner->at += strcspn(scanner->text + scanner->at, ENDS_NAME);
	while (accept(scanner, "::") || accept_before(scanner, ':', "0123456789"));
	if (text_after(scanner->text + start, "sdt_") && accept(scanner, ":"))
		scanner->at += strcspn(scanner->text + scanner->at, ENDS_NAME);
	return scanner->at > start ? word_keep(scanner, start, word) :
				     expected(scanner, "a function");
}

static struct error *uprobe_scan(struct scanner *scanner, struct spec *spec)
{
	spec->kind = SPEC_UPROBE;
	TRY(word_scan(scanner, ENDS_PATH, "a program or library", &spec->name));
	if (!accept(scanner, ":"))
		return error_hint(expected(scanner, "':' and a function"),
				  "the form is uprobe:PATH:FUNCTION");
	return function_scan(scanner, &spec->second);
}

static struct error *stem_scan(struct scanner *scanner, struct spec *spec)
{
	if (accept(scanner, "mem:"))
		return breakpoint_scan(scanner, spec);
	if ((spec->on_return = accept(scanner, "uretprobe:")) || accept(scanner, "uprobe:"))
		return uprobe_scan(scanner, spec);
	if ((spec->on_return = accept(scanner, "kretprobe:")) || accept(scanner, "kprobe:")) {
		spec->kind = SPEC_KPROBE;
		return function_scan(scanner, &spec->second);
	}
	TRY(word_scan(scanner, ENDS_NAME, "an event", &spec->name));
	if (!accept(scanner, ":"))
		return NULL;
	spec->kind = text_after(spec->name.text, "sdt_") ? SPEC_SDT : SPEC_PAIR;
	return word_scan(scanner, ENDS_NAME, "modifiers or a tracepoint's name", &spec->second);
}

static struct error *event_scan(struct scanner *scanner, const struct spec_group *group)
{
	size_t start = scanner->at;
	struct spec *spec;

	TRY_ALLOCATE(spec = *scanner->tail = arena_new(scanner->arena, struct spec));
	scanner->tail = &spec->next;
	spec->group = group;
	TRY(stem_scan(scanner, spec));
	TRY(suffix_scan(scanner, spec));
	TRY(word_keep(scanner, start, &spec->whole));
	if (spec->kind != SPEC_UPROBE && spec->kind != SPEC_KPROBE && spec->kind != SPEC_SDT)
		return NULL;
	size_t end = scanner->at;

	spaces_skip(scanner);
	start = scanner->at;
	if (start > end)
		scanner->at += strcspn(scanner->text + start, ",}");
	return scanner->at > start ? word_keep(scanner, start, &spec->fetches) : NULL;
}

static struct error *group_scan(struct scanner *scanner)
{
	struct spec_group *group;

	TRY_ALLOCATE(group = arena_new(scanner->arena, struct spec_group));
	if (peek(scanner) != '{')
		TRY(word_scan(scanner, ENDS_NAME, "a group's name", &group->name));
	accept_spaced(scanner, "{");
	do {
		if (peek(scanner) == '{')
			return error_new(ERROR_USAGE, "a group cannot hold another group");
		TRY(event_scan(scanner, group));
	} while (accept_spaced(scanner, ","));
	if (!accept_spaced(scanner, "}"))
		return expected(scanner, "',' or the closing '}'");
	return accept(scanner, ":") ?
		       word_scan(scanner, ENDS_NAME, "modifiers", &group->modifiers) :
		       NULL;
}

static struct error *list_scan(struct scanner *scanner)
{
	spaces_skip(scanner);
	do {
		const char *next = scanner->text + scanner->at;

		TRY(next[strcspn(next, ENDS_NAME)] == '{' ? group_scan(scanner) :
							    event_scan(scanner, NULL));
	} while (accept_spaced(scanner, ","));
	spaces_skip(scanner);
	return peek(scanner) ? expected(scanner, "','") : NULL;
}

struct error *syntax_parse(const char *text, struct arena *arena, struct spec **first,
			   size_t *blame)
{
	struct scanner scanner = { .text = text, .arena = arena, .tail = first };
	struct error *error = list_scan(&scanner);

	*blame = scanner.at;
	return error;
}

struct error *syntax_parse_terms(const char *text, struct arena *arena, struct term **first)
{
	struct scanner scanner = { .text = text, .arena = arena };

	*first = NULL;
	if (*text)
		TRY(terms_scan(&scanner, first));
	return peek(&scanner) ? expected(&scanner, "','") : NULL;
}
