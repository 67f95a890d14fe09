/* The places where a binary or its separate debug file may be kept. Any thread. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "base/notes.h"
#include "symbols/elf/elf_file.h"
#include "symbols/locate/download.h"

/* What the searches for the objects of one set share. Start with both locks initialized. */
struct searches {
	bool live; /* as in struct object_options */
	bool may_download;
	atomic_bool wants_lines; /* they are worth a download */
	struct downloads downloads;
	pthread_mutex_t lock; /* for the notes */
	struct notes notes;
};

struct debug_search {
	const char *root; /* put before each path: "", a --symfs folder, or a process's root */
	const char *path; /* of the binary, as it was recorded */
	struct searches *shared; /* without it, nothing is downloaded or noted */
};

struct path {
	char text[PATH_MAX];
};

/* Gives the text, which is "" if it would be too long. */
PRINTF_LIKE(2, 3)
const char *path_format(struct path *path, const char *format, ...);
/* The folder of perf's cache, and the link in such a folder to a build's files, or one of those. */
const char *path_of_cache(struct path *path, const char *root);
const char *path_of_cache_link(struct path *path, const char *cache, const struct build_id *id,
			       const char *file);
/* Where perf's cache would keep `file` for this build: "elf", "debug", "vdso" or "kallsyms". */
const char *path_in_cache(struct path *path, const struct debug_search *search,
			  const struct build_id *id, const char *file);

/* A binary is at its recorded path under the root, or lies directly in the root. */
enum beside { BESIDE_AS_RECORDED, BESIDE_IN_ROOT, BESIDE_COUNT };
const char *path_beside(struct path *path, const struct debug_search *search, enum beside where,
			const char *name);

/* Each gives NULL unless the file that it finds is of the very same build. First, on this machine.
 */
struct elf *search_at(const char *path, const struct build_id *id);
struct elf *search_binary(const struct debug_search *search, const struct build_id *id);
struct elf *search_debug_file(const struct debug_search *search, struct elf *binary);
/* The same two from debuginfod. */
struct elf *search_download_binary(const struct debug_search *search, const struct build_id *id);
struct elf *search_download_debug_file(const struct debug_search *search, struct elf *binary);
/* The file into which dwz moved what several debug files have in common. */
struct elf *search_shared_debug_file(const struct debug_search *search, struct elf *debug);

/* Closes the fd of a file that was found, if fds are short or a program may want the file gone. */
void search_spare_fd(const struct debug_search *search, struct elf *elf);
bool search_can_download(const struct debug_search *search);
bool search_wants_lines(const struct debug_search *search);
/* Keeps the error as a note for the user, and frees it. Accepts NULL. */
void search_note(const struct debug_search *search, struct error *error);
