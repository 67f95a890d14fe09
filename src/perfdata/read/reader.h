/*
 * Reads perf.data in any form as a source (wire/source.h). Records come out in the host's byte
 * order, aligned, in the order of their times, and with deferred call chains merged into their
 * samples. Records without a time, and those that only files hold, come out as they are met.
 * Those that describe the recording, such as attrs and features, are taken into it instead.
 * Unknown records and AUX payloads are counted and left out.
 */
#pragma once

#include "wire/source.h"

struct reader_options {
	bool force; /* also read a file that belongs to neither this user nor root */
};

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
	uint64_t data_offset, data_size; /* as the header says; 0 in pipe form */
	/*
	 * tacho wrote it and was stopped before it could finish, which is no damage. In pipe form
	 * this is known only once the source has ended.
	 */
	bool unfinished;
	struct reader_counts counts;
};

/*
 * The path is a file, a directory, or "-" for standard input. NULL means standard input if that is
 * a pipe, and otherwise "perf.data". `options` may be NULL. On return the recording has its events
 * and features; only a pipe can add more later. Damage that leaves any record readable is reported
 * by the source, after the last of them.
 */
MUST_CHECK struct error *reader_open(const char *path, const struct reader_options *options,
				     struct reader **reader);
/* Reads to the end for the sake of the counts and the recording. No record may be out. */
MUST_CHECK struct error *reader_skim(struct reader *reader);
/* For a caller that reads no records: the damage that is known so far, if any. */
MUST_CHECK struct error *reader_take_damage(struct reader *reader);
/* Adds what the user should know after reading: an unfinished recording, and what was skipped. */
void reader_add_notes(const struct reader *reader, struct notes *notes);
void reader_close(struct reader *reader);
DEFINE_CLEANUP(struct reader, reader_close)
