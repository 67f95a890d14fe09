/* Finds a process's command line among a recording's, which grow while it is live. */
#pragma once

#include "wire/recording.h"

/* All zeros is an empty index. */
struct command_index {
	struct id_map latest; /* by pid */
	VECTOR(uint32_t) earlier; /* for each command line, the previous one with the same pid */
};

/* The pid's last command line from `since` to `until`; *text is left alone if there is none. */
MUST_CHECK struct error *command_index_find(struct command_index *index,
					    const struct recording *recording, int32_t pid,
					    uint64_t since, uint64_t until, const char **text);
void command_index_free(struct command_index *index);
