/* The stack samples of one event, with the frames and names that they refer to. */
#pragma once

#include "base/trie.h"
#include "render/perfetto/packet.h"
#include "session/session.h"

/* Start with the first three members set. */
struct stacks {
	struct packets *packets;
	struct session *session;
	bool inlines;

	struct trie paths; /* of location ids, root first */
	struct id_map interned; /* what the trace has been told of */
	struct output frames; /* scratch */
	VECTOR(uint64_t) counts; /* by CPU: the sum of the periods so far */
	bool has_begun;
};

MUST_CHECK struct error *stacks_add(struct stacks *stacks, const struct item *sample);
void stacks_free(struct stacks *stacks);
