/* Gives the input to the other parsers of names: kallsyms, JIT files and saved names. */
#include <endian.h>
#include <zlib.h>

#include "fuzz.h"
#include "symbols/demangle.h"
#include "symbols/embedded/embedded_format.h"
#include "symbols/jit/jit_formats.h"
#include "symbols/kernel/kallsyms.h"

enum { QUESTION_LIMIT = 64 };

static void check(struct symbol symbol, uint64_t address)
{
	if (symbol.name && (strlen(symbol.name) == 0 || address - symbol.start >= symbol.size))
		abort();
}

static void try_kallsyms(const uint8_t *data, size_t size)
{
	CLEANUP(kallsyms_free) struct kallsyms list = { 0 };

	output_bytes(&list.text, data, size);
	if (error_discard(kallsyms_parse(&list)))
		return;
	kallsyms_address_of(&list, "_text");
	vector_each(range, &list.ranges.list)
		check(kallsyms_find(&list, range->start, NULL), range->start);
}

static void try_jit(const uint8_t *data, size_t size)
{
	CLEANUP(jit_table_free) struct jit_table table = { 0 };
	CLEANUP(jitdump_free) struct jitdump dump = { .use_times = true };
	struct cursor as_dump = cursor_over(data, size), as_map = as_dump;

	error_discard(jitdump_parse(&dump, &as_dump, &table));
	error_discard(perf_map_parse(&as_map, 0, TIME_UNKNOWN, &table));
	for (size_t i = 0; i < MIN(table.codes.count, QUESTION_LIMIT); i++) {
		struct jit_code code = table.codes.items[i];

		const struct jit_code *found = jit_table_at(&table, code.start, code.by).code;

		if (found)
			check((struct symbol){ found->name, found->start, found->size },
			      code.start);
		jit_lines_find(code.lines, code.size / 2);
	}
}

/* The checksum is added, or hardly an input would get past it. */
static void try_embedded(const uint8_t *data, size_t size)
{
	CLEANUP(embedded_names_free) struct embedded_names embedded = { 0 };
	AUTO_OUTPUT struct output bytes = { 0 };

	output_bytes(&bytes, data, size);
	output_u32(&bytes, htole32((uint32_t)crc32_z(0, data, size)));
	if (error_discard(embedded_names_read((struct bytes){ (uint8_t *)bytes.data, bytes.size },
					      &embedded)))
		return;
	vector_each(object, &embedded.objects)
		if (!embedded_names_find(&embedded, object->key, object->since))
			abort();
}

static void try_shorten(const uint8_t *data, size_t size)
{
	AUTO_FREE char *name = fuzz_text(data, size);
	AUTO_OUTPUT struct output shown = { 0 };

	demangle_shorten(name, 20, &shown);
	if (shown.size > strlen(name))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_kallsyms(data, size);
	try_jit(data, size);
	try_embedded(data, size);
	try_shorten(data, size);
	return 0;
}
