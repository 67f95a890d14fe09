/*
 * Strings that cannot have changed since the program was built: those in a private mapping of a
 * binary that has never been writable. They are read from the binary, on any kernel and at any
 * later time. This needs the record of every mapping since the process's exec.
 */
#pragma once

#include "session/session.h"

struct mapped_range {
	uint64_t start, end, offset;
	uint64_t file; /* a hash of what identifies it; 0 for any other memory */
	bool is_writable, is_code;
};

/* One process's. All zeros knows nothing, and learns nothing before literals_begin(). */
struct literals {
	bool is_complete;
	VECTOR(struct mapped_range) ranges; /* a later one hides those before it */
};

/* At an exec. */
void literals_begin(struct literals *literals);
MUST_CHECK struct error *literals_copy(struct literals *copy, const struct literals *literals);
MUST_CHECK struct error *literals_map(struct literals *literals, const struct mmap_record *mmap);
/* For memory that arrives without a record, as by mremap. */
MUST_CHECK struct error *literals_hide(struct literals *literals, uint64_t start, uint64_t size);
/* In the process of the session's current sample. `string` has no data if it is not a literal. */
MUST_CHECK struct error *literal_read(const struct literals *literals, struct session *session,
				      uint64_t address, struct bytes *string);
void literals_forget(struct literals *literals);
