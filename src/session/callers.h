/*
 * Removes from a sample's frames the callers that may be false. Each function may lower *count, and
 * returns how the stack then ends. Any thread.
 */
#pragma once

#include "session/dso.h"

/* Most of a chain may be junk, so a frame is located only when the check comes to it. */
struct chain_locator {
	/* Completes the frame, and says so, only if it is in code that has an object. */
	bool (*locate)(struct chain_locator *locator, struct frame *frame);
};

/*
 * For the user's part of a chain that the kernel walked by frame pointers. Past code that keeps
 * none, that walk skips a caller or reads junk.
 */
enum stack_end callers_check_chain(struct chain_locator *locator, struct frame *frames,
				   size_t *count, enum stack_end end);
/*
 * For a chain whose first `kept` frames end in code that keeps no frame pointer. If that code
 * leaves the register alone, the walk went on from an outer frame, and only skipped some callers.
 * The rest of the chain is believed if it is sound to its `end`; *count then includes it.
 */
bool callers_resume(struct chain_locator *locator, struct frame *frames, size_t kept, size_t *count,
		    enum stack_end end);

/*
 * A precise sample's ip is from the event, but its stack is from the interrupt, some instructions
 * later. Keeps the part of the stack that is the ip's.
 */
enum stack_end callers_check_skid(struct frame ip, struct frame *frames, size_t *count,
				  enum stack_end end);
/*
 * For the user's frames that were unwound from a precise ip. `interrupted` is where the thread was
 * when its stack was copied, or NULL if the sample does not say.
 */
enum stack_end callers_check_copy(const struct location *interrupted, const struct frame *frames,
				  size_t *count, enum stack_end end);
