#include "symbols/jit/jit_formats.h"

#include "base/escape.h"
#include "base/text.h"
#include "symbols/kernel/kallsyms.h"

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_USES_CYCLE_COUNTER = 1,
	ENTRY_HEADER_SIZE = 16,
	ENTRY_CODE_LOAD = 0,
	ENTRY_CODE_MOVE = 1,
	ENTRY_DEBUG_INFO = 2,
	ENTRY_UNWINDING_INFO = 4,
	SMALLEST_LINE_SIZE = 17,
	ELF_HEADER_SIZE = 64,
};

/* V8 fills the header's padding with this. */
#define V8_PADDING 0xdeadbeef

static bool take_field(const char **at, uint64_t *value)
{
	if (!hex_take(at, value) || (**at != ' ' && **at != '\t'))
		return false;
	while (**at == ' ' || **at == '\t')
		++*at;
	return true;
}

/*
 * HotSpot lists its code cache as it is at one moment. Before and after that, another method can be
 * at the same address, and nothing says whether one was. Its stubs stay. It alone pads both
 * numbers, and a method's name ends in its parameters.
 */
static bool is_snapshot_method(const char *line, const char *name, const char *end)
{
	enum { PADDED_FIELD = sizeof("0x0123456789abcdef") };
	const char *parameters = memchr(name, '(', (size_t)(end - name));

	return name - line == 2 * PADDED_FIELD && line[PADDED_FIELD - 1] == ' ' && parameters &&
	       parameters[-1] != ' ' && end[-1] == ')';
}

struct error *perf_map_parse(struct cursor *input, uint64_t after, uint64_t by,
			     struct jit_table *table)
{
	for (const uint8_t *newline; (newline = memchr(input->at, '\n', cursor_left(input)));) {
		const char *at = cursor_take(input, (size_t)(newline - input->at) + 1);
		const char *line = at, *end = (const char *)newline;
		struct jit_code code = { .after = after, .by = by };

		if (!take_field(&at, &code.start) || !take_field(&at, &code.size))
			continue;
		end -= end > at && end[-1] == '\r';
		if (at == end || !*at)
			continue;
		if (!table->takes_snapshot && is_snapshot_method(line, at, end)) {
			table->has_left_out_snapshot = true;
			continue;
		}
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

	dump->image.machine = (uint16_t)cursor_u32(&header);
	dump->is_v8s = cursor_u32(&header) == V8_PADDING;
	dump->pid = cursor_u32(&header);
	cursor_u64(&header); /* a time */

	uint64_t flags = cursor_u64(&header);

	if (header.failed)
		return;
	dump->broken = size < JITDUMP_HEADER_SIZE ||
		       (dump->swapped && magic != __builtin_bswap32(JITDUMP_MAGIC));
	dump->has_cycle_times = flags & JITDUMP_USES_CYCLE_COUNTER;
	dump->use_times &= !dump->has_cycle_times;
	dump->started = size <= cursor_left(input) && cursor_take(input, size);
}

/*
 * To suit the files that perf inject makes, V8, LLVM and Dart add the size of an ELF header to the
 * address of each line. Other writers do not, and so have lines at the very start of their code.
 */
static void lines_unshift(struct jitdump *dump, struct jit_line *lines, size_t count)
{
	dump->has_exact_lines |= lines[0].offset < ELF_HEADER_SIZE;
	if (dump->has_exact_lines || (!dump->is_v8s && lines[0].offset != ELF_HEADER_SIZE))
		return;
	for (size_t i = 0; i < count; i++)
		lines[i].offset -= ELF_HEADER_SIZE;
}

/* Node 20 writes freed memory for some files' names, NULs included, which garbles the entry. */
static bool is_file_name(const char *name)
{
	AUTO_OUTPUT struct output escaped = { 0 };

	escape_terminal(&escaped, name);
	return escaped.size == strlen(name);
}

/* A file's name of "\xff" repeats the one before. Lines that are out of order are left out. */
static struct error *read_lines(struct jitdump *dump, struct cursor body, struct arena *arena)
{
	uint64_t start = cursor_u64(&body), left = cursor_u64(&body);
	const char *file = "";
	size_t count = 0;

	dump->lines = (struct jit_lines){ 0 };
	if (left == 0 || left > cursor_left(&body) / SMALLEST_LINE_SIZE)
		return NULL;

	struct jit_line *lines = arena_allocate(arena, left, sizeof(*lines));

	TRY_ALLOCATE(lines);
	for (; left > 0; left--) {
		uint64_t offset = cursor_u64(&body) - start;
		uint32_t number = cursor_u32(&body);

		cursor_u32(&body); /* the discriminator */

		const char *name = cursor_text(&body);

		if (text_equal(name, "\xff"))
			name = file;
		if (body.failed || !*name || (!text_equal(name, file) && !is_file_name(name)))
			return NULL;
		if (!text_equal(name, file))
			TRY_ALLOCATE(file = arena_text(arena, name));
		if (offset <= UINT32_MAX && (count == 0 || offset >= lines[count - 1].offset))
			lines[count++] = (struct jit_line){ (uint32_t)offset, number, file };
	}
	if (count == 0 || cursor_left(&body) >= SMALLEST_LINE_SIZE)
		return NULL;
	lines_unshift(dump, lines, count);
	dump->lines_start = start;
	dump->lines = (struct jit_lines){ lines, count };
	return NULL;
}

static struct error *read_unwinding(struct jitdump *dump, struct cursor body)
{
	uint64_t size = cursor_u64(&body), header_size = cursor_u64(&body);
	uint64_t mapped_size = cursor_u64(&body);

	dump->unwinding.size = 0;
	if (body.failed || size > cursor_left(&body) || header_size > size)
		return NULL;
	dump->image.unwinding_header_size = header_size;
	dump->image.is_unwinding_mapped = mapped_size >= size;
	output_bytes(&dump->unwinding, body.at, size);
	return output_flush(&dump->unwinding);
}

/* `rest` is what follows the name in the entry. */
static struct error *load_announce(struct jitdump *dump, uint32_t index, uint64_t size,
				   struct cursor rest)
{
	struct jit_image *image = &dump->image;

	image->code = (struct bytes){ rest.at, size };
	image->unwinding = (struct bytes){ (uint8_t *)dump->unwinding.data, dump->unwinding.size };
	dump->unwinding.size = 0;
	return size <= cursor_left(&rest) ? dump->watch(dump->context, index, NO_ID, image) : NULL;
}

static struct error *add_code(struct jitdump *dump, uint32_t kind, uint64_t time,
			      struct cursor body, struct jit_table *table)
{
	struct jit_code code = { .name = "",
				 .after = dump->use_times ? time : 0,
				 .by = dump->use_times ? time : TIME_UNKNOWN };
	uint32_t pid = cursor_u32(&body);

	cursor_take(&body, 12); /* the tid, and a second copy of the address */

	uint64_t old_start = kind == ENTRY_CODE_MOVE ? cursor_u64(&body) : 0;

	code.start = cursor_u64(&body);
	code.size = cursor_u64(&body);

	uint64_t number = cursor_u64(&body);
	uint32_t earlier = id_map_get(&dump->code_by_number, number);
	const char *name = kind == ENTRY_CODE_LOAD ? cursor_text(&body) : NULL;

	/* A child may write through the fd that it inherited. */
	if (body.failed || code.size == 0 || (pid && dump->pid && pid != dump->pid))
		return NULL;
	if (kind == ENTRY_CODE_LOAD) {
		TRY_ALLOCATE(code.name = arena_text(&table->names, name));
		code.lines = code.start == dump->lines_start ? dump->lines : code.lines;
		dump->lines =
			code.start == dump->lines_start ? (struct jit_lines){ 0 } : dump->lines;
	} else if (dump->use_times) {
		TRY(jit_table_add(table,
				  (struct jit_code){ "", old_start, code.size, time, time }));
	}
	if (kind == ENTRY_CODE_MOVE && earlier != NO_ID) {
		code.name = table->codes.items[earlier].name;
		code.lines = table->codes.items[earlier].lines;
	}
	TRY(jit_table_add(table, code));

	uint32_t index = (uint32_t)table->codes.count - 1;

	if (dump->watch)
		TRY(kind == ENTRY_CODE_LOAD ? load_announce(dump, index, code.size, body) :
					      dump->watch(dump->context, index, earlier, NULL));
	return id_map_set(&dump->code_by_number, number, index);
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
		entry = cursor_part(&entry, size - ENTRY_HEADER_SIZE);
		if (kind == ENTRY_CODE_LOAD || kind == ENTRY_CODE_MOVE)
			TRY(add_code(dump, kind, time, entry, table));
		else if (kind == ENTRY_DEBUG_INFO)
			TRY(read_lines(dump, entry, &table->names));
		else if (kind == ENTRY_UNWINDING_INFO && dump->watch)
			TRY(read_unwinding(dump, entry));
	}
	if (dump->broken)
		cursor_take(input, cursor_left(input));
	return NULL;
}

void jitdump_free(struct jitdump *dump)
{
	id_map_free(&dump->code_by_number);
	output_free(&dump->unwinding);
}
