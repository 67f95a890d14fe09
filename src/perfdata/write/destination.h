/*
 * Adds to an output file what a recording needs: giving up on a stuck pipe, and noticing changes by
 * others.
 */
#pragma once

#include "base/output_file.h"

/* All zeros can be closed. */
struct destination {
	struct output_file file;
	int interrupt; /* as in struct writer_options, or -1 */
	size_t max_at_once; /* that a write takes without blocking, once poll() allows one */
	off_t size; /* of the file, as the last write left it */
};

/* The destination must be closed even if this fails. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path,
					  struct output_file_options options);
/* Appends to a pipe or device. */
MUST_CHECK struct error *destination_send(const struct destination *destination, const void *data,
					  size_t size);
/* The error for the errno of a failed write. */
RETURNS_ERROR struct error *destination_failure(const struct destination *destination, int number);

/* Around each write to a file: together they notice that another program has written to it. */
MUST_CHECK struct error *destination_check(const struct destination *destination,
					   uint64_t first_record);
void destination_note_size(struct destination *destination);
/*
 * After the last write: makes sure that the path still leads to the file. One that was removed is
 * put back. If it was moved or replaced, the error says where the recording is.
 */
MUST_CHECK struct error *destination_confirm(struct destination *destination);
