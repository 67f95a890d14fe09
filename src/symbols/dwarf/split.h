/* Finds the entries that -gsplit-dwarf left out of a binary: in a .dwo file or a .dwp package. */
#pragma once

#include "symbols/dwarf/values.h"
#include "symbols/locate/debug_search.h"

/* Start with `search` set, and the rest 0. */
struct split_files {
	const struct debug_search *search;
	bool package_sought;
	struct elf *package;
	VECTOR(struct split_file *) opened;
};

/* The unit that the skeleton stands for, known by its id; or NULL. */
struct unit *split_files_find(struct split_files *files, const struct unit *skeleton,
			      const struct dwarf_entry *root);
void split_files_free(struct split_files *files);
