/*
 * A request, and the route that answers it in three steps. The server's thread and the sampling
 * loop hand the request to each other, so no step needs a lock.
 */
#pragma once

#include "analysis/history/history.h"
#include "cli/serve/settings.h"

struct live_profile;
struct request;

/* A step's error is the answer: 400 for ERROR_USAGE, 404 for ERROR_UNSUPPORTED, and else 500. */
struct route {
	const char *path;
	const char *content_type;
	/* On the server's thread: checks the arguments, and may put off `due`. May be NULL. */
	struct error *(*prepare)(struct request *request);
	/*
	 * On the sampling loop, once the request is due: copies what the answer needs. The profile
	 * has every sample up to then. It must be quick, and must not read the arguments.
	 */
	struct error *(*snapshot)(struct request *request, struct live_profile *profile);
	/* On the server's thread: writes the body. May be NULL. */
	struct error *(*answer)(struct request *request);
};

struct request {
	const struct route *route;
	const struct serve_settings *settings;
	uint64_t arrived, due; /* by clock_now() */
	/* The decoded value of an argument in the URL; NULL if it is not there. */
	const char *(*argument)(const struct request *request, const char *name);

	/* Empty at first, and freed with the request. */
	struct history_snapshot history;
	struct output body;
};
