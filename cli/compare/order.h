/* The order in which compare runs its commands. */
#pragma once

#include <stddef.h>

/*
 * Which of `count` commands has that turn of that round. A round runs each command once, the first
 * round as they were given. Over every 2 * count rounds, each command has each turn twice, and
 * follows each command, itself too, twice: what a run leaves in the caches favours none.
 */
size_t order_command(size_t count, size_t round, size_t turn);
