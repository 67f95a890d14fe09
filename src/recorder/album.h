/*
 * The file that a recorder writes, or the series of them: how its events differ from the live
 * ones, what it keeps besides records, and what it is called. One thread.
 */
#pragma once

#include "perfdata/writer.h"
#include "profile/session.h"
#include "recorder/ledger.h"
#include "recorder/sampling.h"

struct album_options {
	const char *path; /* "-" is standard output */
	int compression; /* a zstd level, or 0 */
	bool is_series; /* album_continue() will be called; implies the next */
	bool timestamp_name; /* a finished file is renamed PATH.YYYYmmddHHMMSScc */
	uint32_t most_files; /* of a series: older ones are removed. 0 keeps all */
	char *const *command_line; /* for the header; may be NULL */
	const char *tool_version;
};

struct stored_file {
	const char *path; /* until the album is closed or the next file is finished */
	uint64_t samples;
	uint64_t size, plain_size; /* of its records, after and before compression */
};

/* All zeros can be closed. It must not move. */
struct album {
	struct album_options options;
	struct recording recording;
	struct writer *writer;
	uint64_t samples; /* in this file */
	uint64_t opening_size; /* of the records that album_continue() put at this file's head */
	uint64_t earlier_size; /* of the files that are finished */

	struct ledger ledger; /* kept only for a series */
	size_t commands_stored; /* how many of the live recording's are in finished files */
	VECTOR(char *) finished; /* the names of a series, oldest first */
	struct output encoded;
};

/* Makes sure that the file can be written, and leaves what is at the path alone. */
MUST_CHECK struct error *album_open(struct album *album, const struct album_options *options);
/* Derives the stored events from the live ones, and describes the machine. */
MUST_CHECK struct error *album_describe(struct album *album, const struct recording *live,
					const struct sampling_options *sampling,
					const struct event_list *events);

/* Whether samples of the event must be given to album_add_sample() and not as they came. */
bool album_changes_layout(const struct album *album, const struct recorded_event *live);
MUST_CHECK struct error *album_add_sample(struct album *album, uint32_t event,
					  const struct sample *sample);
MUST_CHECK struct error *album_add_record(struct album *album, const struct record *record,
					  uint64_t time);

/* Adds the names, build ids and command lines that the session has met, and the notes. */
MUST_CHECK struct error *album_finish(struct album *album, struct session *session,
				      const struct notes *notes, struct stored_file *file);
/* After album_finish(): begins the next file with all that its samples will need. */
MUST_CHECK struct error *album_continue(struct album *album, const struct recording *live);
void album_close(struct album *album);
