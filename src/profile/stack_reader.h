/* The unwind stage: turns a sample's chain, branch stack or stack copy into frames. */
#pragma once

#include "profile/locator.h"
#include "profile/tracker.h"
#include "unwind/walk.h"

struct frames {
	VECTOR(struct frame) list;
};

/* One for each worker. Set the first two members, and leave the rest zero. */
struct stack_reader {
	struct module_set *modules; /* only what never changes is used */
	const struct session_options *options;
	struct locator locator;
	struct walk_frame walked[CHAIN_MOST_FRAMES];
};

struct stack_summary {
	const struct location *location; /* of the ip */
	uint32_t frame_count;
	enum stack_end end;
	bool unwound;
};

/* Appends the sample's frames, as struct item describes them. */
MUST_CHECK struct error *stack_reader_read(struct stack_reader *reader, const struct stamp *stamp,
					   const struct event_attr *attr,
					   const struct sample *sample, struct frames *frames,
					   struct stack_summary *summary);
/* NULL when memory runs out. */
const struct location *stack_reader_locate(struct stack_reader *reader, const struct space *space,
					   uint64_t address);
/* Whether the kernel walked the user's frames of the event's chains, so that they need checking. */
bool chain_is_by_frame_pointers(const struct recording *recording, const struct event_attr *attr);
