#include "render/annotate/sources.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { LONGEST_FILE = 256 << 20, LONGEST_LINE = 400, TAB_STOP = 4 };

/* 0 unless it is a regular file: debug information can name a device or a pipe. */
static uint64_t modified_at(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	return MAX(time_from_timespec(status.st_mtim), 1);
}

uint64_t sources_build_time(const struct dso *dso, const struct recording *recording,
			    const char *symfs)
{
	AUTO_FREE char *path = text_format("%s%s", symfs ? symfs : "", dso->path);
	uint64_t built = modified_at(path), recorded = recording->written_at;

	return built && recorded ? MIN(built, recorded) : MAX(built, recorded);
}

/* For the caller to free. */
static char *path_locate(const struct source_search *search, const char *path)
{
	const char *rest = path;

	for (uint32_t i = 0; i < search->prefix_strip && *rest && strchr(rest + 1, '/'); i++)
		rest = strchr(rest + 1, '/');
	if (search->prefix)
		return text_format("%s%s%s", search->prefix, *rest == '/' ? "" : "/", rest);
	AUTO_FREE char *below = search->symfs ? text_format("%s/%s", search->symfs, path) : NULL;
	return modified_at(below) ? TAKE(below) : strdup(path);
}

static struct error *file_load(struct sources *sources, const char *recorded_path,
			       struct source_file *file)
{
	AUTO_FREE char *path = path_locate(&sources->search, recorded_path);

	TRY_ALLOCATE(path);
	uint64_t modified = modified_at(path);
	if (!modified || error_discard(file_read(path, LONGEST_FILE, &file->text))) {
		notes_add(sources->notes,
			  "say where the sources are with --prefix and --prefix-strip",
			  "cannot read the source file %s", path);
		return NULL;
	}
	if (sources->built_at && modified > sources->built_at)
		notes_add(sources->notes, "rebuild, and record again",
			  "%s is newer than the binary, so its lines may not be those that ran",
			  path);
	if (sources->recorded_at && modified > sources->recorded_at)
		notes_add(sources->notes, "record again",
			  "%s is newer than the recording, so its lines may not be those that ran",
			  path);
	for (size_t at = 0; at < file->text.size; at++) {
		if (at == 0 || file->text.data[at - 1] == '\n')
			TRY(vector_push(&file->line_starts, at));
	}
	return NULL;
}

static void line_expand(const char *text, struct output *output)
{
	size_t length = strcspn(text, "\r\n"), start = output->size;

	for (size_t i = 0; i < MIN(length, LONGEST_LINE); i++) {
		if (text[i] == '\t')
			output_repeat(output, ' ',
				      TAB_STOP - (ptrdiff_t)((output->size - start) % TAB_STOP));
		else
			output_char(output, text[i]);
	}
	output_text(output, length > LONGEST_LINE ? "..." : "");
}

struct error *sources_line(struct sources *sources, const char *path, uint32_t line,
			   struct output *output)
{
	uint32_t id;

	TRY(interner_add_text(&sources->paths, path, &id));
	if (id >= sources->files.count) {
		TRY(vector_extend(&sources->files, (size_t)id + 1));
		TRY(file_load(sources, path, &sources->files.items[id]));
	}
	struct source_file *file = &sources->files.items[id];
	if (line > 0 && line <= file->line_starts.count)
		line_expand(text_without_bom(output_string(&file->text) +
					     file->line_starts.items[line - 1]),
			    output);
	return NULL;
}

void sources_free(struct sources *sources)
{
	vector_each(file, &sources->files) {
		output_free(&file->text);
		vector_free(&file->line_starts);
	}
	vector_free(&sources->files);
	interner_free(&sources->paths);
}
