/*
 * The one way to write a file that the user names. What is written goes to a draft, which has no
 * name and so leaves nothing behind however the process ends. The path keeps what it holds until
 * the draft is published. A device, a FIFO or an inherited fd is a stream, and is written directly.
 * One thread.
 */
#pragma once

#include "base/safe_path.h"

/* How the draft is published. */
enum output_use {
	OUTPUT_REPLACE, /* by a rename; it gets the mode and the owner of the file that it replaces
			 */
	OUTPUT_OVERWRITE, /* into the same inode, for a file that is followed while it grows */
	OUTPUT_APPEND,
	OUTPUT_PRIVATE, /* by a rename, with mode 0600 */
	OUTPUT_RECORDING, /* the same, but the previous file moves to PATH.old, and the path is
			     locked */
};

struct output_file_options {
	enum output_use use;
	/*
	 * An fd, or 0. While it is readable, the wait for a FIFO's reader ends. It is never read.
	 */
	int interrupt;
	const struct output_file *predecessor; /* on the same path: its lock is shared. Or NULL */
};

/* All zeros is one that has not been opened. */
struct output_file {
	int fd; /* the same number before and after it is published */
	char *name; /* for messages, with its quotes */
	struct safe_path place; /* for a stream: no path, and a folder of -1 */
	enum output_use use;
	bool is_draft;
	int lock;
};

#define OUTPUT_ANOTHER_PLACE "choose another place with -o"

/*
 * "-" is standard output. It refuses another user's link, standard input, a program, and a path
 * that a recorder is writing. The file must be closed even if this fails.
 */
MUST_CHECK struct error *output_file_open(struct output_file *file, const char *path,
					  struct output_file_options options);
/*
 * Puts the draft in place; more may be written after that. Nothing for a stream, or a second time.
 */
MUST_CHECK struct error *output_file_publish(struct output_file *file);
void output_file_close(struct output_file *file);

static inline bool output_file_is_stream(const struct output_file *file)
{
	return !file->place.path;
}

/* For output_file.c and output_publish.c. Gives an fd, or -1 with errno set. */
int output_file_create_hidden(const struct output_file *file, char name[static 64]);
RETURNS_ERROR struct error *output_file_refused(const struct output_file *file, int number);
/* Refuses if a recorder is writing the path, or the PATH.old that this one would replace. */
MUST_CHECK struct error *output_file_check_locks(const struct output_file *file);
