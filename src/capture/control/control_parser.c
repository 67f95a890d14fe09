#include "capture/control/control_parser.h"

#include "base/text.h"

#define BLANKS " \t\r"

static const struct verb {
	const char *name;
	enum control_verb verb;
	bool takes_argument;
} verbs[] = {
	{ "enable", CONTROL_ENABLE, true }, { "disable", CONTROL_DISABLE, true },
	{ "evlist", CONTROL_EVLIST, true }, { "snapshot", CONTROL_SNAPSHOT },
	{ "stop", CONTROL_STOP },	    { "ping", CONTROL_PING },
};

static struct control_command command_of(const char *line)
{
	size_t length = strcspn(line, BLANKS);
	const char *argument = line + length + strspn(line + length, BLANKS);

	for (const struct verb *row = verbs; row < verbs + COUNT_OF(verbs); row++) {
		if (strlen(row->name) == length && strncmp(line, row->name, length) == 0 &&
		    (row->takes_argument || !*argument))
			return (struct control_command){ row->verb, *argument ? argument : NULL };
	}
	return (struct control_command){ CONTROL_UNKNOWN, line };
}

bool control_parser_feed(struct control_parser *parser, char byte, struct control_command *command)
{
	if (byte != '\n' && byte != '\0') {
		if (parser->length == CONTROL_LINE_LIMIT)
			parser->overlong = true;
		else if (parser->length || !strchr(BLANKS, byte))
			parser->line[parser->length++] = byte;
		return false;
	}
	size_t length = parser->length;
	while (length && strchr(BLANKS, parser->line[length - 1]))
		length--;
	parser->line[length] = '\0';
	*command = parser->overlong ? (struct control_command){ CONTROL_UNKNOWN, parser->line } :
				      command_of(parser->line);
	parser->length = 0;
	parser->overlong = false;
	return length > 0;
}

bool control_parser_holds_verb(const struct control_parser *parser)
{
	struct control_parser copy = *parser;
	struct control_command command;

	/* A blank promises an argument. */
	if (parser->length && parser->line[parser->length - 1] == ' ')
		return false;
	return control_parser_feed(&copy, '\n', &command) && command.verb != CONTROL_UNKNOWN &&
	       !command.argument;
}
