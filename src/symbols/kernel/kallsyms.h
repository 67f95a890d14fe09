/* A kernel's list of its symbols, as /proc/kallsyms gives it. All zeros is empty. */
#pragma once

#include "base/output.h"
#include "symbols/ranges.h"
#include "symbols/symbol.h"

struct kallsyms {
	struct output text; /* names point into it */
	struct ranges ranges; /* of the offsets of names */
	bool hidden; /* every address in it is 0 */
};

/* Takes the list from `kallsyms->text`. */
MUST_CHECK struct error *kallsyms_parse(struct kallsyms *kallsyms);
/* Only a symbol of `module`, such as "[ext4]"; with NULL, one of the kernel itself. */
struct symbol kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, const char *module);
/* 0 if the kernel has no such symbol. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);
void kallsyms_free(struct kallsyms *kallsyms);

/* Reads a hex number, with or without 0x, and passes over it. Much faster than strtoull(). */
static inline bool hex_take(const char **text, uint64_t *value)
{
	const char *start = *text + ((*text)[0] == '0' && ((*text)[1] | ' ') == 'x' ? 2 : 0);

	*value = 0;
	for (*text = start;; ++*text) {
		unsigned digit = (unsigned)(**text - '0'),
			 letter = (unsigned)((**text | ' ') - 'a');

		if (digit > 9 && letter > 5)
			return *text > start && *text - start <= 16;
		*value = *value << 4 | (digit <= 9 ? digit : letter + 10);
	}
}
