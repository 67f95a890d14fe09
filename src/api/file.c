/* Samples from a recording. */
#include "api/samples.h"
#include "perfdata/read/reader.h"

struct file_samples {
	struct tacho_samples samples;
	struct reader *reader;
	struct notes notes;
	char *path, *symfs;
};

static void file_describe(struct tacho_samples *samples)
{
	reader_add_notes(CONTAINER_OF(samples, struct file_samples, samples)->reader,
			 samples->notes);
}

static void file_close(struct tacho_samples *samples)
{
	struct file_samples *file = CONTAINER_OF(samples, struct file_samples, samples);

	session_close(samples->session);
	samples_free(samples);
	reader_close(file->reader);
	notes_free(&file->notes);
	free(file->path);
	free(file->symfs);
	free(file);
}

static struct error *file_open(struct file_samples *file, const char *path,
			       const struct tacho_file_options *given)
{
	struct tacho_file_options options = { 0 };

	TRY(options_take(&options, sizeof(options), given));
	TRY(flags_check(options.flags, TACHO_LINES | TACHO_ANY_OWNER | TACHO_NO_DEBUGINFOD));
	TRY_ALLOCATE(file->path = strdup(path ? path : "perf.data"));
	if (options.symfs)
		TRY_ALLOCATE(file->symfs = strdup(options.symfs));
	file->samples.with_lines = options.flags & TACHO_LINES;
	struct session_options reading = {
		.objects.symfs = file->symfs,
		.objects.no_debuginfod = options.flags & TACHO_NO_DEBUGINFOD,
		.objects.wants_lines = file->samples.with_lines,
		.preload = file->samples.with_lines ? NAMES_SOURCE : NAMES_FUNCTIONS,
	};
	TRY(reader_open(file->path,
			&(struct reader_options){ .force = options.flags & TACHO_ANY_OWNER },
			&file->reader));
	return session_open(&file->reader->source, &reading, &file->samples.session);
}

struct tacho_error *tacho_samples_open(const char *path, const struct tacho_file_options *options,
				       struct tacho_samples **samples)
{
	static const struct samples_origin origin = { .describe = file_describe,
						      .close = file_close };
	struct file_samples *file = calloc(1, sizeof(*file));

	*samples = NULL;
	if (!file)
		return error_publish(error_no_memory());
	file->samples = (struct tacho_samples){ &origin, .notes = &file->notes };
	struct error *error = file_open(file, path, options);
	if (error)
		file_close(&file->samples);
	else
		*samples = &file->samples;
	return error_publish(error);
}
