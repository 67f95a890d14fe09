/* Steps out of the frames of HotSpot's generated code on x86-64, and keeps their methods. */
#pragma once

#include "runtime/hotspot/site.h"

struct java_walk {
	struct jvm_look jvm;
	struct site_cache *sites;
	struct site site; /* the last that was found */
	bool has_site; /* it is that of the next frame */
	bool was_interpreted; /* the last frame was the interpreter's */
	struct java_frame frames[CHAIN_MAX_FRAMES];
	size_t frame_count; /* more are dropped */
};

/* For a frame in the code cache. It adds those of the frame's methods that are certain, even if it
 * fails. */
enum runtime_step java_walk_step(struct java_walk *walk, struct runtime_frame *frame);
