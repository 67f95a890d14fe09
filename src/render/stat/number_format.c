#include "render/stat/number_format.h"

#include "base/escape.h"

/* Whether a separator goes before the last `digits` digits. The last group size repeats. */
static bool group_starts(const char *grouping, size_t digits)
{
	size_t grouped = 0;

	while (*grouping > 0 && *grouping < 0x7f && grouped < digits) {
		grouped += (size_t)*grouping;
		grouping += grouping[1] != '\0';
	}
	return digits > 0 && grouped == digits;
}

int number_format_write(const struct number_format *number_format, struct output *output,
			double value, int width, int decimals)
{
	AUTO_OUTPUT struct output plain = { 0 }, marked = { 0 };

	output_format(&plain, "%.*f", decimals, value);
	const char *at = output_string(&plain);
	if (*at == '-')
		output_char(&marked, *at++);
	for (size_t left = strcspn(at, "."); left > 0; left--) {
		output_char(&marked, *at++);
		if (number_format->separator && group_starts(number_format->grouping, left - 1))
			output_text(&marked, number_format->separator);
	}
	if (*at)
		output_format(&marked, "%s%s", number_format->point ? number_format->point : ".",
			      at + 1);
	/* A mark from a single-byte locale is not UTF-8, and must not be escaped. */
	int columns = MIN(escape_width(output_string(&marked)), (int)marked.size);
	output_repeat(output, ' ', width - columns);
	output_text(output, output_string(&marked));
	return MAX(width, columns);
}
