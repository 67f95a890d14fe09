#include "render/report/percent_format.h"

#include <math.h>

/* Rounds as printf does: by the exact value of the double, and to even on a true tie. */
static uint64_t hundredths_of(double percent)
{
	return (uint64_t)llrintl((long double)percent * 100);
}

int percent_format_write(struct output *output, double percent, int width, bool colour)
{
	uint64_t hundredths = hundredths_of(fmin(percent, 1e15));
	char fraction[] = { '.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10),
			    '%' };
	int length = 1 + (int)sizeof(fraction);

	colour = colour && percent > MIDDLING_SHARE;
	if (colour)
		output_text(output, percent >= LARGE_SHARE ? "\033[31m" : "\033[32m");
	output_decimal(output, hundredths / 100, width - 3);
	output_bytes(output, fraction, sizeof(fraction));
	if (colour)
		output_text(output, "\033[m");
	for (uint64_t rest = hundredths / 1000; rest; rest /= 10)
		length++;
	return MAX(length, width + 1);
}
