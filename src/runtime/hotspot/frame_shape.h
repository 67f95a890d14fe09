/* Where the caller of a compiled method or a stub is, at each of its instructions. */
#pragma once

#include "runtime/hotspot/blob.h"

struct frame_shape {
	/* From sp to the caller's sp, just below which is the return address. 0 if not known. */
	uint32_t size;
	uint32_t fp_depth; /* how far below the caller's sp its fp is; 0 if that is still in fp */
	bool has_record; /* fp leads to the caller instead */
	uint8_t record_gap; /* the bytes between the saved fp and the return address */
};

/* A frame that holds only its return address. */
#define FRAME_SHAPE_BARE ((struct frame_shape){ .size = sizeof(uint64_t) })

/* The blob's frame between its prologue and its epilogue, as at each call that has debug data. */
struct frame_shape frame_shape_full(const struct blob *blob);
/* These read the code around the address. */
struct frame_shape frame_shape_of_nmethod(struct look *look, const struct blob *nmethod,
					  uint64_t pc);
struct frame_shape frame_shape_of_adapter(struct look *look, const struct blob *adapter,
					  uint64_t pc);
struct frame_shape frame_shape_of_stub(struct look *look, const struct blob *stub, uint64_t pc,
				       bool is_return);
