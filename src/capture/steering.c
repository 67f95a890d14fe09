#include "capture/steering.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define VARIABLE "TACHO_CONTROL"

struct error *steering_open(struct steering *steering)
{
	struct stat status = { 0 };
	int ends[2];

	*steering = STEERING_NONE;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(errno, "cannot make a control socket");
	steering->control.commands = steering->control.acks = steering->control.owned[0] = ends[0];
	steering->inherited = ends[1];
	fstat(ends[1], &status);
	snprintf(steering->variable, sizeof(steering->variable), VARIABLE "=%d:%llu", ends[1],
		 (unsigned long long)status.st_ino);
	return NULL;
}

void steering_close(struct steering *steering)
{
	control_close(&steering->control);
	cleanup_close(&steering->inherited);
}

static int inherited_socket(void)
{
	const char *text = getenv(VARIABLE);
	struct stat status;
	char *rest;

	if (!text)
		return -1;
	int descriptor = (int)strtol(text, &rest, 10);
	if (*rest != ':' || fstat(descriptor, &status) < 0 || !S_ISSOCK(status.st_mode))
		return -1;
	return status.st_ino == strtoull(rest + 1, NULL, 10) ? descriptor : -1;
}

/* Threads may take each other's acks, but there is one for each command. */
bool steering_switch(bool on)
{
	const char *command = on ? "enable\n" : "disable\n";
	char ack[sizeof(CONTROL_ACK)];
	int descriptor = inherited_socket();

	return descriptor >= 0 &&
	       TEMP_FAILURE_RETRY(send(descriptor, command, strlen(command), MSG_NOSIGNAL)) > 0 &&
	       TEMP_FAILURE_RETRY(recv(descriptor, ack, sizeof(ack), MSG_WAITALL)) == sizeof(ack);
}
