#include "recorder/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

/* The oldest file goes whole, so none takes more than this share of the time or the size. */
enum { MIN_FILES = 8 };
enum { COMPRESSION = 3, MIN_FREE = 8 << 20 };

#define FILE_PERIOD (60 * SECOND)
#define RETRY_PERIOD (2 * SECOND)

static uint64_t file_limit(const struct store *store)
{
	return store->options.max_size / MIN_FILES;
}

static uint64_t file_size(const struct store *store)
{
	return store->is_writing ? rotation_size(&store->files, store->profiler->session) : 0;
}

/* Leaves room for the file that is being written, which may pass its limit before it is ended. */
static struct error *room_make(struct store *store, bool by_limits)
{
	uint64_t own = MAX(file_size(store), file_limit(store)) + file_limit(store);
	struct retention limits = { .min_free = MIN_FREE, .is_full = store->is_disk_full };

	if (by_limits) {
		limits.max_age = store->options.max_age;
		limits.max_size = store->options.max_size - MIN(own, store->options.max_size - 1);
	}
	store->is_disk_full = false;
	AUTO_CLOSE int folder = open(store->options.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return folder < 0 ? NULL : series_trim(folder, store->path, &limits, NULL);
}

/* A file that could not be finished can still be read, and must take its turn to be removed. */
static struct error *leftover_name(const struct store *store)
{
	const struct writer *writer = store->files.writer;
	AUTO_FREE char *name = NULL;
	struct stat status;

	if (!writer ||
	    fstatat(writer_folder(writer), text_base_name(writer_path(writer)), &status, 0) != 0)
		return NULL;
	return series_name_file(writer_folder(writer), writer_path(writer),
				time_from_timespec(status.st_mtim), &name);
}

static struct error *folder_make(const char *folder)
{
	if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
		return error_system(errno, "cannot make the folder '%s'", folder);
	return NULL;
}

static struct error *store_begin(struct store *store)
{
	struct rotation_options files = { .path = store->path,
					  .compression = COMPRESSION,
					  .is_series = true,
					  .tool_version = store->options.tool_version };

	TRY(folder_make(store->options.folder));
	TRY(rotation_open(&store->files, &files));
	TRY(leftover_name(store));
	return room_make(store, true);
}

struct error *store_open(struct store *store, const struct store_options *options)
{
	store->options = *options;
	TRY_ALLOCATE(store->path = text_format("%s/perf.data", options->folder));
	struct error *error = store_begin(store);

	return error ? error_hint(error, "choose another folder with --dir") : NULL;
}

/* Takes the outcome of any writing. */
static void outcome_take(struct store *store, struct error *error)
{
	if (!error)
		return;
	store->is_disk_full = error->number == ENOSPC || error->number == EDQUOT;
	store->is_writing = false;
	store->switch_due = clock_now() + RETRY_PERIOD;
	notes_add_as(store->options.notes, NOTE_LOSS,
		     "nothing is stored until a new file can be written; all else goes on", "%s",
		     error->message);
	error_free(error);
}

static void file_begun(struct store *store, struct error *error)
{
	store->is_writing = true;
	store->switch_due =
		clock_now() + MIN(FILE_PERIOD, MAX(store->options.max_age / MIN_FILES, SECOND));
	outcome_take(store, error);
}

struct error *store_start(struct store *store, struct profiler *profiler, const struct plan *plan)
{
	if (!store->path)
		return NULL;
	TRY(rotation_describe(&store->files, profiler->recording, store->options.sampling));
	store->profiler = profiler;
	store->plan = plan;
	store->files.recording.extras.start_time = plan_now(plan);
	file_begun(store, rotation_start(&store->files));
	return NULL;
}

void store_add(struct store *store, const struct item *item)
{
	if (store->is_writing)
		outcome_take(store,
			     rotation_add_item(&store->files, store->profiler->session, item));
	store->unstored += store->profiler && !store->is_writing && item->kind == ITEM_SAMPLE;
}

/* Names count toward the size, so they are taken as the samples come. */
static struct error *checkpoint(struct store *store)
{
	TRY(rotation_keep_names(&store->files, store->profiler->session));
	TRY(room_make(store, file_size(store) > file_limit(store)));
	TRY(writer_end_round(store->files.writer));
	return writer_checkpoint(store->files.writer);
}

void store_checkpoint(struct store *store)
{
	if (!store->is_writing || clock_now() < store->checkpoint_due)
		return;
	store->checkpoint_due = clock_now() + SECOND;
	outcome_take(store, checkpoint(store));
}

/* A file that opens with many mappings still gets room for samples. */
bool store_wants_switch(const struct store *store)
{
	uint64_t limit = file_limit(store);

	return store->profiler &&
	       (clock_now() >= store->switch_due ||
		file_size(store) >= MAX(limit, store->files.opening_size + limit / 2));
}

static struct error *file_finish(struct store *store)
{
	struct session *session = store->profiler->session;
	struct losses so_far = profiler_losses(store->profiler);
	struct losses own = losses_since(so_far, store->earlier_losses);
	AUTO_NOTES struct notes notes = { 0 };
	struct stored_file file;

	losses_describe(&own, store->files.samples, &notes);
	quality_describe_stages(session, &notes);
	if (store->unstored > store->noted_unstored)
		notes_add_as(&notes, NOTE_LOSS, "the server's messages give the cause",
			     "at least %" PRIu64 " samples before this file could not be written",
			     store->unstored - store->noted_unstored);
	store->earlier_losses = so_far;
	store->files.recording.extras.end_time = plan_now(store->plan);
	TRY(room_make(store, false));
	TRY(rotation_finish(&store->files, session, &notes, &file));
	store->noted_unstored = store->unstored;
	return NULL;
}

/* Only a file that begins at the very end of the last is read as its continuation. */
static void file_end(struct store *store)
{
	struct recording_extras *extras = &store->files.recording.extras;

	if (store->is_writing)
		outcome_take(store, file_finish(store));
	extras->start_time = store->is_writing ? extras->end_time : plan_now(store->plan);
	if (!store->is_writing)
		error_discard(leftover_name(store));
	store->is_writing = false;
	error_discard(room_make(store, true));
}

void store_end_generation(struct store *store, bool ends_file)
{
	if (!store->profiler)
		return;
	store->is_switching = ends_file;
	if (store->is_switching)
		file_end(store);
	else if (store->is_writing)
		outcome_take(store, rotation_keep(&store->files, store->profiler->session));
}

void store_begin_generation(struct store *store)
{
	if (store->is_switching)
		file_begun(store,
			   folder_make(store->options.folder) ?:
				   rotation_continue(&store->files, store->profiler->session));
	store->is_switching = false;
}

void store_finish(struct store *store)
{
	if (store->profiler)
		file_end(store);
}

void store_close(struct store *store)
{
	rotation_close(&store->files);
	free(store->path);
}
