/*
 * Which connections may stay. Those that have not shown the token are strangers, and take no room
 * from those that have. Only the server's thread may call.
 */
#pragma once

#include "base/error.h"

enum { MAX_CONNECTIONS = 128, MAX_STRANGERS = 128 };

struct connection;

/* Start as all zeros. */
struct connections {
	unsigned admitted;
	struct connection *strangers[MAX_STRANGERS]; /* oldest first */
	unsigned stranger_count;
};

/* Shuts down the oldest stranger's socket if there are too many. NULL if memory has run out. */
struct connection *connections_add(struct connections *connections, int socket);
/* For one that has shown the token. False if there is no room for it. */
bool connections_admit(struct connections *connections, struct connection *connection);
/* Before its socket is closed. Frees it. */
void connections_remove(struct connections *connections, struct connection *connection);
