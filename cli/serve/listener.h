/* The socket on which `tacho serve` listens. */
#pragma once

#include <netdb.h>

#include "base/error.h"

#define LISTENER_DEFAULT "127.0.0.1:8226"

struct listener {
	int fd;
	bool is_loopback;
	char authority[NI_MAXHOST + NI_MAXSERV + 4]; /* as a URL has it: "[::1]:8226" */
};

/* Takes ADDRESS:PORT, or :PORT or PORT for loopback. The port 0 is any free one. */
MUST_CHECK struct error *listener_open(const char *address, struct listener *listener);
