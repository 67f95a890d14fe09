/* The readings of `stat record`, a line for each. All zeros is the start. */
#pragma once

#include "session/item.h"
#include "wire/stat.h"

struct count_lines {
	VECTOR(int64_t) tids; /* the thread map */
	VECTOR(struct stat_record) round; /* whose time comes after them */
	bool has_titles;
};

/* Takes any record. */
MUST_CHECK struct error *count_lines_add(struct count_lines *lines,
					 const struct recording *recording,
					 const struct record *record, struct output *output);
void count_lines_free(struct count_lines *lines);
