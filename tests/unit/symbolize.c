/*
 * symbolize FILE: for each hex address on standard input, prints what src/object says of it as a
 * line of "NAME FILE:LINE" frames, innermost first, with tabs between. For comparisons with peers.
 */
#include <stdio.h>

#include "symbols/binary.h"

static void describe(struct binary *binary, uint64_t address)
{
	struct source_line lines[128] = { 0 };
	size_t count = binary_lines(binary, address, lines, COUNT_OF(lines));
	const char *symbol = binary_symbol(binary, address).name;

	for (size_t i = 0; i < MAX(count, 1); i++) {
		const char *name = lines[i].function ? lines[i].function : symbol;

		printf("%s%s %s:%u", i ? "\t" : "", name ? name : "??",
		       lines[i].file ? lines[i].file : "??", lines[i].line);
	}
	putchar('\n');
}

int main(int count, char **words)
{
	struct elf *elf = count == 2 ? elf_open(words[1]) : NULL;
	char line[32];

	if (!elf)
		return 2;

	AUTO(binary_close)
	struct binary *binary =
		binary_open(elf, &(struct debug_search){ .root = "", .path = words[1] });

	while (binary && fgets(line, sizeof(line), stdin))
		describe(binary, strtoull(line, NULL, 16));
	return !binary;
}
