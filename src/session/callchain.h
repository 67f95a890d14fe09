/* The unwind stage: turns a sample's chain, branch stack or stack copy into frames. */
#pragma once

#include "session/address_cache.h"
#include "session/process_tracker.h"
#include "unwind/walk.h"

struct frames {
	VECTOR(struct frame) list;
};

/* One for each worker. Set the first two members, and leave the rest zero. */
struct callchain_reader {
	struct dso_set *dsos; /* only what never changes is used */
	const struct session_options *options;
	struct address_cache address_cache;
	struct walk_frame walked[CHAIN_MAX_FRAMES];
};

struct stack_summary {
	const struct location *location; /* of the ip */
	uint32_t frame_count;
	enum stack_end end;
	bool unwound;
	bool needs_memory; /* the copy was not enough, and nothing was read promptly */
};

/* For a sample that will be read soon. The second uses what the first has fetched. */
void callchain_reader_prefetch(struct callchain_reader *reader,
			       const struct sample_context *context, const struct sample *sample);
void callchain_reader_prefetch_more(struct callchain_reader *reader,
				    const struct sample_context *context,
				    const struct sample *sample);
/* Appends the sample's frames, as struct item describes them. `prompt` may be NULL. */
MUST_CHECK struct error *callchain_reader_read(
	struct callchain_reader *reader, const struct sample_context *context,
	const struct event_attr *attr, const struct sample *sample,
	const struct prompt_chain *prompt, struct frames *frames, struct stack_summary *summary);
/* NULL when memory runs out. */
const struct location *callchain_reader_locate(struct callchain_reader *reader,
					       const struct address_space *space, uint64_t address,
					       bool is_return);
/* Whether the kernel walked the user's frames of the event's chains, so that they need checking. */
bool chain_is_by_frame_pointers(const struct recording *recording, const struct event_attr *attr);
