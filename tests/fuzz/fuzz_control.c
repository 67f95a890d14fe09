/* Any bytes give commands that are bounded, and that a newline always recovers from. */
#include <string.h>

#include "capture/control/control_parser.h"
#include "fuzz.h"

static void check(const struct control_command *command)
{
	const char *argument = command->argument;

	if (command->verb == CONTROL_UNKNOWN && !argument)
		abort();
	if (argument &&
	    (!*argument || strlen(argument) > CONTROL_LINE_LIMIT || strchr(argument, '\n')))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct control_parser parser = { 0 };
	struct control_command command = { 0 };
	bool complete = false;

	for (size_t i = 0; i < size; i++) {
		bool was_verb = control_parser_holds_verb(&parser);

		if (!control_parser_feed(&parser, (char)data[i], &command))
			continue;
		check(&command);
		if (was_verb != (command.verb != CONTROL_UNKNOWN && !command.argument))
			abort();
	}
	for (const char *byte = "\nping\n"; *byte; byte++)
		complete = control_parser_feed(&parser, *byte, &command);
	if (!complete || command.verb != CONTROL_PING)
		abort();
	return 0;
}
