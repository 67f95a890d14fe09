#pragma once

#include "base/output.h"
#include "base/pool.h"

/* Appends the bytes as one gzip member, compressed on all threads and the same for any number. */
MUST_CHECK struct error *gzip_write(struct bytes plain, struct pool *pool, struct output *output);
