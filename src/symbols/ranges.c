#include "symbols/ranges.h"

#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS };

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
	size_t next[DIGIT_VALUES + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGIT_VALUES + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGIT_VALUES]++] = from[i];
}

/* A radix sort: the addresses of one object differ in only three or four of their bytes. */
struct error *ranges_sort(struct ranges *ranges)
{
	struct range *items = ranges->list.items;
	size_t count = ranges->list.count;
	uint64_t differing = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		differing |= items[i].start ^ items[0].start;
		sorted &= items[i - 1].start <= items[i].start;
	}
	if (sorted)
		return NULL;

	AUTO_FREE struct range *spare = reallocarray(NULL, count, sizeof(*spare));
	struct range *from = items, *to = spare;

	TRY_ALLOCATE(spare);
	memory_expect_filling(spare, count * sizeof(*spare));
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((differing >> shift) % DIGIT_VALUES == 0)
			continue;
		sort_by_digit(from, to, count, shift);
		from = to;
		to = from == items ? spare : items;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	return NULL;
}

/* The last range up to `index` that ends after the address, or NO_ID. */
static uint32_t last_reaching(const struct range *items, uint32_t index, uint64_t address)
{
	while (index != NO_ID && items[index].end <= address)
		index = items[index].outer;
	return index;
}

struct error *ranges_index(struct ranges *ranges)
{
	struct error *error = ranges->list.count < NO_ID ? ranges_sort(ranges) : error_no_memory();
	struct range *items = ranges->list.items;

	if (error)
		ranges_free(ranges);
	for (uint32_t i = 0; i < ranges->list.count; i++)
		items[i].outer = last_reaching(items, i - 1, items[i].end);
	return error;
}

static const struct range *find_among(const struct ranges *ranges, size_t count, uint64_t address)
{
	uint32_t index = last_reaching(ranges->list.items, (uint32_t)count - 1, address);

	return index == NO_ID ? NULL : &ranges->list.items[index];
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		__builtin_prefetch(&ranges->list.items[low + (middle - low) / 2]);
		__builtin_prefetch(&ranges->list.items[middle + (high - middle) / 2]);
		if (ranges->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return find_among(ranges, low, address);
}

const struct range *ranges_find_earlier(const struct ranges *ranges, const struct range *range,
					uint64_t address)
{
	return find_among(ranges, (size_t)(range - ranges->list.items), address);
}
