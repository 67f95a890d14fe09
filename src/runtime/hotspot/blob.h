/* The JVM's code cache: from an address to the blob that holds it. */
#pragma once

#include "runtime/hotspot/vm.h"

enum blob_kind {
	BLOB_INTERPRETER,
	BLOB_NMETHOD, /* a compiled method, or the wrapper of a native one */
	BLOB_ADAPTER, /* moves a call's arguments between the interpreter's and compiled code's
			 places */
	BLOB_DISPATCH, /* finds a call's target and jumps there */
	BLOB_STUB,
};

struct blob {
	enum blob_kind kind;
	char name[64];
	uint64_t start, end, code;
	uint64_t frame_complete; /* the address at which the prologue ends */
	uint32_t frame_size; /* in bytes, with the return address; 0 if it has none or does not say
			      */

	/* The rest is an nmethod's. */
	uint64_t method, verified_entry, stubs;
	uint64_t deopt_handlers[2];
	int32_t original_pc_offset; /* from sp, in a frame that returns to a deopt handler */
	struct extent {
		uint64_t start, end;
	} pc_descs, scopes, metadata;
};

/* NULL if the address is not in the code cache. */
const struct code_heap *code_heap_of(const struct vm *vm, uint64_t address);
bool blob_find(const struct vm *vm, struct look *look, uint64_t address, struct blob *blob);
/* Tells the blob at `start` from all that were or will be there. 0 if it has been freed. */
uint64_t blob_identity(const struct vm *vm, struct look *look, uint64_t start, enum blob_kind kind);
