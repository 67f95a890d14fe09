#include "perfdata/read/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/read/event_names.h"
#include "perfdata/read/feature_read.h"
#include "perfdata/read/reader_state.h"
#include "wire/auxtrace.h"

enum { BATCH_RECORDS = 256, BATCH_BYTES = 1 << 20, MAX_PREAMBLE_BYTES = 4 << 20 };

/* A larger pipe means fewer switches between its two ends. The usual size works too. */
enum { PIPE_BYTES = 1 << 20 };

static struct reader_state *state_of(const struct reader *reader)
{
	return CONTAINER_OF(reader, struct reader_state, reader);
}

/*
 * Moves some ready records through the merging of deferred chains; `moved` says whether it could.
 */
static struct error *reader_merge_more(struct reader_state *state, bool *moved)
{
	struct source_record records[BATCH_RECORDS];
	size_t count;

	TRY(order_read(state->order, records, COUNT_OF(records), &count));
	TRY(deferred_add(state->deferred, records, count));
	order_release(state->order, count);
	*moved = count != 0;
	if (count || !state->scanned)
		return NULL;
	TRY(deferred_finish(state->deferred));
	*moved = order_waiting(state->merged) != 0;
	return NULL;
}

/* Gives no records only at the end. */
static struct error *reader_take(struct reader_state *state, struct source_record *records,
				 size_t capacity, size_t *count)
{
	for (;;) {
		bool moved = false;

		TRY(order_read(state->merged ? state->merged : state->order, records, capacity,
			       count));
		if (*count)
			return NULL;
		if (state->deferred)
			TRY(reader_merge_more(state, &moved));
		if (!moved && state->scanned)
			return NULL;
		if (!moved)
			TRY(scan_more(state));
	}
}

/* Rounds can be very short. Only a file is read on to fill the batch, as a pipe might block. */
static struct error *reader_read(struct source *source, struct source_record *records,
				 size_t capacity, size_t *count)
{
	struct reader_state *state = state_of(CONTAINER_OF(source, struct reader, source));
	size_t bytes = 0, more = 0;

	for (*count = 0; !state->failure && !source->ended && *count < capacity;) {
		state->failure = reader_take(state, records + *count, capacity - *count, &more);
		if (state->failure || !more)
			break;
		for (; more; more--)
			bytes += records[(*count)++].record->size;
		if (!state->seekable || bytes >= BATCH_BYTES)
			break;
	}
	if (*count || !capacity)
		return NULL;
	source->ended = true;
	source->position = MAX(source->position, source->size);
	return error_first(TAKE(state->failure), TAKE(state->damage));
}

static void reader_release(struct source *source, size_t count)
{
	struct reader_state *state = state_of(CONTAINER_OF(source, struct reader, source));

	order_release(state->merged ? state->merged : state->order, count);
}

struct error *reader_skim(struct reader *reader)
{
	struct source_record records[BATCH_RECORDS];

	for (struct source *source = &reader->source; !source->ended;) {
		size_t count;

		TRY(source->read(source, records, COUNT_OF(records), &count));
		source->release(source, count);
		if (source->ended && source->part)
			TRY(source->next_part(source));
	}
	return NULL;
}

/* Another user's file could name anything as a binary to be read. */
static struct error *check_owner(const char *name, const struct stat *status)
{
	if (status->st_uid == 0 || status->st_uid == geteuid())
		return NULL;
	return error_hint(
		error_new(ERROR_PERMISSION, "%s is not owned by the current user or root", name),
		"use -f to read it all the same");
}

/* A NULL path is standard input. */
static struct error *reader_add_part(struct reader_state *state, const char *path, bool force,
				     struct stat *status)
{
	const char *name =
		path ? arena_format(&state->recording.arena, "'%s'", path) : "standard input";

	TRY_ALLOCATE(name);
	AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) :
				   fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 || fstat(fd, status) != 0) {
		int number = errno;
		struct error *error = error_system(number, "cannot open %s", name);

		return number == ENOENT ? error_hint(error, "name a recording with -i, or make one "
							    "with 'tacho record'") :
					  error;
	}
	if (path && !force && S_ISREG(status->st_mode))
		TRY(check_owner(name, status));
	if (isatty(fd))
		return error_hint(
			error_new(ERROR_FAILED, "%s is a terminal, not a recording", name),
			"name a recording with -i, or pipe one in");
	if (S_ISFIFO(status->st_mode))
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
	TRY(vector_push(&state->parts, (struct reader_part){ fd, name }));
	fd_take(&fd);
	state->reader.source.size += S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
	return NULL;
}

static int is_part(const struct dirent *entry)
{
	const char *number = text_after(entry->d_name, "data.");

	return number && *number && !number[strspn(number, "0123456789")];
}

static struct error *reader_add_entry(struct reader_state *state, const char *folder,
				      const char *name, bool force)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);
	struct stat status;

	TRY_ALLOCATE(path);
	if (stat(path, &status) == 0 ? !S_ISREG(status.st_mode) : errno == ENOENT)
		return error_hint(
			error_new(
				ERROR_DAMAGED,
				"'%s' is not a perf.data file: it is a directory with no file '%s'",
				folder, name),
			"name a recording with -i");
	return reader_add_part(state, path, force, &status);
}

/* perf numbers the files from 0, so one that is out of its place shows that another was lost. */
static struct error *reader_add_numbered(struct reader_state *state, const char *folder,
					 const char *name, bool force)
{
	size_t expected = state->parts.count - 1;
	uint64_t number;

	if (!text_to_u64(text_after(name, "data."), &number) || number != expected)
		TRY(reader_keep_damage(
			state,
			error_hint(error_new(ERROR_DAMAGED, "'%s' lacks its file 'data.%zu'",
					     folder, expected),
				   "the others were read; if this is a copy, copy it again")));
	return reader_add_entry(state, folder, name, force);
}

/* `perf record --kcore` leaves this. */
static struct error *reader_find_kallsyms(struct reader_state *state, const char *folder)
{
	const char *path = arena_format(&state->recording.arena, "%s/kcore_dir/kallsyms", folder);

	TRY_ALLOCATE(path);
	state->recording.kallsyms = access(path, R_OK) == 0 ? path : NULL;
	return NULL;
}

static struct error *reader_add_directory(struct reader_state *state, const char *path, bool force)
{
	struct dirent **entries = NULL;
	struct error *error = NULL;

	TRY(reader_add_entry(state, path, "data", force));
	state->first_size = state->reader.source.size;
	TRY(reader_find_kallsyms(state, path));
	int count = scandir(path, &entries, is_part, versionsort);
	if (count < 0)
		return error_system(errno, "cannot list '%s'", path);
	for (int i = 0; i < count; i++) {
		if (!error)
			error = reader_add_numbered(state, path, entries[i]->d_name, force);
		free(entries[i]);
	}
	free((void *)entries);
	return error;
}

static uint64_t creation_time(const char *path)
{
	struct statx status;
	bool is_known = statx(AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 &&
			(status.stx_mask & STATX_BTIME);

	return is_known ? time_from_statx(status.stx_btime) : 0;
}

static struct error *reader_open_parts(struct reader_state *state, const char *path, bool force)
{
	struct stat status = { 0 };

	if (!path)
		path = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" :
										       "perf.data";
	bool is_input = text_equal(path, "-");
	state->reader.name =
		is_input ? "standard input" : arena_text(&state->recording.arena, path);
	TRY_ALLOCATE(state->reader.name);
	if (!is_input && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		state->reader.form = READER_DIRECTORY;
		state->seekable = true;
		TRY(reader_add_directory(state, path, force));
	} else {
		TRY(reader_add_part(state, is_input ? NULL : path, force, &status));
		state->seekable = S_ISREG(status.st_mode);
		state->first_size = state->reader.source.size;
	}
	state->reader.modified = status.st_mtime;
	state->reader.device = status.st_dev;
	state->reader.inode = status.st_ino;
	state->recording.written_at = state->seekable ? time_from_timespec(status.st_mtim) : 0;
	state->recording.owner = status.st_uid;
	state->recording.created_at = is_input ? 0 : creation_time(path);
	state->quoted_name = state->stream.name = state->parts.items[0].name;
	return NULL;
}

static struct error *reader_apply_descriptions(struct reader_state *state)
{
	struct error *error = features_describe_events(&state->recording);

	return reader_keep_damage(
		state, error ? error_prefix(error, "%s is damaged", state->quoted_name) : NULL);
}

/* Records that describe the events come before the first sample. */
static struct error *reader_describe(struct reader_state *state, bool header_only)
{
	struct recording *recording = &state->recording;
	bool scans = !header_only || state->reader.form == READER_PIPE;

	if (state->reader.form == READER_PIPE && state->seekable)
		TRY(pipe_header_tail(state));
	if (state->reader.form != READER_PIPE)
		TRY(reader_apply_descriptions(state));
	while (scans && !state->scanned && !state->counting &&
	       order_waiting(state->order) < MAX_PREAMBLE_BYTES)
		TRY(scan_more(state));
	if (state->reader.form == READER_PIPE)
		TRY(reader_apply_descriptions(state));
	state->described = true;
	if (recording->events.count)
		return events_name(recording);
	if (state->damage)
		return TAKE(state->damage);
	return error_hint(error_new(ERROR_DAMAGED, "%s has no events before offset %" PRIu64,
				    state->quoted_name, state->stream.offset),
			  "the recording may have failed; record again");
}

static struct error *reader_prepare_merging(struct reader_state *state)
{
	vector_each(event, &state->recording.events) {
		if (!(*event)->attr.defer_callchain)
			continue;
		TRY(order_create(&state->recording, &state->merged));
		return deferred_create(state->merged, &state->deferred);
	}
	return NULL;
}

struct error *reader_open(const char *path, const struct reader_options *options,
			  struct reader **reader)
{
	struct reader_state *state = calloc(1, sizeof(*state));

	TRY_ALLOCATE(state);
	AUTO(reader_close) struct reader *opened = &state->reader;
	state->recording.arch = ARCH_HOST;
	opened->source = (struct source){
		.recording = &state->recording,
		.read = reader_read,
		.release = reader_release,
	};
	state->keeps_trace = options && options->keeps_trace;
	TRY(reader_open_parts(state, path, options && options->force));
	TRY(order_create(&state->recording, &state->order));
	state->stream.store = order_store(state->order);
	TRY(header_open(state));
	TRY(reader_describe(state, options && options->header_only));
	TRY(reader_prepare_merging(state));
	*reader = TAKE(opened);
	return NULL;
}

struct error *reader_take_damage(struct reader *reader)
{
	return TAKE(state_of(reader)->damage);
}

static void trace_describe(const struct reader_state *state, struct notes *notes)
{
	const struct reader *reader = &state->reader;
	AUTO_OUTPUT struct output hint = { 0 };

	auxtrace_hint_write(
		state->seekable && !text_equal(reader->name, "standard input") ? reader->name : "-",
		&hint);
	notes_add(notes, output_string(&hint),
		  "left out %" PRIu64
		  " bytes of hardware trace, which perf decodes and tacho does not",
		  reader->counts.aux_bytes);
}

void reader_add_notes(const struct reader *reader, struct notes *notes)
{
	const struct reader_state *state = state_of(reader);
	const struct reader_counts *counts = &reader->counts;

	if (reader->unfinished && (reader->form != READER_PIPE || state->scanned))
		notes_add_as(
			notes, NOTE_LOSS,
			"its last moments and its saved names are missing; stop tacho with "
			"SIGINT or SIGTERM",
			"%s is unfinished: its recorder is still running, was killed, or could "
			"not write",
			state->quoted_name);
	if (counts->unknown_type)
		notes_add_as(notes, NOTE_LOSS, NULL, "skipped %" PRIu64 " record%s of unknown type",
			     counts->unknown_type, counts->unknown_type == 1 ? "" : "s");
	if (counts->unknown_event)
		notes_add_as(notes, NOTE_LOSS, NULL,
			     "skipped %" PRIu64 " record%s of no known event",
			     counts->unknown_event, counts->unknown_event == 1 ? "" : "s");
	if (counts->aux_bytes && !state->keeps_trace)
		trace_describe(state, notes);
	if (state->stream.trailing_text)
		notes_add_as(notes, NOTE_LOSS, "keep the recorder's standard error out of the file",
			     "skipped %" PRIu64 " bytes of text after the last record",
			     state->stream.trailing_text);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	struct reader_state *state = state_of(reader);
	deferred_free(state->deferred);
	order_free(state->merged);
	stream_free(&state->stream);
	order_free(state->order);
	vector_each(part, &state->parts)
		close(part->fd);
	vector_free(&state->parts);
	error_free(state->failure);
	error_free(state->damage);
	output_free(&state->parcels);
	output_free(&state->split);
	group_history_free(&state->groups);
	vector_free(&reader->counts.by_event);
	recording_free(&state->recording);
	free(state);
}
