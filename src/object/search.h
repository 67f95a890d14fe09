/* The places where a binary or its separate debug file may be kept. Any thread. */
#pragma once

#include <limits.h>

#include "object/elf_file.h"

struct search {
	const char *root; /* put before each path: "", a --symfs folder, or a process's root */
	const char *path; /* of the binary, as it was recorded */
	bool may_download;
};

struct path {
	char text[PATH_MAX];
};

/* Gives the text, which is "" if it would be too long. */
PRINTF_LIKE(2, 3)
const char *path_format(struct path *path, const char *format, ...);
/* Where perf's cache would keep `file` for this build: "elf", "debug", "vdso" or "kallsyms". */
const char *path_in_cache(struct path *path, const struct search *search, const struct build_id *id,
			  const char *file);

/* A binary is at its recorded path under the root, or lies directly in the root. */
enum beside { BESIDE_AS_RECORDED, BESIDE_IN_ROOT, BESIDE_COUNT };
const char *path_beside(struct path *path, const struct search *search, enum beside where,
			const char *name);

/* Each gives NULL unless the file that it finds is of the very same build. */
struct elf *search_at(const char *path, const struct build_id *id);
struct elf *search_binary(const struct search *search, const struct build_id *id);
struct elf *search_debug_file(const struct search *search, struct elf *binary);
/* The file into which dwz moved what several debug files have in common. */
struct elf *search_shared_debug_file(const struct search *search, struct elf *debug);

/* The error that keeps DEBUGINFOD_URLS from working, if it is set. */
MUST_CHECK struct error *search_check_download(void);
