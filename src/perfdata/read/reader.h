/*
 * Reads perf.data in any form as a source (wire/source.h). Records come out in the host's byte
 * order, aligned, in the order of their times, and with deferred call chains merged into their
 * samples. Records without a time, and those that only files hold, come out as they are met.
 * Those that describe the recording, such as attrs and features, are taken into it instead.
 * Unknown records are counted and left out, and so is a hardware trace unless it is asked for.
 */
#pragma once

#include "perfdata/read/reader_status.h"

struct reader_options {
	bool force; /* also read a file that belongs to neither this user nor root */
	bool header_only; /* no record will be asked for, so a file's are not read ahead */
	bool keeps_trace; /* each AUXTRACE is followed by its trace, in SOURCE_RECORD_TRACEs */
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
