/* `tacho list sdt`. */
#pragma once

#include "event/listing.h"

/*
 * Adds the USDT probes of the files and pids that the words name, with their libraries. With no
 * word, those of the programs in PATH and the system's libraries.
 */
MUST_CHECK struct error *sdt_listing_add(struct listing *listing, char *const *words);
