#include "perfdata/read/series_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/format.h"

enum { SCAN_BATCH = 256 };

/* Two readings of one boot's clocks differ by less, unless the wall clock was set between them. */
#define SAME_CLOCK (10 * MILLISECOND)
/* A clock that was set back or forth by less is not taken for a reboot. */
#define SAME_BOOT (10 * SECOND)

/* 1 if the file begins as perf.data does, 0 if not, and -1 with errno if it cannot be read. */
static int has_magic(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	uint64_t magic = 0;

	if (fd < 0 || read(fd, &magic, sizeof(magic)) < 0)
		return -1;
	return magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC);
}

bool path_is_series(const char *path)
{
	AUTO_FREE char *head = text_format("%s/data", path);
	struct stat status;

	return head && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       !(stat(head, &status) == 0 && S_ISREG(status.st_mode));
}

static void times_widen(struct series_file *file, uint64_t time)
{
	file->first = time && (!file->first || time < file->first) ? time : file->first;
	file->last = MAX(file->last, time);
}

/* Damage ends the scan as it will end the real reading, which reports it. */
static struct error *times_scan(struct series_file *file, bool force)
{
	AUTO(reader_close) struct reader *reader = NULL;
	struct source_record records[SCAN_BATCH];
	size_t count;

	TRY(series_file_open(file, &(struct reader_options){ .force = force }, &reader));
	while (reader && !reader->source.ended &&
	       !error_discard(reader->source.read(&reader->source, records, SCAN_BATCH, &count))) {
		for (size_t i = 0; i < count; i++) {
			if (records[i].record->type == PERF_RECORD_SAMPLE)
				times_widen(file, records[i].time);
		}
		reader->source.release(&reader->source, count);
	}
	return NULL;
}

static struct error *file_add(struct series_files *files, const char *path, bool force)
{
	AUTO(reader_close) struct reader *reader = NULL;

	TRY(reader_open(path, &(struct reader_options){ .force = force, .header_only = true },
			&reader));
	const struct recording *recording = reader->source.recording;
	struct series_file file = {
		.path = arena_text(&files->arena, path),
		.host = arena_text(&files->arena, recording->hostname ?: ""),
		.device = reader->device,
		.inode = reader->inode,
		.size = reader->source.size,
		.is_unfinished = reader->unfinished,
		.has_clock = recording->clock.wall_time != 0,
		.start_time = recording->extras.start_time,
		.end_time = recording->extras.end_time,
	};

	TRY_ALLOCATE(file.path && file.host);
	times_widen(&file, recording->first_sample_time);
	times_widen(&file, recording->last_sample_time);
	times_widen(&file, file.start_time);
	times_widen(&file, file.end_time);
	times_widen(&file, recording->extras.waits_since);
	if (!file.last || file.is_unfinished)
		TRY(times_scan(&file, force));
	file.wall_offset = file.has_clock ? recording->clock.wall_time - recording->clock.time : 0;
	return vector_push(&files->list, file);
}

/* In a folder, one bad file must not hide the others. One that has just been removed is no loss. */
static struct error *entry_fail(struct series_files *files, struct error *error)
{
	if (!error || (error->kind != ERROR_DAMAGED && !error->number))
		return error;
	if (error->number == ENOENT) {
		error_free(error);
		return NULL;
	}
	notes_add_as(&files->notes, NOTE_LOSS, error->hint, "left out: %s", error->message);
	files->damage = error_first(files->damage, error);
	return NULL;
}

static struct error *entry_add(struct series_files *files, FTS *tree, FTSENT *entry, bool force)
{
	const char *path = entry->fts_path;
	unsigned kind = entry->fts_info;

	/* Copying tools and writers keep what is not whole yet under such a name. */
	if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
		fts_set(tree, entry, FTS_SKIP);
		return NULL;
	}
	if (kind == FTS_DP || kind == FTS_DC || (kind == FTS_D && path_is_series(path)))
		return NULL;
	if (kind == FTS_DNR || kind == FTS_NS || kind == FTS_ERR)
		return entry_fail(files, error_system(entry->fts_errno, "cannot read '%s'", path));
	fts_set(tree, entry, FTS_SKIP);
	if (kind == FTS_D || (kind == FTS_F && has_magic(path) != 0))
		return entry_fail(files, file_add(files, path, force));
	if (files->stray_count++ == 0)
		TRY_ALLOCATE(files->first_stray = arena_text(&files->arena, path));
	return NULL;
}

static int entry_compare(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *folder_add(struct series_files *files, const char *folder, bool force)
{
	FTS *tree = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL | FTS_NOCHDIR,
			     entry_compare);
	size_t known = files->list.count;
	struct error *error = NULL;

	if (!tree)
		return error_system(errno, "cannot list '%s'", folder);
	for (FTSENT *entry; !error && (entry = fts_read(tree));)
		error = entry_add(files, tree, entry, force);
	fts_close(tree);
	if (error || files->list.count > known)
		return error;
	return TAKE(files->damage) ?:
				     error_hint(error_new(ERROR_DAMAGED,
							  "'%s' is not a perf.data file: it is a directory with "
									"no recording in it",
							  folder),
						"name a recording with -i");
}

static struct error *path_add(struct series_files *files, const char *path, bool force)
{
	struct stat status;

	if (text_equal(path, "-") ||
	    (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return error_hint(error_new(ERROR_USAGE,
					    "'%s' is a stream, which cannot be part of a series",
					    path),
				  "save it to a file first");
	return path_is_series(path) ? folder_add(files, path, force) : file_add(files, path, force);
}

/* A recorder's file with no record of a time yet is its newest. */
static uint64_t start_of(const struct series_file *file)
{
	return file->last || !file->is_unfinished ?
		       file->wall_offset + (file->start_time ?: file->first) :
		       UINT64_MAX;
}

static int file_compare(const void *left, const void *right)
{
	const struct series_file *a = left, *b = right;

	return strcmp(a->host, b->host)			 ?:
		       COMPARE(start_of(a), start_of(b)) ?:
							   strcmp(a->path, b->path);
}

/* `b` comes after `a`. It may have been copied before `a` was finished and renamed. */
static bool is_copy(const struct series_file *a, const struct series_file *b)
{
	if (a->device == b->device && a->inode == b->inode)
		return true;
	if (b->is_unfinished && b->has_clock && text_equal(a->host, b->host) &&
	    a->wall_offset == b->wall_offset && b->last && b->last <= a->last)
		return true;
	return text_equal(a->host, b->host) && a->last && a->first == b->first &&
	       a->last == b->last && a->size == b->size;
}

static void copies_drop(struct series_files *files)
{
	size_t count = 0;

	vector_each(file, &files->list) {
		const struct series_file *before = count ? &files->list.items[count - 1] : NULL;

		if (!before || !is_copy(before, file))
			files->list.items[count++] = *file;
		else if (text_equal(before->path, file->path))
			notes_add(&files->notes, NULL, "a file that is named twice counts once");
		else
			notes_add(&files->notes, NULL, "'%s' is a copy of '%s', which counts once",
				  file->path, before->path);
	}
	files->list.count = count;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* The series' clock is that of the earliest boot, so that no time is moved below zero. */
static void clocks_join(struct series_files *files)
{
	const struct series_file *before = NULL;

	vector_each(file, &files->list) {
		if (file->has_clock &&
		    (!files->wall_offset || file->wall_offset < files->wall_offset))
			files->wall_offset = file->wall_offset;
	}
	vector_each(file, &files->list) {
		bool is_same_host = before && text_equal(before->host, file->host);
		uint64_t usual = is_same_host ? before->shift : 0;
		uint64_t shift = file->has_clock ? file->wall_offset - files->wall_offset : usual;
		bool continues = is_same_host && file->start_time == before->end_time &&
				 file->start_time != 0;

		file->shift = distance(shift, usual) < SAME_CLOCK ? usual : shift;
		if (before)
			file->origin = before->origin +
				       !(continues ||
					 (is_same_host && distance(shift, usual) < SAME_BOOT));
		before = file;
	}
}

struct error *series_files_find(struct series_files *files, const char *const *paths, size_t count,
				bool force)
{
	for (size_t i = 0; i < count; i++)
		TRY(path_add(files, paths[i], force));
	if (files->stray_count == 1)
		notes_add_as(&files->notes, NOTE_INFO, NULL,
			     "passed over '%s', which is not a recording", files->first_stray);
	else if (files->stray_count)
		notes_add_as(&files->notes, NOTE_INFO, NULL,
			     "passed over %zu files that are not recordings, such as '%s'",
			     files->stray_count, files->first_stray);
	vector_sort(&files->list, file_compare);
	copies_drop(files);
	clocks_join(files);
	return NULL;
}

/* The path that the file has now in its folder, or NULL. */
static char *renamed_path(const struct series_file *file)
{
	int length = text_folder_length(file->path);
	AUTO_FREE char *folder = text_format("%.*s.", length, file->path);
	DIR *listing = folder ? opendir(folder) : NULL;
	char *path = NULL;
	struct stat status;

	for (const struct dirent *entry; listing && !path && (entry = readdir(listing));) {
		if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
		    status.st_dev == file->device && status.st_ino == file->inode)
			path = text_format("%.*s%s", length, file->path, entry->d_name);
	}
	if (listing)
		closedir(listing);
	return path;
}

/* A file system soon gives a removed file's inode to a new one. */
static bool reader_is_of(const struct reader *reader, const struct series_file *file)
{
	return reader->device == file->device && reader->inode == file->inode &&
	       (file->is_unfinished ||
		reader->source.recording->extras.start_time == file->start_time);
}

static struct error *open_at(const char *path, const struct series_file *file,
			     const struct reader_options *options, struct reader **reader)
{
	AUTO(reader_close) struct reader *opened = NULL;
	struct error *error = reader_open(path, options, &opened);

	if (error && error->number != ENOENT)
		return error;
	*reader = error_discard(error) || !reader_is_of(opened, file) ? NULL : TAKE(opened);
	return NULL;
}

struct error *series_file_open(const struct series_file *file, const struct reader_options *options,
			       struct reader **reader)
{
	TRY(open_at(file->path, file, options, reader));
	AUTO_FREE char *path = *reader || !file->is_unfinished ? NULL : renamed_path(file);
	return path ? open_at(path, file, options, reader) : NULL;
}

void series_files_free(struct series_files *files)
{
	vector_free(&files->list);
	notes_free(&files->notes);
	error_free(files->damage);
	arena_free(&files->arena);
}
