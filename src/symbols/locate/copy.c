#include "symbols/locate/copy.h"

static uint64_t page_end(uint64_t position, uint64_t page)
{
	return (position + page - 1) & -page;
}

static bool fits_with_page(const struct elf *copy, const struct object_mapping *mapping,
			   uint64_t page)
{
	const struct elf_segment *first = NULL;
	uint64_t mapped_end = page_end(mapping->offset + mapping->size, page), highest = 0;

	vector_each(segment, &copy->segments) {
		if (segment->type != PT_LOAD)
			continue;

		uint64_t start = segment->reader.offset & -page;
		uint64_t end = page_end(segment->reader.offset + segment->reader.size, page);

		first = first ? first : segment;
		highest = MAX(highest, segment->address + segment->memory_size);
		if (!(segment->flags & PF_X))
			continue;
		if (mapping->offset == start && mapped_end == end)
			return true;
		/* One with no time was read from /proc, and mprotect() may have split it before. */
		if (mapping->time == 0 && mapping->offset >= start && mapped_end <= end)
			return true;
	}
	/* A loader first maps the room for all the segments, as if that were the first one. */
	return first && mapping->offset == (first->reader.offset & -page) &&
	       page_end(mapping->size, page) == page_end(highest, page) - (first->address & -page);
}

bool copy_fits_mapping(const struct elf *copy, const struct object_mapping *mapping)
{
	static const uint64_t pages[] = { 4096, 16384, 65536 };

	for (size_t i = 0; i < COUNT_OF(pages); i++)
		if ((mapping->start | mapping->offset) % pages[i] == 0 &&
		    fits_with_page(copy, mapping, pages[i]))
			return true;
	return false;
}

bool copy_has_code_of(struct elf *copy, struct elf *original)
{
	if (copy->build_id.size > 0 && original->build_id.size > 0)
		return build_id_equal(&copy->build_id, &original->build_id);

	struct bytes a = section_whole(elf_reader(elf_section(copy, ".text")));
	struct bytes b = section_whole(elf_reader(elf_section(original, ".text")));

	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
