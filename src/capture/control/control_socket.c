#include "capture/control/control_socket.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define VARIABLE "TACHO_CONTROL"

struct error *control_socket_open(struct control_socket *control_socket)
{
	struct stat status = { 0 };
	int ends[2];

	*control_socket = CONTROL_SOCKET_NONE;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot make a control socket");
	control_socket->control.commands = control_socket->control.acks =
		control_socket->control.owned[0] = ends[0];
	control_socket->inherited = ends[1];
	fstat(ends[1], &status);
	snprintf(control_socket->variable, sizeof(control_socket->variable), VARIABLE "=%d:%llu",
		 ends[1], (unsigned long long)status.st_ino);
	return NULL;
}

void control_socket_close(struct control_socket *control_socket)
{
	control_close(&control_socket->control);
	cleanup_close(&control_socket->inherited);
}

static int inherited_socket(void)
{
	const char *text = getenv(VARIABLE);
	struct stat status;
	char *rest;

	if (!text)
		return -1;
	int fd = (int)strtol(text, &rest, 10);
	if (*rest != ':' || fstat(fd, &status) < 0 || !S_ISSOCK(status.st_mode))
		return -1;
	return status.st_ino == strtoull(rest + 1, NULL, 10) ? fd : -1;
}

/* Threads may take each other's acks, but there is one for each command. */
bool control_socket_switch(bool on)
{
	const char *command = on ? "enable\n" : "disable\n";
	char ack[sizeof(CONTROL_ACK)];
	int fd = inherited_socket();

	return fd >= 0 &&
	       TEMP_FAILURE_RETRY(send(fd, command, strlen(command), MSG_NOSIGNAL)) > 0 &&
	       TEMP_FAILURE_RETRY(recv(fd, ack, sizeof(ack), MSG_WAITALL)) == sizeof(ack);
}
