/* What a frame is called in the views that show no object beside it. */
#pragma once

#include "analysis/diff_match.h"

/*
 * Appends the function's name as printable text. Code with no name is "OBJECT+0xSTART" if its
 * bounds are known, and otherwise "[OBJECT]", so that single addresses do not splinter a graph.
 */
void frame_name_write(const struct function *function, struct output *output);
/* The same, but equal in both sessions although the code was rebuilt or renamed in between. */
void frame_lasting_name_write(const struct function *function,
			      const struct session *const sessions[SIDE_COUNT],
			      struct output *output);
