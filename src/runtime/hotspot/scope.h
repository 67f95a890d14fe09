/* The methods that an address in compiled code is in, by the nmethod's debug data. */
#pragma once

#include "runtime/hotspot/blob.h"
#include "runtime/hotspot/method.h"

/* Compilers stop near 15, but for the method handles that they must inline. */
enum { MAX_SCOPES = 250 };

struct pc_desc {
	uint64_t pc; /* where the instructions that it describes end */
	uint32_t scope; /* 0 for none */
};

/* The first at or after the address; all zeros if there is none. */
struct pc_desc pc_desc_find(struct jvm_look *jvm, const struct blob *nmethod, uint64_t address);
/* Fills up to MAX_SCOPES frames, innermost first, and gives their number; 0 if it does not parse.
 */
size_t scopes_read(struct jvm_look *jvm, const struct blob *nmethod, uint32_t scope,
		   struct java_frame *frames);
