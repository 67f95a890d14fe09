/*
 * A control channel that needs no setting up: a launched program inherits one end of a socket, and
 * finds it through TACHO_CONTROL=DESCRIPTOR:INODE. The inode tells the socket from whatever has
 * taken its number, in a program that closes the descriptors it does not know.
 */
#pragma once

#include "capture/control.h"

struct steering {
	struct control control;
	int inherited; /* the program's end, to be closed once it has been forked */
	char variable[64]; /* for its environment */
};

#define STEERING_NONE ((struct steering){ .control = CONTROL_NONE, .inherited = -1 })

MUST_CHECK struct error *steering_open(struct steering *steering);
void steering_close(struct steering *steering);

/*
 * The program's side, for any thread. It returns once measuring is on or off, and gives false at
 * once if no tacho listens.
 */
bool steering_switch(bool on);
