/* perf's cache of binaries by build id, which tacho searches for a binary that has gone. */
#include "cli/buildid_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "symbols/locate/debug_search.h"

struct cache_settings {
	const char *add, *remove, *update, *purge;
	bool list, purge_all;
};

#define AT(kind, member) OPTION_AT(kind, struct cache_settings, member)

static const struct cli_option cache_options[] = {
	{ 'a', "add", "FILE,...", "copy these binaries into the cache", AT(TEXT, add) },
	{ 'u', "update", "FILE,...", "the same, over the copies that are there", AT(TEXT, update) },
	{ 'r', "remove", "FILE,...", "take their builds out of it", AT(TEXT, remove) },
	{ 'l', "list", NULL, "print the build id and path of each binary in it", AT(FLAG, list) },
	{ 'f', "force", NULL, "nothing is asked", IGNORED },
	{ 'v', "verbose", NULL, "each failure is an error", IGNORED },
	{ 'p', "purge", "FILE,...", "take out every build that had these paths", AT(TEXT, purge) },
	{ 'P', "purge-all", NULL, "take out every binary", AT(FLAG, purge_all) },
	{ 'k', "kcore", "FILE", "a recording holds the names of the kernel's code", REFUSED },
	{ 'M', "missing", "FILE", "'tacho report' names the binaries that it lacks", REFUSED },
	{ 0, "target-ns", "PID", "name the file as /proc/PID/root/PATH", REFUSED },
	{ 0, "debuginfod", "URLS", "set DEBUGINFOD_URLS for the command that reads", REFUSED,
	  .implied = "", .attached_only = true },
	{ 0 },
};

static struct error *folders_make(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		struct error *error = mkdir(path, 0755) && errno != EEXIST ?
					      error_system(errno, "cannot make '%s'", path) :
					      NULL;
		*slash = '/';
		TRY(error);
	}
	return NULL;
}

static struct error *copy_make(const char *from, const char *to)
{
	CLEANUP(cleanup_close) int fd = open(from, O_RDONLY | O_CLOEXEC);
	CLEANUP(output_file_close) struct output_file file = { 0 };

	if (fd < 0)
		return error_system(errno, "cannot read '%s'", from);
	/* perf's copy may be a hard link, which must not be written through. */
	unlink(to);
	TRY(output_file_open(&file, to, (struct output_file_options){ 0 }));

	int failure = file_copy(fd, file.fd);

	return failure ? error_system(failure, "cannot write '%s'", to) :
			 output_file_publish(&file);
}

/* The copy is CACHE/PATH/ID/elf, and CACHE/.build-id/ID is a link to its folder. */
struct error *cache_add(const char *cache, const char *from, const char *path,
			const struct build_id *id)
{
	struct build_id_text hex = build_id_format(id);
	AUTO_FREE char *copy = text_format("%s%s/%s/elf", cache, path, hex.text);
	AUTO_FREE char *target = text_format("../..%s/%s", path, hex.text);
	struct path link;

	TRY_ALLOCATE(copy && target);
	path_of_cache_link(&link, cache, id, "");
	TRY(folders_make(copy));
	TRY(folders_make(link.text));
	TRY(copy_make(from, copy));
	unlink(link.text);
	return symlink(target, link.text) ? error_system(errno, "cannot make '%s'", link.text) :
					    NULL;
}

/* Gives false if there is no such link. Files that perf does not make stay. */
static bool entry_remove(const char *link)
{
	static const char *const files[] = { "elf", "debug", "probes", "vdso", "kallsyms" };
	AUTO_FREE char *folder = realpath(link, NULL);
	struct path path;

	if (unlink(link) != 0)
		return false;
	for (size_t i = 0; folder && i < COUNT_OF(files); i++)
		unlink(path_format(&path, "%s/%s", folder, files[i]));
	if (folder)
		rmdir(folder);
	return true;
}

/* Lists the entries, or without an output removes them. A path chooses those of one binary. */
static struct error *entries_visit(const char *cache, const char *path, struct output *output)
{
	AUTO_OUTPUT struct output pattern = { 0 };
	CLEANUP(globfree) glob_t links = { 0 };

	for (const char *at = cache; *at; at++)
		output_format(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
	output_text(&pattern, "/.build-id/*/*");
	TRY(output_flush(&pattern));
	glob(output_string(&pattern), 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char target[PATH_MAX] = "";

		if (readlink(links.gl_pathv[i], target, sizeof(target) - 1) <= 0 ||
		    !text_after(target, "../../"))
			continue;

		char *id = strrchr(target, '/'), *own_path = target + strlen("../..");

		*id++ = '\0';
		if (path && !text_equal(path, own_path))
			continue;
		if (!output && !entry_remove(links.gl_pathv[i]))
			return error_system(errno, "cannot remove '%s'", links.gl_pathv[i]);
		if (!output)
			continue;
		escape_terminal(output, id);
		output_char(output, ' ');
		escape_terminal(output, own_path);
		output_char(output, '\n');
	}
	return output ? output_flush(output) : NULL;
}

enum change { CHANGE_ADD, CHANGE_REMOVE, CHANGE_PURGE };

static struct error *entry_change(const char *cache, const char *name, enum change change)
{
	AUTO_FREE char *path = realpath(name, NULL);
	struct path link;

	if (change == CHANGE_PURGE && (path || *name == '/'))
		return entries_visit(cache, path ?: name, NULL);
	if (!path)
		return error_system(errno, "cannot read '%s'", name);

	AUTO(elf_close) struct elf *elf = elf_open(path);

	if (!elf || !elf->build_id.size)
		return error_hint(
			error_new(ERROR_FAILED, "'%s' is not an ELF file with a build id", name),
			"one is added by linking with --build-id");
	if (change == CHANGE_ADD)
		return cache_add(cache, path, path, &elf->build_id);
	if (entry_remove(path_of_cache_link(&link, cache, &elf->build_id, "")))
		return NULL;
	if (errno != ENOENT)
		return error_system(errno, "cannot take '%s' out of the cache", name);
	message_line("%s wasn't in the cache", name);
	return NULL;
}

static struct error *entries_change(const char *cache, const char *names, enum change change)
{
	AUTO_FREE char *copy = strdup(names ?: "");
	char *rest = copy;

	TRY_ALLOCATE(copy);
	for (const char *name; names && (name = strsep(&rest, ","));)
		TRY(entry_change(cache, name, change));
	return NULL;
}

static struct error *cache_run(void *data, UNUSED struct invocation *invocation)
{
	const struct cache_settings *settings = data;
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");
	struct path folder;
	const char *cache = path_of_cache(&folder, "");

	if (!settings->add && !settings->update && !settings->remove && !settings->purge &&
	    !settings->purge_all && !settings->list)
		return error_new(ERROR_USAGE, "give -a, -u, -r, -p, -P or -l");
	if (!*cache)
		return error_hint(error_new(ERROR_USAGE, "the cache has no folder"),
				  "name one with --buildid-dir");
	TRY(entries_change(cache, settings->add, CHANGE_ADD));
	TRY(entries_change(cache, settings->update, CHANGE_ADD));
	TRY(entries_change(cache, settings->remove, CHANGE_REMOVE));
	TRY(entries_change(cache, settings->purge, CHANGE_PURGE));
	TRY(settings->purge_all ? entries_visit(cache, NULL, NULL) : NULL);
	return settings->list ? entries_visit(cache, NULL, &output) : NULL;
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "keep copies of binaries by their build ids",
	.usage = "-a FILE,... | -r FILE,... | -p FILE,... | -P | -l",
	.description =
		"The cache is perf's: ~/.debug, or the folder that --buildid-dir names before the "
		"command. A recording of tacho's holds its own names, so it needs the cache only "
		"for "
		"the lines and instructions of a binary that has since changed.",
	.tables = (const struct option_table[]){ { "Cache", cache_options }, { 0 } },
	.settings_size = sizeof(struct cache_settings),
	.run = cache_run,
};
