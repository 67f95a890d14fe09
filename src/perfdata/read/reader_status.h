/* What a reader knows of its file, for its callers. reader.h has the functions. */
#pragma once

#include <sys/types.h>

#include "wire/source.h"

enum reader_form { READER_FILE, READER_PIPE, READER_DIRECTORY };

struct event_counts {
	uint64_t samples, lost_samples;
};

/* Of what has been read so far, which is everything once the source has ended. */
struct reader_counts {
	uint64_t total; /* compressed records count, and so do those inside them */
	uint64_t by_type[RECORD_TYPE_LIMIT];
	VECTOR(struct event_counts) by_event; /* by index; it may be shorter than the events */
	uint64_t unknown_type; /* records skipped for their type */
	uint64_t unknown_event; /* records skipped because their id is no event's */
	uint64_t aux_bytes;
};

/* Callers read these fields, and change none. */
struct reader {
	struct source source;
	const char *name; /* for messages: the path, or "standard input" */
	enum reader_form form;
	bool swapped; /* it was written in the other byte order */
	int64_t modified; /* the file's time, in seconds since 1970 */
	dev_t device;
	ino_t inode;
	uint32_t file_count, origin_count; /* of a series; otherwise 0 */
	uint64_t data_offset, data_size; /* as the header says; 0 in pipe form */
	/*
	 * tacho wrote it and was stopped before it could finish, which is no damage. In pipe form
	 * this is known only once the source has ended.
	 */
	bool unfinished;
	struct reader_counts counts;
};
