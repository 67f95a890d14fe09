/*
 * A channel on which a controller sends commands and reads acks. Nothing here blocks, whatever the
 * controller does. Writing to a pipe whose reader has left raises SIGPIPE. One thread.
 */
#pragma once

#include "base/error.h"
#include "capture/control/control_parser.h"

struct control {
	int commands; /* -1 once the controller has hung up */
	int acks; /* or -1 */
	int owned[2]; /* those of the two that are to be closed, or -1 */
	struct control_parser parser;
	uint64_t last_input_at; /* when the last byte came */
};

/* A control that has no controller. */
#define CONTROL_NONE ((struct control){ .commands = -1, .acks = -1, .owned = { -1, -1 } })

/*
 * "fd:COMMANDS[,ACKS]" or "fifo:COMMANDS[,ACKS]". The control must be closed even after an error.
 */
MUST_CHECK struct error *control_open(struct control *control, const char *text);
/* False if no whole command is waiting. */
bool control_next(struct control *control, struct control_command *command);
/*
 * 0, or the time at which control_next() takes a verb that no newline has followed. Some of perf's
 * controllers send none.
 */
uint64_t control_deadline(const struct control *control);
/* False if the ack was dropped, because the controller has left so many unread. */
bool control_acknowledge(const struct control *control);
void control_close(struct control *control);
