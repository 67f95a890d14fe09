/* A struct sockaddr as text. */
#pragma once

#include "analysis/syscall/constants.h"
#include "base/cursor.h"
#include "base/output.h"

/*
 * Appends the address as an argument to `whole`, and to `peer` as in an fd's name: "HOST:PORT" or a
 * path. Gives false if the bytes are too few.
 */
bool socket_address_write(struct cursor address, enum arch arch, struct output *whole,
			  struct output *peer);
