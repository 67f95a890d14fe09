#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Red Hat's binutils-devel puts it */
#endif

#include "base/text.h"

/*
 * libiberty's C++ demangler takes stack in proportion to a name, so by default it refuses any over
 * a kilobyte. Real templates pass that. It also takes 64 bytes for each pair of a template and a
 * reference to a template's parameter. These limits keep the stack within a megabyte or two.
 */
enum { CXX_LENGTH_LIMIT = 8 * 1024, CXX_PAIR_LIMIT = 16 * 1024, SHOWN_LENGTH_LIMIT = 1024 * 1024 };

/*
 * The Rust demangler tells digits and letters by libiberty's table of character classes, which is
 * in an object that lacks the demanglers' permission to be linked into anything. This stands in.
 */
enum { CLASS_DIGIT = 0x04, CLASS_LOWER = 0x08, CLASS_UPPER = 0x80 };
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): libiberty's name */
__attribute__((weak)) const unsigned short _sch_istable[256] = {
	['0' ... '9'] = CLASS_DIGIT,
	['A' ... 'Z'] = CLASS_UPPER,
	['a' ... 'z'] = CLASS_LOWER,
};

struct sink {
	struct output *output;
	jmp_buf too_long;
};

/* A short name can stand for one that doubles at each step. The demanglers hold nothing to free. */
static void sink_append(const char *text, size_t size, void *context)
{
	struct sink *sink = context;

	output_bytes(sink->output, text, size);
	if (sink->output->size > SHOWN_LENGTH_LIMIT || sink->output->failure)
		longjmp(sink->too_long, 1);
}

/* Letters of identifiers are counted too, so this errs on the safe side. */
static bool cxx_fits_the_stack(const char *symbol)
{
	size_t templates = 0, references = 0;

	for (const char *at = symbol; *at; at++) {
		templates += *at == 'I';
		references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
	}
	return strlen(symbol) <= CXX_LENGTH_LIMIT && templates * references <= CXX_PAIR_LIMIT;
}

/*
 * "FG" or "DG" and a number bind that many lifetimes, and the Rust demangler counts through them
 * even where it prints nothing. With a 'Z' for the 'G' of each long one, a name still parses only
 * if those letters were all parts of identifiers. Gives whether there was any.
 */
static bool rust_mask_binders(char *symbol)
{
	bool masked = false;

	for (char *at = symbol; (at = strchr(at + 1, 'G'));) {
		if (strchr("FD", at[-1]) && isalnum((uint8_t)at[1]) && isalnum((uint8_t)at[2])) {
			*at = 'Z';
			masked = true;
		}
	}
	return masked;
}

/* Rust is tried first, as its older mangling is also well-formed C++. */
static bool demangle_whole(const char *symbol, int options, struct output *output)
{
	struct sink sink = { output };

	if (setjmp(sink.too_long))
		return false;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, sink_append, &sink))
		return true;
	output->size = 0;
	return cxx_fits_the_stack(symbol) &&
	       cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, sink_append,
					  &sink);
}

static bool is_sure_to_end(const char *symbol)
{
	if (!text_after(symbol, "_R"))
		return true;

	AUTO_FREE char *masked = strdup(symbol);
	AUTO_OUTPUT struct output unused = { 0 };

	return masked && (!rust_mask_binders(masked) || demangle_whole(masked, 0, &unused));
}

/* Appends nothing unless it succeeds. */
static bool demangle_with(const char *symbol, int options, struct output *output)
{
	if (!text_after(symbol, "_Z") && !text_after(symbol, "_R"))
		return false;

	const char *suffix = strchrnul(symbol, '@'); /* "@plt", or a version */
	/* With parameters, the demangler would also spell out the suffix of a clone. */
	AUTO_FREE char *mangled =
		strndup(symbol, strcspn(symbol, options & DMGL_PARAMS ? "@." : "@"));
	AUTO_OUTPUT struct output shown = { 0 };

	if (!mangled || !is_sure_to_end(mangled) || !demangle_whole(mangled, options, &shown) ||
	    shown.failure)
		return false;
	output_bytes(output, shown.data, shown.size);
	output_text(output, suffix);
	return true;
}

/* OCaml writes "caml", a module's name and its parts, and $XX for each character of an operator. */
static bool demangle_ocaml(const char *symbol, struct output *output)
{
	const char *at = text_after(symbol, "caml");

	if (!at || !isupper((uint8_t)*at))
		return false;
	while (*at) {
		bool is_escape =
			at[0] == '$' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
		char shown = is_escape ? (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16) : *at;
		size_t length = is_escape ? 3 : 1;

		if (text_after(at, "__")) {
			shown = '.';
			length = 2;
		} else if (is_escape && !ispunct((uint8_t)shown)) {
			shown = '$';
			length = 1;
		}
		output_bytes(output, &shown, 1);
		at += length;
	}
	return true;
}

void demangle(const char *symbol, struct output *output)
{
	if (!demangle_with(symbol, DMGL_NO_OPTS, output) && !demangle_ocaml(symbol, output))
		output_text(output, symbol);
}

void demangle_signature(const char *symbol, struct output *output)
{
	if (!demangle_has_parameters(symbol) ||
	    !demangle_with(symbol, DMGL_PARAMS | DMGL_RET_DROP, output))
		demangle(symbol, output);
}

bool demangle_has_parameters(const char *symbol)
{
	enum { RUST_HASH_LENGTH = 16 };
	const char *hash = strstr(symbol, "17h");

	while (hash && (strspn(hash + 3, "0123456789abcdef") != RUST_HASH_LENGTH))
		hash = strstr(hash + 1, "17h");
	return text_after(symbol, "_Z") && !(hash && hash[3 + RUST_HASH_LENGTH] == 'E');
}

/* How many characters at `at` are an operator's or an arrow's, whose angles are not brackets. */
static size_t operator_length(const char *at)
{
	static const char *const operators[] = {
		"operator<=>", "operator<<=", "operator>>=", "operator<<",
		"operator>>",  "operator<=",  "operator>=",  "operator->",
		"operator<",   "operator>",   "->"
	};

	if (*at == 'o' || *at == '-')
		for (size_t i = 0; i < COUNT_OF(operators); i++)
			if (text_after(at, operators[i]))
				return strlen(operators[i]);
	return 0;
}

/*
 * Writes "<...>" for each list of arguments that is inside `kept` others. Gives the depth of the
 * deepest list, or -1 if the brackets do not pair.
 */
static int write_to_depth(const char *name, int kept, struct output *output)
{
	int depth = 0, deepest = 0;

	for (const char *at = name; *at && depth >= 0;) {
		size_t length = operator_length(at);
		int change = length ? 0 : (*at == '<') - (*at == '>');

		length = MAX(length, 1);
		if (MIN(depth, depth + change) <= kept && (change || depth <= kept))
			output_bytes(output, at, length);
		if (change > 0 && depth == kept)
			output_text(output, "...");
		depth += change;
		deepest = MAX(deepest, depth);
		at += length;
	}
	return depth == 0 ? deepest : -1;
}

void demangle_shorten(const char *name, size_t width, struct output *output)
{
	enum { DEPTH_LIMIT = 32 };
	AUTO_OUTPUT struct output trial = { 0 };
	size_t length = strlen(name);
	int deepest = length > width ? write_to_depth(name, DEPTH_LIMIT, &trial) : 0;
	/* Rust's "<Type as Trait>::method" would say nothing without its outer brackets. */
	int min = name[0] == '<';
	bool shortened = false;

	for (int kept = MIN(deepest, DEPTH_LIMIT) - 1; kept >= min; kept--) {
		trial.size = 0;
		write_to_depth(name, kept, &trial);
		shortened = !trial.failure && trial.size < length;
		if (trial.size <= width)
			break;
	}
	output_text(output, shortened ? output_string(&trial) : name);
}
