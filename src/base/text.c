#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"

enum { LONGEST_COMPARED = 127 };

locale_t text_plain_locale(void)
{
	/* For "C", glibc and musl hand out a static object: this neither allocates nor fails. */
	return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

char *text_format_list(const char *format, va_list arguments)
{
	char *text;
	locale_t locale = uselocale(text_plain_locale());
	int length = vasprintf(&text, format, arguments);

	uselocale(locale);
	return length < 0 ? NULL : text;
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_format_list(format, arguments);
	va_end(arguments);
	return text;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_is_listed(const char *list, char separator, const char *word)
{
	for (const char *end;; list = end + 1) {
		end = strchrnul(list, separator);
		if (text_after(list, word) == end)
			return true;
		if (!*end)
			return false;
	}
}

char *text_put_utf8(char *text, uint32_t character)
{
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*text++ = (char)((more ? 0xff80U >> more : 0) | character >> 6 * more);
	while (more--)
		*text++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return text;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int text_folder_length(const char *path)
{
	return (int)(text_base_name(path) - path);
}

bool text_to_u64(const char *text, uint64_t *value)
{
	bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	*value = strtoull(text, &end, hex ? 16 : 10);
	return !errno && !*end;
}

bool text_to_i64(const char *text, int64_t *value)
{
	bool negative = text[0] == '-';
	uint64_t magnitude;

	if (!text_to_u64(text + negative, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*value = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

bool text_to_double(const char *text, double *value)
{
	char *end;

	*value = strtod_l(text, &end, text_plain_locale());
	return end != text && !*end && !isspace((unsigned char)text[0]) && isfinite(*value);
}

/* Gives the unit that follows a number and perhaps a space, or NULL if there is no number. */
static const char *scan_amount(const char *text, long double *amount)
{
	char *end;

	if (!isdigit((unsigned char)text[text[0] == '.']))
		return NULL;
	*amount = strtold_l(text, &end, text_plain_locale());
	return end + (*end == ' ');
}

static bool amount_round(long double amount, uint64_t *value)
{
	if (amount + 0.5L >= 0x1p64L)
		return false;
	*value = (uint64_t)(amount + 0.5L);
	return true;
}

bool text_to_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "KMGT";
	long double amount;
	const char *unit = scan_amount(text, &amount);

	if (!unit || !*unit)
		return text_to_u64(text, bytes);

	const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
	if (prefix) {
		amount *= (long double)(UINT64_C(1) << (10 * (prefix - prefixes + 1)));
		unit += 1 + (unit[1] == 'i' || unit[1] == 'I');
	}
	return (!*unit || strcasecmp(unit, "B") == 0) && amount_round(amount, bytes);
}

bool text_to_duration(const char *text, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = { { "ns", 1 },
		      { "us", MICROSECOND },
		      { "ms", MILLISECOND },
		      { "s", SECOND },
		      { "m", 60 * SECOND },
		      { "h", 3600 * SECOND },
		      { "d", 86400 * SECOND } };
	long double amount;
	const char *unit = scan_amount(text, &amount);

	for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
		if (text_equal(unit, units[i].name))
			return amount_round(amount * (long double)units[i].length, nanoseconds);
	}
	return false;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours; case is ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_COMPARED + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3],
		       *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t gap = MIN(above[j], row[j - 1]) + 1;
			size_t replace = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			row[j] = MIN(gap, replace);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(candidate);

	if (typed_length > LONGEST_COMPARED || length > LONGEST_COMPARED)
		return;
	size_t distance = edit_distance(nearest->typed, typed_length, candidate, length);
	if (distance > (typed_length + 2) / 3 || (nearest->best && distance >= nearest->distance))
		return;
	nearest->best = candidate;
	nearest->distance = distance;
}
