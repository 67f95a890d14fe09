#include "base/number_set.h"

#include <ctype.h>
#include <limits.h>

/* Far more CPUs than Linux supports; keeps "0-2000000000" from taking all memory. */
enum { WIDEST_RANGE = 65536 };

static size_t lower_bound(const struct number_set *set, int number)
{
	size_t low = 0, high = set->numbers.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->numbers.items[middle] < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ptrdiff_t number_set_find(const struct number_set *set, int number)
{
	size_t at = lower_bound(set, number);

	return at < set->numbers.count && set->numbers.items[at] == number ? (ptrdiff_t)at : -1;
}

struct error *number_set_add(struct number_set *set, int number)
{
	if (number_set_has(set, number))
		return NULL;
	size_t at = lower_bound(set, number);
	TRY(vector_push(&set->numbers, number));
	int *items = set->numbers.items;
	memmove(items + at + 1, items + at, (set->numbers.count - 1 - at) * sizeof(*items));
	items[at] = number;
	return NULL;
}

void number_set_remove(struct number_set *set, int number)
{
	ptrdiff_t at = number_set_find(set, number);
	int *items = set->numbers.items;

	if (at >= 0)
		memmove(items + at, items + at + 1,
			(--set->numbers.count - (size_t)at) * sizeof(*items));
}

/* Gives -1 if no number in range is there. */
static long scan_number(const char **text)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return -1;
	long number = strtol(*text, &end, 10);
	*text = end;
	return number < INT_MAX ? number : -1;
}

struct error *number_set_parse(struct number_set *set, const char *text)
{
	for (const char *at = text; *at;) {
		long first = scan_number(&at), last = first;

		if (*at == '-') {
			at++;
			last = scan_number(&at);
		}
		if (first < 0 || last < first || last - first >= WIDEST_RANGE ||
		    (*at && *at != ','))
			return error_hint(
				error_new(ERROR_USAGE, "'%s' is not a list of numbers", text),
				"write numbers and rising ranges with commas between, as in 0-3,8");
		for (long number = first; number <= last; number++)
			TRY(number_set_add(set, (int)number));
		at += *at == ',';
	}
	return NULL;
}

bool number_set_overlaps(const struct number_set *a, const struct number_set *b)
{
	vector_each(number, &a->numbers) {
		if (number_set_has(b, *number))
			return true;
	}
	return false;
}

void number_set_write(const struct number_set *set, struct output *output)
{
	const int *items = set->numbers.items;

	for (size_t first = 0, last; first < set->numbers.count; first = last + 1) {
		last = first;
		while (last + 1 < set->numbers.count && items[last + 1] == items[last] + 1)
			last++;
		output_format(output, "%s%d", first ? "," : "", items[first]);
		if (last > first)
			output_format(output, "-%d", items[last]);
	}
}

void number_set_free(struct number_set *set)
{
	vector_free(&set->numbers);
}
