#include "wire/auxtrace.h"

#include "base/escape.h"

uint64_t aux_record_flags(const struct record *record)
{
	struct cursor body = record_cursor(record);

	cursor_u64(&body); /* the offset */
	cursor_u64(&body); /* the size */
	return cursor_u64(&body);
}

void auxtrace_hint_write(const char *path, struct output *output)
{
	output_text(output, "list it with: perf script -i ");
	escape_shell(output, path);
	output_text(output, "; or sum it up with: perf report -i ");
	escape_shell(output, path);
}
