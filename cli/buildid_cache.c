/* perf's cache of binaries by build id, which tacho searches for a binary that has gone. */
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
#include "symbols/elf/elf_file.h"

struct cache_settings {
	const char *add, *remove, *update;
	bool list;
};

#define AT(kind, member) OPTION_AT(kind, struct cache_settings, member)
#define BY_HAND "the cache is a plain folder; -r takes out one file", .type = OPTION_REFUSED

static const struct cli_option cache_options[] = {
	{ 'a', "add", "FILE,...", "copy these binaries into the cache", AT(TEXT, add) },
	{ 'u', "update", "FILE,...", "the same, over the copies that are there", AT(TEXT, update) },
	{ 'r', "remove", "FILE,...", "take their builds out of it", AT(TEXT, remove) },
	{ 'l', "list", NULL, "print the build id and path of each binary in it", AT(FLAG, list) },
	{ 'f', "force", NULL, "nothing is asked", .type = OPTION_IGNORED },
	{ 'v', "verbose", NULL, "each failure is an error", .type = OPTION_IGNORED },
	{ 'p', "purge", "FILE,...", BY_HAND },
	{ 'P', "purge-all", NULL, BY_HAND },
	{ 'k', "kcore", "FILE", "a recording holds the names of the kernel's code",
	  .type = OPTION_REFUSED },
	{ 'M', "missing", "FILE", "'tacho report' names the binaries that it lacks",
	  .type = OPTION_REFUSED },
	{ 0, "target-ns", "PID", "name the file as /proc/PID/root/PATH", .type = OPTION_REFUSED },
	{ 0, "debuginfod", "URLS", "set DEBUGINFOD_URLS for the command that reads",
	  .type = OPTION_REFUSED, .implied = "", .attached_only = true },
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
static struct error *entry_change(const char *cache, const char *name, bool removes)
{
	AUTO_FREE char *path = realpath(name, NULL);

	if (!path)
		return error_system(errno, "cannot read '%s'", name);

	AUTO(elf_close) struct elf *elf = elf_open(path);

	if (!elf || !elf->build_id.size)
		return error_hint(
			error_new(ERROR_FAILED, "'%s' is not an ELF file with a build id", name),
			"one is added by linking with --build-id");

	struct build_id_text id = build_id_format(&elf->build_id);
	AUTO_FREE char *copy = text_format("%s%s/%s/elf", cache, path, id.text);
	AUTO_FREE char *link = text_format("%s/.build-id/%.2s/%s", cache, id.text, id.text + 2);
	AUTO_FREE char *target = text_format("../..%s/%s", path, id.text);

	TRY_ALLOCATE(copy && link && target);
	if (removes)
		return unlink(link) || unlink(copy) ?
			       error_system(errno, "cannot take '%s' out of the cache", name) :
			       NULL;
	TRY(folders_make(copy));
	TRY(folders_make(link));
	TRY(copy_make(path, copy));
	return symlink(target, link) && errno != EEXIST ?
		       error_system(errno, "cannot make '%s'", link) :
		       NULL;
}

static struct error *entries_change(const char *cache, const char *names, bool removes)
{
	AUTO_FREE char *copy = strdup(names ?: "");
	char *rest = copy;

	TRY_ALLOCATE(copy);
	for (const char *name; names && (name = strsep(&rest, ","));)
		TRY(entry_change(cache, name, removes));
	return NULL;
}

static struct error *entries_list(const char *cache)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");
	CLEANUP(globfree) glob_t links = { 0 };

	if (chdir(cache) == 0)
		glob(".build-id/*/*", 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char target[PATH_MAX] = "";

		if (readlink(links.gl_pathv[i], target, sizeof(target) - 1) <= 0 ||
		    !text_after(target, "../../"))
			continue;

		char *id = strrchr(target, '/');

		*id++ = '\0';
		escape_terminal(&output, id);
		output_char(&output, ' ');
		escape_terminal(&output, target + strlen("../.."));
		output_char(&output, '\n');
	}
	return output_flush(&output);
}

static struct error *cache_run(void *data, UNUSED struct invocation *invocation)
{
	const struct cache_settings *settings = data;
	const char *chosen = secure_getenv("PERF_BUILDID_DIR");
	AUTO_FREE char *cache =
		chosen ? strdup(chosen) : text_format("%s/.debug", secure_getenv("HOME") ?: ".");

	TRY_ALLOCATE(cache);
	if (!settings->add && !settings->update && !settings->remove && !settings->list)
		return error_new(ERROR_USAGE, "give -a, -u, -r or -l");
	TRY(entries_change(cache, settings->add, false));
	TRY(entries_change(cache, settings->update, false));
	TRY(entries_change(cache, settings->remove, true));
	return settings->list ? entries_list(cache) : NULL;
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "keep copies of binaries by their build ids",
	.usage = "-a FILE,... | -r FILE,... | -l",
	.description =
		"The cache is perf's: ~/.debug, or the folder that --buildid-dir names before the "
		"command. A recording of tacho's holds its own names, so it needs the cache only "
		"for "
		"the lines and instructions of a binary that has since changed.",
	.tables = (const struct option_table[]){ { "Cache", cache_options }, { 0 } },
	.settings_size = sizeof(struct cache_settings),
	.run = cache_run,
};
