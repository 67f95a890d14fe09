#include "cli/common/command.h"

#include "base/text.h"

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
	NULL,
};

const struct command *command_find(const char *name)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (text_equal((*command)->name, name))
			return *command;
	}
	return NULL;
}

char **invocation_stored_words(const struct invocation *invocation, enum cmdline_policy policy)
{
	size_t count = 0, kept = 0;

	while (invocation->command_line[count])
		count++;
	size_t program = count - (size_t)invocation->operands.count;
	char **words = calloc(count + 1, sizeof(*words));

	for (size_t i = 0; words && i < count; i++) {
		if (i <= program || cmdline_keeps(policy, invocation->command_line[i]))
			words[kept++] = invocation->command_line[i];
	}
	return words;
}
