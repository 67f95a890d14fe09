/* One gzip member, compressed in pieces on all threads, and the same for any number of them. */
#pragma once

#include "base/output.h"
#include "base/pool.h"
#include "base/vector.h"

/* Start as { pool }. It is for the pool's owner, and the bytes must last until gzip_free(). */
struct gzip {
	struct pool *pool;
	VECTOR(struct gzip_piece *) pieces;
};

/* The other threads compress these while the owner goes on. */
MUST_CHECK struct error *gzip_add(struct gzip *gzip, struct bytes plain);
/* Adds the last bytes, and appends the member to the output. */
MUST_CHECK struct error *gzip_finish(struct gzip *gzip, struct bytes plain, struct output *output);
void gzip_free(struct gzip *gzip);
