/*
 * The file that a recorder writes, or the series of them: how its events differ from the live
 * ones, what it keeps besides records, and what it is called. One thread.
 */
#pragma once

#include "capture/sample/sampling.h"
#include "perfdata/write/writer.h"
#include "recorder/retention.h"
#include "session/session.h"
#include "symbols/name_store.h"

struct rotation_options {
	const char *path; /* "-" is standard output */
	int compression; /* a zstd level, or 0 */
	int interrupt; /* as in struct writer_options */
	bool is_series; /* rotation_continue() will be called; implies the next */
	bool timestamp_name; /* a finished file is renamed PATH.YYYYmmddHHMMSScc */
	struct retention retention; /* of a series */
	char *const *command_line; /* for the header; may be NULL */
	const char *tool_version;
};

struct stored_file {
	const char *path; /* until the set is closed or the next file is finished */
	uint64_t samples;
	uint64_t size, plain_size; /* on disk, and as it would be without compression */
};

/* All zeros can be closed. It must not move. */
struct rotation {
	struct rotation_options options;
	struct recording recording;
	struct writer *writer;
	bool no_build_ids;
	uint64_t samples; /* in this file */
	uint64_t header_size; /* of all that is not records, when the file was started */
	uint64_t commands_size; /* of the command lines in `recording` */
	uint64_t opening_size; /* of the file before its first record of its own */
	uint64_t earlier_size; /* of the files that are finished */

	struct name_store *names; /* of this file's samples, from earlier generations */
	char *finished; /* the name of the last file of a series, or NULL */
	struct output encoded, chain;
};

/* Makes sure that the file can be written, and leaves what is at the path alone. */
MUST_CHECK struct error *rotation_open(struct rotation *files,
				       const struct rotation_options *options);
/* Derives the stored events from the live ones, and describes the machine. */
MUST_CHECK struct error *rotation_describe(struct rotation *files, const struct recording *live,
					   const struct sampling_options *sampling);

/* Puts the file in its place. */
MUST_CHECK struct error *rotation_start(struct rotation *files);
/* What the file would take on disk if it were finished, with the names that it has taken so far. */
uint64_t rotation_size(const struct rotation *files, const struct session *session);

/* A sample or another record of the session. */
MUST_CHECK struct error *rotation_add_item(struct rotation *files, struct session *session,
					   const struct item *item);

/* Takes the names and build ids that the generation has met so far. */
MUST_CHECK struct error *rotation_keep_names(struct rotation *files, struct session *session);
/* Takes those and the command lines that a generation has met, before it ends. */
MUST_CHECK struct error *rotation_keep(struct rotation *files, struct session *session);
/* Does that for the file's last generation, and writes them with the notes. */
MUST_CHECK struct error *rotation_finish(struct rotation *files, struct session *session,
					 const struct notes *notes, struct stored_file *file);
/* After rotation_finish(): begins the next file with all that its samples will need. */
MUST_CHECK struct error *rotation_continue(struct rotation *files, struct session *session);
void rotation_close(struct rotation *files);
