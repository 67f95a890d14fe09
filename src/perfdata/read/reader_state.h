/*
 * Shared by header.c, which opens a file, scan.c, which parses it, and reader.c, which hands out.
 */
#pragma once

#include "perfdata/read/deferred.h"
#include "perfdata/read/reader_status.h"
#include "perfdata/read/stream.h"
#include "wire/group_history.h"

struct reader_part {
	int fd;
	const char *name; /* for messages, with its quotes */
};

struct reader_state {
	struct reader reader;
	struct recording recording;
	const char *quoted_name;
	struct series *series; /* that it stands for, or NULL */

	/* The file with the header comes first; a directory has more. */
	VECTOR(struct reader_part) parts;
	size_t reading; /* which of them the stream is on */
	bool seekable; /* the first file can seek */
	uint64_t first_size; /* its length, if so */
	uint64_t passed; /* bytes of the files before the current one */
	struct stream stream;

	bool keeps_trace;
	bool killed; /* perf ended before it wrote the size of the data */
	bool described; /* the events have their names */
	bool counting; /* a sample or a count has been met */
	bool tail_known; /* what tacho put at the end of the pipe has been read ahead */
	bool scanned; /* all records have been scanned */
	struct error *damage; /* reported after the last record */
	struct error *failure; /* reported by the next read */
	struct output parcels; /* tacho's section, so far */
	struct output split; /* a long record of simpleperf's, so far */
	uint64_t feature_bytes;

	struct group_history groups;

	struct order *order;
	struct order *merged; /* with deferred call chains, the order that records come out of */
	struct deferred *deferred;
};

/* Keeps the first damage for the end, and gives back any other kind of error. Accepts NULL. */
MUST_CHECK static inline struct error *reader_keep_damage(struct reader_state *state,
							  struct error *error)
{
	if (error && error->kind != ERROR_DAMAGED)
		return error;
	state->damage = error_first(state->damage, error);
	return NULL;
}

/* Keeps the damage for a malformed record whose size still leads to the next one. */
MUST_CHECK static inline struct error *reader_pass_malformed(struct reader_state *state)
{
	if (state->damage)
		return NULL;
	return reader_keep_damage(
		state, error_hint(stream_damaged(&state->stream, "is malformed"),
				  "malformed records were left out, and the others were read"));
}

/* Adds the file and the offset to the message, if the error is ERROR_DAMAGED. Accepts NULL. */
MUST_CHECK struct error *header_damaged(const struct reader_state *state, uint64_t offset,
					struct error *error);
/* The error for a file that perf left unfinished, and whose records end at the offset. */
RETURNS_ERROR struct error *header_killed(const struct reader_state *state, uint64_t offset);
/* Reads the header, and in file form the events and features; then opens the stream. */
MUST_CHECK struct error *header_open(struct reader_state *state);
/* Counts bytes that the recording keeps against the limit on feature sections. */
MUST_CHECK struct error *header_charge(struct reader_state *state, uint64_t size);
/* Room in the recording's arena for a feature section, within the limit. */
MUST_CHECK struct error *header_feature_room(struct reader_state *state, uint64_t size,
					     uint8_t **room);
/* The error for a file that is not perf.data, which names its format if that is known. */
RETURNS_ERROR struct error *identify_other_file(const char *name, struct bytes start);

/* Takes in records up to the end of a round or of the input, or a buffer's worth. */
MUST_CHECK struct error *scan_more(struct reader_state *state);
/* Takes a record that describes the recording into it; `absorbed` says whether it was one. */
MUST_CHECK struct error *pipe_header_record(struct reader_state *state, const struct record *record,
					    bool *absorbed);
/* For a pipe's contents in a file: reads what tacho puts after the last sample. */
MUST_CHECK struct error *pipe_header_tail(struct reader_state *state);
