#include "cli/serve/connections.h"

#include <sys/socket.h>

struct connection {
	int socket;
	bool is_admitted;
};

static void stranger_forget(struct connections *connections, const struct connection *connection)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < connections->stranger_count; i++) {
		if (connections->strangers[i] != connection)
			connections->strangers[kept++] = connections->strangers[i];
	}
	connections->stranger_count = kept;
}

/* A timeout would not do: a client can send a byte now and then, or connect again at once. */
struct connection *connections_add(struct connections *connections, int socket)
{
	struct connection *connection = malloc(sizeof(*connection));

	if (!connection)
		return NULL;
	*connection = (struct connection){ socket };
	if (connections->stranger_count == MAX_STRANGERS) {
		shutdown(connections->strangers[0]->socket, SHUT_RDWR);
		stranger_forget(connections, connections->strangers[0]);
	}
	return connections->strangers[connections->stranger_count++] = connection;
}

bool connections_admit(struct connections *connections, struct connection *connection)
{
	if (connection && !connection->is_admitted && connections->admitted < MAX_CONNECTIONS) {
		stranger_forget(connections, connection);
		connection->is_admitted = true;
		connections->admitted++;
	}
	return connection && connection->is_admitted;
}

void connections_remove(struct connections *connections, struct connection *connection)
{
	stranger_forget(connections, connection);
	connections->admitted -= connection && connection->is_admitted;
	free(connection);
}
