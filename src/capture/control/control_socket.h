/*
 * A control channel that needs no setting up: a launched program inherits one end of a socket, and
 * finds it through TACHO_CONTROL=FD:INODE. The inode shows whether the fd is still that socket, in
 * a program that closes the fds it does not know.
 */
#pragma once

#include "capture/control/control.h"

struct control_socket {
	struct control control;
	int inherited; /* the program's end, to be closed once it has been forked */
	char variable[64]; /* for its environment */
};

#define CONTROL_SOCKET_NONE ((struct control_socket){ .control = CONTROL_NONE, .inherited = -1 })

MUST_CHECK struct error *control_socket_open(struct control_socket *control_socket);
void control_socket_close(struct control_socket *control_socket);

/*
 * The program's side, for any thread. It returns once measuring is on or off, and gives false at
 * once if no tacho listens.
 */
bool control_socket_switch(bool on);
