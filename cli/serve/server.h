/*
 * The HTTP server. Its own thread reads requests, refuses those that it must, and writes answers.
 * In between, a request's connection is suspended until the sampling loop, which calls everything
 * here, has taken the request and given it back.
 */
#pragma once

#include "cli/serve/request.h"

struct server {
	int fd; /* readable when a request has come */
	char *link; /* to the page; it has the token, unless that came from a file */
};

/* Listens, but starts no thread. The settings and the routes, which NULL ends, must outlast it. */
MUST_CHECK struct error *server_open(const struct serve_settings *settings,
				     const struct route *const *routes, struct notes *notes,
				     struct server **server);
MUST_CHECK struct error *server_start(struct server *server);

/* A request that is due by that time; or NULL, and then `next_due` is when one will be, or 0. */
struct request *server_take(struct server *server, uint64_t time, uint64_t *next_due);
/* Takes the error, if there is one, for the answer. */
void server_give_back(struct server *server, struct request *request, struct error *error);
/* Ends the requests that wait although their clients have gone. */
void server_drop_abandoned(struct server *server);

/* Refuses the requests that still wait, and gives the others' answers a little time to be sent. */
void server_close(struct server *server);
DEFINE_CLEANUP(struct server, server_close)
