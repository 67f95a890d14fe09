/* tacho archive: the binaries of a recording, for the cache of another machine. */
#include <errno.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/text.h"
#include "cli/buildid_cache.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "symbols/locate/debug_search.h"

enum { WALK_FDS = 16 };

static int entry_delete(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

/* A recording's path must not lead out of the folder. */
static bool is_plain_path(const char *path)
{
	return *path == '/' && !strstr(path, "/../") && !text_ends_with(path, "/..");
}

/* A binary that has changed since may still be in this machine's cache. */
static struct error *binary_add(const struct dso *dso, const char *folder, struct notes *notes,
				size_t *count)
{
	struct build_id id = object_build_id(dso->object);
	struct path cached;
	const char *places[] = { dso->path,
				 path_in_cache(&cached, &(struct debug_search){ "" }, &id, "elf") };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO(elf_close) struct elf *elf = search_at(places[i], &id);

		if (elf) {
			++*count;
			return cache_add(folder, places[i], dso->path, &id);
		}
	}
	notes_add(notes, NULL, "'%s' is left out: %s", dso->path,
		  id.size ? "the build that ran is no longer there" : "it has no build id");
	return NULL;
}

static struct error *binaries_add(struct input *input, const char *folder, struct notes *notes)
{
	AUTO_VECTOR VECTOR(bool) seen = { 0 };
	size_t count = 0;

	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		for (uint32_t i = 0; i < item->frame_count; i++) {
			const struct dso *dso = item->frames[i].location->dso;

			TRY(vector_extend(&seen, (size_t)dso->id + 1));
			if (!seen.items[dso->id] && dso->object && !dso->is_jit &&
			    !dso->is_language && is_plain_path(dso->path))
				TRY(binary_add(dso, folder, notes, &count));
			seen.items[dso->id] = true;
		}
	}
	return count ? NULL :
		       error_new(ERROR_FAILED, "no sample is in a binary that can be archived");
}

static struct error *tar_run(char *folder, int fd)
{
	char *words[] = { "tar", "-cjf", "-", "-C", folder, ".", NULL };
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid = 0;

	posix_spawn_file_actions_init(&actions);

	int failure = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO) ?:
			      posix_spawnp(&pid, *words, &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return error_system(failure, "cannot run tar");
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "tar failed"),
			  "it needs bzip2, and room on the disk");
}

static struct error *archive_write(struct input *input, const char *path, int fd,
				   struct notes *notes)
{
	AUTO_FREE char *folder = text_format("%s.XXXXXX", path);

	TRY_ALLOCATE(folder);
	if (!mkdtemp(folder))
		return error_system(errno, "cannot make a folder beside '%s'", path);

	struct error *error = binaries_add(input, folder, notes) ?: tar_run(folder, fd);

	nftw(folder, entry_delete, WALK_FDS, FTW_DEPTH | FTW_PHYS);
	return error;
}

static struct error *archive_run(void *data, struct invocation *invocation)
{
	struct input_options *options = data;
	AUTO(input_close) struct input *input = NULL;
	AUTO_RESULT_FILE struct result_file result = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	if (invocation->operands.count + !!options->path > 1)
		return error_new(ERROR_USAGE, "name only one recording");
	options->path = options->path ?: invocation->operands.words[0] ?: "perf.data";

	AUTO_FREE char *path = text_format(
		"%s.tar.bz2", path_is_standard(options->path) ? "perf.data" : options->path);

	TRY_ALLOCATE(path);
	TRY(input_open(options, (struct input_needs){ .skip_lines = true }, &input));
	TRY(result_file_open(&result, path));

	struct error *error = archive_write(input, path, result.output.fd, &notes);

	message_notes(&notes);
	TRY(result_file_finish(&result, error));
	message_line("Wrote %s. Where the recording is to be read, run:", path);
	message_line("  mkdir -p ~/.debug && tar xf %s -C ~/.debug", text_base_name(path));
	return input_damage(input);
}

const struct command archive_command = {
	.name = "archive",
	.summary = "pack the binaries of a recording",
	.usage = "[FILE]",
	.description = "Writes FILE.tar.bz2, with each binary that has a frame in the recording, "
		       "in the layout of ~/.debug. It runs tar. A recording of tacho's holds its "
		       "own names, so another machine needs this only for lines and instructions, "
		       "or to read it with perf.",
	.tables = (const struct option_table[]){ { "Input", input_file_options }, { 0 } },
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(struct input_options),
	.run = archive_run,
};
