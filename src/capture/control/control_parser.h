/* The commands of perf's control protocol, from bytes that may arrive in any pieces. No I/O. */
#pragma once

#include "base/common.h"

/* The longest command; the rest of a longer one is dropped, and it is reported as unknown. */
#define CONTROL_LINE_LIMIT 255
/* The reply is these bytes with their NUL. */
#define CONTROL_ACK "ack\n"

enum control_verb {
	CONTROL_UNKNOWN, /* `argument` is the whole line */
	CONTROL_ENABLE, /* `argument` names one event, or is NULL for all */
	CONTROL_DISABLE,
	CONTROL_EVLIST, /* `argument` is "-v", "-g", "-F" or NULL */
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control_command {
	enum control_verb verb;
	const char *argument; /* in the parser, until it is next fed */
};

/* All zeros is a parser between commands. */
struct control_parser {
	char line[CONTROL_LINE_LIMIT + 1];
	size_t length;
	bool overlong;
};

/* True if the byte, a newline or NUL, completes a command. Blank lines are no command. */
bool control_parser_feed(struct control_parser *parser, char byte, struct control_command *command);
/* Whether what has come since the last command is a verb, and lacks only its newline. */
bool control_parser_holds_verb(const struct control_parser *parser);
