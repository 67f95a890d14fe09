/* Asks all that can be asked of an ELF file: symbols, stubs, Go's tables, lines and inlines. */
#include "fuzz.h"
#include "symbols/binary.h"
#include "symbols/kernel/vdso.h"

enum { QUESTION_LIMIT = 256 };

struct questions {
	struct binary *binary;
	unsigned asked;
};

static bool ask(struct questions *questions, uint64_t address)
{
	struct source_line lines[4];
	struct go_frame frame;
	struct symbol symbol = binary_symbol(questions->binary, address);
	size_t count = binary_lines(questions->binary, address, lines, COUNT_OF(lines));

	if ((symbol.name != NULL) != (symbol.gap == NAME_FOUND) || count > COUNT_OF(lines))
		abort();
	if (symbol.name && (strlen(symbol.name) == 0 || address - symbol.start >= symbol.size))
		abort();
	for (size_t i = 0; i < count; i++)
		if ((lines[i].function == NULL) != (i == count - 1))
			abort();
	binary_go_frame(questions->binary, address, &frame);
	return ++questions->asked < QUESTION_LIMIT;
}

static bool ask_of_function(void *questions, UNUSED const char *name, uint64_t address)
{
	return ask(questions, address) && ask(questions, address + 20);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct debug_search nowhere = { .root = "/dev/null", .path = "/program" };
	struct elf *elf = elf_open_memory((struct bytes){ data, size });
	AUTO(binary_close) struct binary *binary = elf ? binary_open(elf, &nowhere) : NULL;
	struct questions questions = { binary };

	if (!binary)
		return 0;
	vector_each(section, &elf->sections)
		if ((section->flags & SHF_EXECINSTR) && !ask(&questions, section->address + 18))
			break;
	binary_each_function(binary, ask_of_function, &questions);
	vdso_inner_symbol(binary, elf->entry);
	section_whole(elf_reader(binary_debug_frame(binary)));
	binary_preload(binary);
	return 0;
}
