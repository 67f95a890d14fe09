/* Steps that no table vouches for, and that are checked against the code. */
#pragma once

#include "unwind/walker.h"

/* A step from a frame that has no table. The registers change only if it is taken. */
enum step heuristic_step(struct walker *walker, const struct unwind_rule *rule);
/* A step from a frame whose table led to no caller, as when assembly pushes and does not say so. */
enum step heuristic_step_by_code(struct walker *walker, const struct unwind_rule *rule);
/* After a step from `pc` has found a return address of 0: whether that marks the top of a stack. */
bool heuristic_is_null_root(const struct walker *walker, const struct unwind_rule *rule,
			    uint64_t pc);
/* Sets the frame pointer that the frame's rule needs, where /proc gave only sp and pc. */
bool heuristic_find_fp(struct walker *walker, const struct unwind_rule *rule);
