#include "object/jit_formats.h"

#include "object/kallsyms.h"

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_USES_CYCLE_COUNTER = 1,
	ENTRY_HEADER_SIZE = 16,
	ENTRY_CODE_LOAD = 0,
	ENTRY_CODE_MOVE = 1,
};

static bool take_field(const char **at, uint64_t *value)
{
	if (!hex_take(at, value) || (**at != ' ' && **at != '\t'))
		return false;
	while (**at == ' ' || **at == '\t')
		++*at;
	return true;
}

struct error *perf_map_parse(struct cursor *input, uint64_t after, uint64_t by,
			     struct jit_table *table)
{
	for (const uint8_t *newline; (newline = memchr(input->at, '\n', cursor_left(input)));) {
		const char *at = cursor_take(input, (size_t)(newline - input->at) + 1);
		const char *end = (const char *)newline;
		struct jit_code code = { .after = after, .by = by };

		if (!take_field(&at, &code.start) || !take_field(&at, &code.size))
			continue;
		end -= end > at && end[-1] == '\r';
		TRY_ALLOCATE(code.name = arena_text_span(&table->names, at, (size_t)(end - at)));
		TRY(jit_table_add(table, code));
	}
	return NULL;
}

static void read_file_header(struct jitdump *dump, struct cursor *input)
{
	struct cursor header = *input;
	uint32_t magic = cursor_u32(&header);

	header.swapped = dump->swapped = magic != JITDUMP_MAGIC;
	cursor_u32(&header); /* the version */

	uint32_t size = cursor_u32(&header);

	cursor_take(&header, 20); /* the machine, the pid and a time */

	uint64_t flags = cursor_u64(&header);

	if (header.failed)
		return;
	dump->broken = size < JITDUMP_HEADER_SIZE ||
		       (dump->swapped && magic != __builtin_bswap32(JITDUMP_MAGIC));
	dump->use_times &= !(flags & JITDUMP_USES_CYCLE_COUNTER);
	dump->started = size <= cursor_left(input) && cursor_take(input, size);
}

static struct error *add_code(struct jitdump *dump, uint32_t kind, uint64_t time,
			      struct cursor body, struct jit_table *table)
{
	struct jit_code code = { .after = dump->use_times ? time : 0,
				 .by = dump->use_times ? time : TIME_UNKNOWN };

	/* The pid, the tid, a second copy of the address, and where moved code came from. */
	cursor_take(&body, kind == ENTRY_CODE_MOVE ? 24 : 16);
	code.start = cursor_u64(&body);
	code.size = cursor_u64(&body);

	uint64_t number = cursor_u64(&body);
	uint32_t earlier = id_map_get(&dump->code_by_number, number);
	size_t index = table->codes.count;

	if (kind == ENTRY_CODE_LOAD)
		TRY_ALLOCATE(code.name = arena_text(&table->names, cursor_text(&body)));
	else if (earlier != NO_ID)
		code.name = table->codes.items[earlier].name;
	if (body.failed || !code.name)
		return NULL;
	TRY(jit_table_add(table, code));
	return index < table->codes.count ?
		       id_map_set(&dump->code_by_number, number, (uint32_t)index) :
		       NULL;
}

struct error *jitdump_parse(struct jitdump *dump, struct cursor *input, struct jit_table *table)
{
	if (!dump->started)
		read_file_header(dump, input);
	while (dump->started && !dump->broken && cursor_left(input) >= ENTRY_HEADER_SIZE) {
		struct cursor entry = *input;

		entry.swapped = dump->swapped;

		uint32_t kind = cursor_u32(&entry), size = cursor_u32(&entry);
		uint64_t time = cursor_u64(&entry);

		dump->broken = size < ENTRY_HEADER_SIZE;
		if (dump->broken || size > cursor_left(input))
			break;
		cursor_take(input, size);
		if (kind == ENTRY_CODE_LOAD || kind == ENTRY_CODE_MOVE)
			TRY(add_code(dump, kind, time,
				     cursor_part(&entry, size - ENTRY_HEADER_SIZE), table));
	}
	if (dump->broken)
		cursor_take(input, cursor_left(input));
	return NULL;
}

void jitdump_free(struct jitdump *dump)
{
	id_map_free(&dump->code_by_number);
}
