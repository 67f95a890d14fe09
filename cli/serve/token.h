/* The secret that every request must show. */
#pragma once

#include "base/notes.h"

/* The caller frees the token. With no path, it is a new random one. */
MUST_CHECK struct error *token_get(const char *path, struct notes *notes, char **token);
/* It takes as long wherever the first difference is. `offered` may be NULL. */
bool token_matches(const char *token, const char *offered);
