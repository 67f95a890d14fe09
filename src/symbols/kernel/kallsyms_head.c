#include "symbols/kernel/kallsyms_head.h"

#include <errno.h>

enum {
	READ_STEP = 16 << 10,
	/* Of the text on either side of an address that is parsed for its symbol. */
	WINDOW = 2048,
	MAX_LOOKUPS = 256,
};

/* False at the end of the list, or after a failure. */
static bool lines_read(struct kallsyms_head *head, const char *path)
{
	if (!head->stream && !(head->stream = fopen(path, "re")))
		return false;
	char *space = output_claim(&head->text, READ_STEP);

	if (!space)
		return false;
	size_t got = fread(space, 1, READ_STEP, head->stream);
	int last = got ? space[got - 1] : '\n';

	head->text.size -= READ_STEP - got;
	while (last != '\n') {
		last = getc(head->stream);
		last = last == EOF ? '\n' : last;
		output_char(&head->text, (char)last);
	}
	return got > 0 && !head->text.failure;
}

static size_t line_start(const struct output *text, size_t offset)
{
	const char *end = memrchr(text->data, '\n', offset);

	return end ? (size_t)(end + 1 - text->data) : 0;
}

static uint64_t line_address(const struct output *text, size_t offset)
{
	const char *line = text->data + line_start(text, offset);
	uint64_t address;

	return hex_take(&line, &address) ? address : 0;
}

/* A tab marks the symbols of modules, which follow the kernel's own and are in no order. */
static bool is_in_modules(const struct output *text)
{
	size_t start = line_start(text, text->size - 1);

	return memchr(text->data + start, '\t', text->size - start);
}

static size_t first_offset_above(const struct output *text, uint64_t address)
{
	size_t low = 0, high = text->size;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (line_address(text, middle) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool window_find(struct kallsyms_head *head, uint64_t address, struct symbol *symbol)
{
	CLEANUP(kallsyms_free) struct kallsyms window = { 0 };
	const struct output *text = &head->text;
	size_t middle = first_offset_above(text, address);
	size_t start = line_start(text, middle - MIN(middle, WINDOW));
	size_t end = line_start(text, MIN(middle + WINDOW, text->size));

	output_bytes(&window.text, text->data + start, end - start);
	/* Only the next symbol tells where this one ends. */
	if (error_discard(kallsyms_parse(&window)) || !window.ranges.list.count ||
	    vector_last(&window.ranges.list)->start <= address)
		return false;
	*symbol = kallsyms_find(&window, address, NULL);
	return symbol->name && (symbol->name = arena_text(&head->names, symbol->name));
}

bool kallsyms_head_find(struct kallsyms_head *head, const char *path, uint64_t address,
			struct symbol *symbol)
{
	const struct output *text = &head->text;

	if (head->lookups == MAX_LOOKUPS || text->failure)
		return false;
	head->lookups++;
	while (!text->size ||
	       (line_address(text, text->size - 1) <= address && !is_in_modules(text))) {
		if (!lines_read(head, path))
			return false;
	}
	return !is_in_modules(text) && window_find(head, address, symbol);
}

struct error *kallsyms_head_finish(struct kallsyms_head *head, const char *path,
				   struct output *text)
{
	while (lines_read(head, path))
		continue;
	int number = !head->stream || ferror(head->stream) ? errno ?: EIO : 0;

	if (head->stream)
		fclose(TAKE(head->stream));
	*text = head->text;
	head->text = (struct output){ 0 };
	return number ? error_system(number, "cannot read '%s'", path) : output_flush(text);
}

void kallsyms_head_free(struct kallsyms_head *head)
{
	if (head->stream)
		fclose(head->stream);
	output_free(&head->text);
	arena_free(&head->names);
}
