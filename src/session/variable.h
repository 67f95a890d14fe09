/* The global or static variable at an address, such as a lock's. */
#pragma once

#include "session/state.h"

/*
 * Gives a location that names_function() names by the variable, and that a recorder keeps like any
 * other; NULL if the address is in no variable of a binary that the sample's stack runs through.
 */
MUST_CHECK struct error *variable_locate(struct session *session, const struct item *sample,
					 uint64_t address, const struct location **location);
