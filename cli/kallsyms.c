#include "symbols/kernel/kallsyms.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/common/command.h"

enum { MAX_LIST_SIZE = 1 << 30 };

/* A line is "ADDRESS TYPE NAME", and then a tab and "[MODULE]" for a module's symbol. */
static void symbol_write(const struct kallsyms *kallsyms, const char *lines, const char *name,
			 struct output *output)
{
	size_t length = strlen(name);

	escape_terminal(output, name);
	for (const char *line = lines, *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *at = line;
		uint64_t address;

		if (!hex_take(&at, &address) || end - at < (ptrdiff_t)length + 3 ||
		    memcmp(at + 3, name, length) != 0 || !strchr("\t\n", at[3 + length]))
			continue;
		at += 3 + length;
		AUTO_FREE char *module = at < end ? strndup(at + 1, (size_t)(end - at - 1)) : NULL;
		uint64_t size = kallsyms_find(kallsyms, address, module).size;

		output_format(output,
			      ": %s %s %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n",
			      module ?: "[kernel]", module ?: "[kernel.kallsyms]", address,
			      address + size, address, address + size);
		return;
	}
	output_text(output, ": not found\n");
}

static struct error *kallsyms_run(UNUSED void *settings, struct invocation *invocation)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");
	CLEANUP(kallsyms_free) struct kallsyms kallsyms = { 0 };

	if (invocation->operands.count == 0)
		return error_new(ERROR_USAGE, "no symbol was named");
	TRY(file_read("/proc/kallsyms", MAX_LIST_SIZE, &kallsyms.text));

	AUTO_FREE char *lines = strdup(output_string(&kallsyms.text));

	TRY_ALLOCATE(lines);
	TRY(kallsyms_parse(&kallsyms));
	if (kallsyms.hidden)
		return error_hint(
			error_new(ERROR_FAILED, "the kernel hides its addresses from this user"),
			"run it as root, with kernel.kptr_restrict below 2");
	for (char **name = invocation->operands.words; *name; name++)
		symbol_write(&kallsyms, lines, *name, &output);
	return output_flush(&output);
}

const struct command kallsyms_command = {
	.name = "kallsyms",
	.summary = "find symbols in the running kernel",
	.usage = "SYMBOL...",
	.description = "Prints the module and the addresses of each symbol.",
	.tables =
		(const struct option_table[]){
			{ "Other",
			  (const struct cli_option[]){ { 'v', "verbose", NULL,
							 "tacho has no more to say about a symbol",
							 OPTION_IGNORED },
						       { 0 } } },
			{ 0 } },
	.operands = OPERANDS_WORDS,
	.run = kallsyms_run,
};
