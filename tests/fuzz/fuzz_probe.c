/* Any text gives an error, or fetches that are words of one line in the kernel's syntax. */
#include "base/text.h"
#include "fuzz.h"
#include "probe/fetches.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_OUTPUT struct output line = { 0 };
	struct probe_spec spec = { .in_kernel = size % 4 == 0 };
	struct sdt_note note = { "provider", "name", text };
	struct sdt_argument argument;
	uint32_t words = 0;

	/* The same text stands in for the operands of a USDT note. */
	for (uint64_t number = 1; number < 16 && sdt_argument(&note, number, &argument); number++) {
		if (strpbrk(argument.value, " \n#"))
			abort();
	}
	if (error_discard(probe_parse(text, &arena, &spec)))
		return 0;
	struct fetch_site site = { &spec, .is_entry = true, .is_go = size % 4 == 1,
				   .parameters = &(struct parameters){ .is_shifted = false } };

	if (error_discard(fetches_write(&site, &line)))
		return 0;
	for (const char *next = output_string(&line); *next; next++)
		words += *next == ' ';
	if (!*spec.name || strpbrk(output_string(&line), "\n\t#") ||
	    (words != spec.fetch_count && !probe_has_fetch(&spec, FETCH_CALL) &&
	     !probe_has_fetch(&spec, FETCH_PARAMETERS)))
		abort();
	return 0;
}
