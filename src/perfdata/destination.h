/* Where a recording is written: made safely, and put in place only once it is worth having. */
#pragma once

#include "perfdata/landing.h"

struct destination {
	int descriptor; /* -1 until it is open */
	int interrupt; /* as in struct writer_options, or -1 */
	size_t most_at_once; /* that a write takes without blocking, once poll() allows one */
	char *name; /* for messages, with its quotes */
	struct landing landing; /* no path, and a folder of -1, for a pipe or device */
	char *draft; /* the name in that folder that the file has until it is published */
};

/* The path is as in struct writer_options. The destination must be closed even if this fails. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);
MUST_CHECK struct error *destination_publish(struct destination *destination, bool keep_previous);
/* Appends to a pipe or device. */
MUST_CHECK struct error *destination_send(const struct destination *destination, const void *data,
					  size_t size);
/* The error for the errno of a failed write. */
RETURNS_ERROR struct error *destination_failure(const struct destination *destination, int number);
/* Removes the draft, if it was never published. */
void destination_close(struct destination *destination);
