#include "kernel/cmdline.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernel/proc.h"

/* Where a process's paths start. From an fd of -1, no file is found. */
struct path_roots {
	int cwd, root;
};

static void origin_close(struct path_roots *origin)
{
	cleanup_close(&origin->cwd);
	cleanup_close(&origin->root);
}

static int folder_open(int pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool file_exists(int folder, const char *path)
{
	struct stat status;

	return fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) == 0;
}

static bool names_file(const struct path_roots *origin, const char *word)
{
	const char *relative = word + strspn(word, "/");

	return relative == word ? file_exists(origin->cwd, word) :
				  file_exists(origin->root, *relative ? relative : ".");
}

bool cmdline_keeps(enum cmdline_policy policy, const char *argument)
{
	return policy == CMDLINES_ALL ||
	       (policy == CMDLINES_FILES && file_exists(AT_FDCWD, argument));
}

void cmdline_write(enum cmdline_policy policy, const char *const *words, size_t count,
		   struct output *into)
{
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || cmdline_keeps(policy, words[i]))
			output_format(into, "%s%s", i ? " " : "", words[i]);
	}
}

/*
 * A process may overwrite argv[0], often with all its arguments as one string. So argv[0] is split
 * at blanks, and the first word counts as the program only if a file or the comm matches it. The
 * comm may be the same string truncated, so a word that looks like an option or a URL never counts.
 */
static void program_write(const struct path_roots *origin, const char *comm, char *title,
			  enum cmdline_policy policy, struct output *into)
{
	if (names_file(origin, title)) {
		output_text(into, title);
		return;
	}
	const char *word = strsep(&title, " \t\n");
	bool is_comm = !word[strcspn(word, "/:=@,")] && strncmp(word, comm, COMM_SIZE - 1) == 0;

	output_text(into, is_comm || names_file(origin, word) ? word : comm);
	while (policy == CMDLINES_FILES && (word = strsep(&title, " \t\n"))) {
		if (names_file(origin, word))
			output_format(into, " %s", word);
	}
}

/* The origin and the comm are taken before the words, so they outlast a process that exits now. */
bool cmdline_of_process(enum cmdline_policy policy, int pid, struct output *into)
{
	CLEANUP(origin_close)
	struct path_roots origin = { folder_open(pid, "cwd"), folder_open(pid, "root") };
	AUTO_OUTPUT struct output words = { 0 };
	char comm[COMM_SIZE];

	if (!proc_comm(pid, comm) || !proc_command_line(pid, &words))
		return false;
	char *first = words.data, *end = first + words.size, *next = first + strlen(first) + 1;

	if (policy == CMDLINES_ALL)
		output_text(into, first);
	else
		program_write(&origin, comm, first, policy, into);
	for (; next < end && policy != CMDLINES_NONE; next += strlen(next) + 1) {
		if (policy == CMDLINES_ALL || names_file(&origin, next))
			output_format(into, " %s", next);
	}
	return true;
}
