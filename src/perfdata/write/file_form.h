/*
 * Writes the file form so that it is a whole perf.data file after each commit, and at every moment
 * during one. The feature table must directly follow the data, so each commit moves it on.
 */
#pragma once

#include "perfdata/write/feature_write.h"

/* All zeros, with the fd, is a file that is still empty. */
struct file_form {
	int fd;
	struct file_header header; /* as it is on disk */
	struct file_section
		first_attrs; /* those before the data, which serve until there are more */
	size_t first_id_count;
	struct file_section sections; /* the features, and whatever else the header refers to */
	struct output encoded;
};

/* Appends whole records and describes the recording anew. Gives 0 or an errno. */
int file_form_commit(struct file_form *file, struct bytes records,
		     const struct description *description, bool finished);
/* After a commit has failed: commits as many of the records as there is room for. */
void file_form_salvage(struct file_form *file, struct bytes records,
		       const struct description *description);
void file_form_free(struct file_form *file);
