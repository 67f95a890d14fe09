/* All that holds for an address in the code cache for as long as its blob lasts. */
#pragma once

#include "runtime/hotspot/frame_shape.h"
#include "runtime/hotspot/scope.h"

struct site_facts {
	uint64_t pc;
	bool is_return;
	uint8_t kind; /* enum blob_kind */
	bool is_deopt_handler; /* the frame has the true address, at `original_pc_offset` */
	bool may_have_native_caller;
	uint8_t frame_count; /* 0 in the interpreter, whose frame says which method it runs */
	int32_t original_pc_offset;
	struct frame_shape shape;

	/* What must still hold for the cache's entry to be used. */
	uint32_t epoch;
	uint64_t blob, identity;
};

struct site {
	struct site_facts facts;
	struct java_frame frames[MAX_SCOPES]; /* innermost first */
};

/* Starts as all zeros, but for the lock. A site with more frames than a slot is read each time. */
struct site_cache {
	pthread_mutex_t lock;
	struct site_slot {
		struct site_facts facts;
		struct java_frame frames[26];
	} slots[1 << 13];
};

/* Gives false if no live code is there or, with `is_return`, if no call can return there. */
bool site_find(struct site_cache *cache, struct jvm_look *jvm, uint64_t pc, bool is_return,
	       struct site *site);
