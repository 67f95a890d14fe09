/* Making, parsing and matching strings, the same in every locale. */
#pragma once

#include <locale.h>
#include <stdarg.h>
#include <string.h>

#include "base/common.h"

/* A new string for the caller to free; NULL when memory runs out. */
PRINTF_LIKE(1, 2)
char *text_format(const char *format, ...);
PRINTF_LIKE(1, 0)
char *text_format_list(const char *format, va_list arguments);

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows the prefix, or NULL if the text does not begin with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Some editors begin a file with a byte-order mark, which is no part of its text. */
static inline const char *text_without_bom(const char *text)
{
	return text_after(text, "\xef\xbb\xbf") ?: text;
}

bool text_ends_with(const char *text, const char *suffix);
/* Whether the word is one of those that the list has between its separators. */
bool text_is_listed(const char *list, char separator, const char *word);
/* Writes one to four bytes, with no NUL, and gives their end. */
char *text_put_utf8(char *text, uint32_t character);
/* What follows the last slash. */
const char *text_base_name(const char *path);
/* The length of what comes before that, for "%.*s". */
int text_folder_length(const char *path);

/* These accept only a whole string that is in range. Integers are decimal, or hex after 0x. */
bool text_to_u64(const char *text, uint64_t *value);
bool text_to_i64(const char *text, int64_t *value);
bool text_to_double(const char *text, double *value);
/* As in 4096, 512k, 1.5G, 1GB or 2 MiB. K, M, G and T are powers of 1024 in every spelling. */
bool text_to_size(const char *text, uint64_t *bytes);
/* As in 5ms or 1.5h: the unit is ns, us, ms, s, m, h or d. */
bool text_to_duration(const char *text, uint64_t *nanoseconds);

/* The "C" locale, for uselocale() and strtod_l(). It is never freed. */
locale_t text_plain_locale(void);

/* Finds the name that a mistyped one was most likely meant to be. Start as { .typed = text }. */
struct nearest {
	const char *typed;
	const char *best; /* NULL while nothing offered is close; otherwise the caller's string */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
