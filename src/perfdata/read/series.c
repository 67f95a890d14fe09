#include "perfdata/read/series.h"

#include "base/text.h"
#include "perfdata/read/reader_state.h"
#include "perfdata/read/series_match.h"

enum { MAX_NOTES = 20 };

struct series {
	struct series_files *files;
	bool force;
	struct reader *whole; /* the first file's header, with this file's functions */
	struct reader *reader; /* of the file that is being read; NULL after the last */
	const struct series_file *file;
	struct source_part part;
	uint64_t passed; /* bytes of the files before it */
};

static struct reader_state *whole_state(const struct series *series)
{
	return CONTAINER_OF(series->whole, struct reader_state, reader);
}

static struct series *series_of(struct source *source)
{
	return CONTAINER_OF(source, struct reader_state, reader.source)->series;
}

/* Each loss is its own file's, so two that read alike are both kept. */
static void notes_take(struct series *series, const char *path, const struct notes *notes)
{
	struct notes *all = &whole_state(series)->recording.extras.notes;

	vector_each(note, &notes->list) {
		bool needs_path = path && note->kind == NOTE_LOSS && !strstr(note->message, path);

		if (all->list.count < MAX_NOTES)
			notes_add_as(all, note->kind, note->hint, "%s%s%s", needs_path ? path : "",
				     needs_path ? ": " : "", note->message);
		else if (note->kind == NOTE_LOSS)
			notes_add_as(all, NOTE_LOSS, "read fewer files to see them",
				     "more files of the series have losses");
	}
}

static struct error *counts_add(struct reader_counts *sum, const struct reader_counts *more)
{
	sum->total += more->total;
	for (size_t type = 0; type < COUNT_OF(sum->by_type); type++)
		sum->by_type[type] += more->by_type[type];
	TRY(vector_extend(&sum->by_event, more->by_event.count));
	for (size_t i = 0; i < more->by_event.count; i++) {
		sum->by_event.items[i].samples += more->by_event.items[i].samples;
		sum->by_event.items[i].lost_samples += more->by_event.items[i].lost_samples;
	}
	return NULL;
}

static struct error *part_close(struct series *series)
{
	AUTO(reader_close) struct reader *reader = TAKE(series->reader);
	AUTO_NOTES struct notes notes = { 0 };

	series->whole->source.part = NULL;
	reader_add_notes(reader, &notes);
	notes_add_all(&notes, &reader->source.recording->extras.notes);
	notes_take(series, reader->name, &notes);
	series->passed += series->file->size;
	return counts_add(&series->whole->counts, &reader->counts);
}

/* A recorder begins each file at the moment at which it ended the last. */
static bool file_continues(const struct series_file *before, const struct recording *recording,
			   const struct series_file *file)
{
	return before && before->origin == file->origin && before->end_time &&
	       before->end_time == recording->extras.start_time;
}

/* Leaves `reader` NULL if there is no more. */
static struct error *part_open(struct series *series)
{
	const struct series_file *before = series->file, *file = series->files->list.items;
	const struct series_file *end = file + series->files->list.count;

	for (file = before ? before + 1 : file; file < end; file++) {
		if (file->is_left_out)
			continue;
		TRY(series_file_open(file, &(struct reader_options){ .force = series->force },
				     &series->reader));
		if (series->reader)
			break;
		notes_add_as(&whole_state(series)->recording.extras.notes, NOTE_LOSS, NULL,
			     "'%s' was removed before it could be read", file->path);
	}
	if (!series->reader)
		return NULL;
	const struct recording *recording = series->reader->source.recording;

	series->file = file;
	series->part = (struct source_part){ recording, file->shift, file->origin,
					     file_continues(before, recording, file) };
	series->whole->source.part = &series->part;
	series->whole->source.ended = false;
	return series_check_match(series->whole, series->reader);
}

/* Damage ends its own file only, and is reported after the last. */
static struct error *series_read(struct source *source, struct source_record *records,
				 size_t capacity, size_t *count)
{
	struct series *series = series_of(source);
	struct source *part = &series->reader->source;
	struct error *error = part->read(part, records, capacity, count);

	source->ended = part->ended;
	source->position = MIN(series->passed + part->position, source->size);
	if (part->recording->events.count > source->recording->events.count) {
		*count = 0;
		return error_first(series_check_match(series->whole, series->reader), error);
	}
	if (error && error->kind == ERROR_DAMAGED && whole_state(series)->damage)
		notes_add_as(&source->recording->extras.notes, NOTE_LOSS, error->hint, "%s",
			     error->message);
	return reader_keep_damage(whole_state(series), error);
}

static void series_release(struct source *source, size_t count)
{
	struct source *part = &series_of(source)->reader->source;

	part->release(part, count);
}

static struct error *series_next_part(struct source *source)
{
	struct series *series = series_of(source);

	TRY(part_close(series));
	TRY(part_open(series));
	return source->part ? NULL : reader_take_damage(series->whole);
}

static void span_widen(uint64_t *first, uint64_t *last, uint64_t from, uint64_t to, uint64_t shift)
{
	if (!to)
		return;
	*first = *last ? MIN(*first, from + shift) : from + shift;
	*last = MAX(*last, to + shift);
}

static struct error *file_check(struct series *series, const struct series_file *file)
{
	const struct reader_options peek = { .force = series->force, .header_only = true };
	AUTO(reader_close) struct reader *reader = NULL;

	TRY(series_file_open(file, &peek, &reader));
	if (!reader)
		return NULL;
	bool is_tachos = reader->source.recording->extras.present;

	TRY(series_check_match(series->whole ?: reader, reader));
	if (!series->whole)
		series->whole = TAKE(reader);
	series->whole->source.recording->extras.present |= is_tachos;
	return NULL;
}

static struct error *whole_describe(struct series *series)
{
	struct reader_state *state = whole_state(series);
	struct recording *recording = &state->recording;
	struct reader *whole = series->whole;
	const struct series_file *before = NULL;

	recording->first_sample_time = recording->last_sample_time = 0;
	notes_free(&recording->extras.notes);
	notes_take(series, NULL, &series->files->notes);
	vector_free(&whole->counts.by_event);
	whole->counts = (struct reader_counts){ 0 };
	whole->unfinished = false;
	whole->source = (struct source){ .recording = recording,
					 .read = series_read,
					 .release = series_release,
					 .next_part = series_next_part };
	vector_each(file, &series->files->list) {
		if (file->is_left_out)
			continue;
		span_widen(&recording->first_sample_time, &recording->last_sample_time, file->first,
			   file->last, file->shift);
		whole->source.size += file->size;
		whole->file_count++;
		whole->origin_count += !before || before->origin != file->origin;
		if (before && !text_equal(before->host, file->host))
			recording->hostname = NULL;
		before = file;
	}
	recording->extras.start_time = recording->first_sample_time;
	recording->extras.end_time = recording->last_sample_time;
	if (recording->clock.wall_time)
		recording->clock.time = recording->clock.wall_time - series->files->wall_offset;
	state->series = series;
	error_free(state->damage);
	state->damage = TAKE(series->files->damage);
	return NULL;
}

struct error *series_open(struct series_files *files, bool force, struct series **result)
{
	AUTO(series_close) struct series *series = calloc(1, sizeof(*series));

	TRY_ALLOCATE(series);
	*series = (struct series){ files, force };
	vector_each(file, &files->list)
		TRY(file->is_left_out ? NULL : file_check(series, file));
	if (series->whole) {
		TRY(whole_describe(series));
		TRY(part_open(series));
	}
	if (!series->reader)
		return error_new(ERROR_FAILED, "the files were removed before they could be read");
	*result = TAKE(series);
	return NULL;
}

struct reader *series_reader(const struct series *series)
{
	return series->whole;
}

void series_close(struct series *series)
{
	if (!series)
		return;
	reader_close(series->reader);
	reader_close(series->whole);
	free(series);
}
